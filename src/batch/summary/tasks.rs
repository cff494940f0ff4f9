//! Records as repeated samples of tasks, for pass@k and clustered intervals.

use crate::batch::statistics::{Samples, estimate_effective_size, estimate_pass_at_k};
use std::collections::BTreeMap;

/// The outcomes of the records that name a task.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Tasks {
    /// By task and turn. The turns of a task are one cluster, but are not samples of each other.
    samples: BTreeMap<(String, Option<usize>), Samples>,
}

impl Tasks {
    pub fn add_sample(&mut self, task: &str, turn: Option<usize>, is_valid: bool) {
        let sample = Samples { valid_count: is_valid.into(), count: 1 };
        self.samples.entry((task.into(), turn)).or_default().add_samples(sample);
    }

    pub fn merge(&mut self, other: Tasks) {
        for (key, samples) in other.samples {
            self.samples.entry(key).or_default().add_samples(samples);
        }
    }

    /// Returns the samples of each task, over all its turns.
    pub fn list_clusters(&self) -> Vec<Samples> {
        let mut clusters = Vec::<Samples>::new();
        let mut previous_task = None;
        for ((task, _), samples) in &self.samples {
            match clusters.last_mut() {
                Some(cluster) if previous_task == Some(task) => cluster.add_samples(*samples),
                _ => clusters.push(*samples),
            }
            previous_task = Some(task);
        }
        clusters
    }

    /// Returns the effective sample size of `all_records`. Those of no task are independent.
    pub fn estimate_sample_size(&self, all_records: Samples) -> f64 {
        if self.samples.is_empty() {
            return all_records.count as f64;
        }
        let clusters = self.list_clusters();
        let mut others = all_records;
        for cluster in &clusters {
            others.valid_count -= cluster.valid_count;
            others.count -= cluster.count;
        }
        let single_records = (0..others.count)
            .map(|index| Samples { valid_count: (index < others.valid_count).into(), count: 1 });
        let rate = all_records.valid_count as f64 / all_records.count as f64;
        estimate_effective_size(rate, clusters.into_iter().chain(single_records))
    }

    /// Returns the smallest number of samples that a task has, or `None` if there is no task.
    pub fn find_max_k(&self) -> Option<usize> {
        self.samples.values().map(|samples| samples.count).min()
    }

    /// Returns the mean of pass@k over the tasks, or `None` unless each has `k` samples.
    pub fn estimate_pass_at_k(&self, k: usize) -> Option<f64> {
        if k > self.find_max_k()? {
            return None;
        }
        let sum: f64 = self.samples.values().map(|samples| estimate_pass_at_k(*samples, k)).sum();
        Some(sum / self.samples.len() as f64)
    }
}
