//! The distribution of a numeric field, in memory that does not grow with the number of records.

use std::collections::BTreeMap;

/// Values that differ only in these low bits share a bucket. That leaves 13 significant bits, so
/// each integer up to 8,192 has its own bucket, and no bucket is wider than 0.025% of its values.
const IGNORED_MANTISSA_BITS: u32 = 40;

/// The values that a numeric field, such as a token count, has in a set of records.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    name: String,
    count: usize,
    sum: f64,
    min: f64,
    /// In ascending order of their values.
    buckets: BTreeMap<i64, Bucket>,
}

// Every value is finite, so none of the fields is NaN.
impl Eq for Metric {}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bucket {
    count: usize,
    max: f64,
}

impl Metric {
    pub(in crate::batch) fn new(name: &str) -> Self {
        let buckets = BTreeMap::new();
        Metric { name: name.into(), count: 0, sum: 0.0, min: f64::INFINITY, buckets }
    }

    /// Counts `value`, unless it is infinite or NaN.
    pub(in crate::batch) fn add_value(&mut self, value: f64) {
        if !value.is_finite() {
            return;
        }
        let magnitude = (value.abs().to_bits() >> IGNORED_MANTISSA_BITS) as i64;
        let key = if value < 0.0 { -magnitude } else { magnitude };
        self.add_bucket(key, Bucket { count: 1, max: value });
        self.add_to_totals(value, value);
    }

    pub(in crate::batch) fn merge(&mut self, other: Metric) {
        for (key, bucket) in other.buckets {
            self.add_bucket(key, bucket);
        }
        self.add_to_totals(other.sum, other.min);
    }

    fn add_bucket(&mut self, key: i64, added: Bucket) {
        let bucket = self.buckets.entry(key).or_insert(Bucket { count: 0, ..added });
        bucket.count += added.count;
        bucket.max = bucket.max.max(added.max);
        self.count += added.count;
    }

    fn add_to_totals(&mut self, sum: f64, min: f64) {
        self.sum = (self.sum + sum).clamp(f64::MIN, f64::MAX);
        self.min = self.min.min(min);
    }

    /// Returns the name of the field.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the number of records that have a value.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Returns the sum of the values.
    pub fn sum(&self) -> f64 {
        self.sum
    }

    /// Returns the mean, or `None` if there is no value.
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    /// Returns the smallest value that `percent` percent of the values do not exceed, or `None` if
    /// there is no value. 0 gives the minimum and 100 the maximum; in between, the result may be a
    /// value that is up to 0.025% larger.
    pub fn find_percentile(&self, percent: usize) -> Option<f64> {
        if percent == 0 {
            return (self.count > 0).then_some(self.min);
        }
        let rank = (self.count * percent).div_ceil(100);
        let mut cumulative_count = 0;
        for bucket in self.buckets.values() {
            cumulative_count += bucket.count;
            if cumulative_count >= rank {
                return Some(bucket.max);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_metric(values: impl IntoIterator<Item = f64>) -> Metric {
        let mut metric = Metric::new("latency");
        for value in values {
            metric.add_value(value);
        }
        metric
    }

    #[test]
    fn merged_percentiles_are_values_of_the_input() {
        let mut metric = build_metric([0.35, -2.0, f64::NAN, 7.0]);
        metric.merge(build_metric([-0.5, 0.0]));
        metric.merge(build_metric([]));
        let percentiles = [0, 40, 50, 80, 100].map(|percent| metric.find_percentile(percent));
        assert_eq!(percentiles, [-2.0, -0.5, 0.0, 0.35, 7.0].map(Some));
        assert_eq!((metric.count(), metric.sum()), (5, 4.85));
        assert_eq!(build_metric([]).find_percentile(50), None);
    }

    #[test]
    fn close_values_share_a_bucket() {
        let metric = build_metric((1_000_001..=1_020_000).map(f64::from));
        assert!(metric.buckets.len() < 200);
        let median = metric.find_percentile(50).unwrap();
        assert!((1_010_000.0..1_010_000.0 * 1.00025).contains(&median), "{median}");
    }
}
