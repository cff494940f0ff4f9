//! The estimators and the significance test behind summaries and comparisons of runs.
//!
//! The tests hold each to values from SciPy or statsmodels.

use statrs::distribution::{Binomial, Discrete};

/// The 97.5% quantile of the standard normal distribution.
const Z_95: f64 = 1.959_963_984_540_054;

/// A 95% confidence interval of a rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The lower bound, at least 0.
    pub lower: f64,
    /// The upper bound, at most 1.
    pub upper: f64,
}

/// A number of samples, and how many of them are valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Samples {
    pub valid_count: usize,
    pub count: usize,
}

impl Samples {
    pub fn add_samples(&mut self, other: Samples) {
        self.valid_count += other.valid_count;
        self.count += other.count;
    }
}

/// Returns the Wilson score interval of `rate` for a positive `sample_size`.
pub(super) fn compute_wilson_interval(rate: f64, sample_size: f64) -> Interval {
    let shrinkage = Z_95 * Z_95 / sample_size;
    let center = (rate + shrinkage / 2.0) / (1.0 + shrinkage);
    let variance = (rate * (1.0 - rate) + shrinkage / 4.0) / sample_size;
    let half_width = Z_95 * variance.sqrt() / (1.0 + shrinkage);
    // At the ends, rounding could leave `rate` outside its own interval.
    Interval {
        lower: if rate == 0.0 { 0.0 } else { center - half_width },
        upper: if rate == 1.0 { 1.0 } else { center + half_width },
    }
}

/// Returns the number of independent samples that would estimate `rate`, the valid rate of
/// `clusters`, as precisely as they do, by the cluster-robust variance.
///
/// The result is at most the number of samples, and at least the size that holds if the samples of
/// a cluster always agree. It is the latter if the variance cannot be estimated.
pub(super) fn estimate_effective_size(rate: f64, clusters: impl Iterator<Item = Samples>) -> f64 {
    let mut cluster_count = 0.0;
    let mut sample_count = 0.0;
    let mut squared_sizes = 0.0;
    let mut squared_residuals = 0.0;
    for cluster in clusters {
        let size = cluster.count as f64;
        let residual = cluster.valid_count as f64 - rate * size;
        cluster_count += 1.0;
        sample_count += size;
        squared_sizes += size * size;
        squared_residuals += residual * residual;
    }
    let min_size = sample_count * sample_count / squared_sizes;
    if cluster_count < 2.0 || rate == 0.0 || rate == 1.0 {
        return min_size;
    }
    let correction = cluster_count / (cluster_count - 1.0);
    let variance = correction * squared_residuals / (sample_count * sample_count);
    (rate * (1.0 - rate) / variance).max(min_size).min(sample_count)
}

/// Returns the probability that `k` of `samples`, drawn without replacement, include a valid one.
/// `k` must not exceed their count.
pub(super) fn estimate_pass_at_k(samples: Samples, k: usize) -> f64 {
    let invalid_count = samples.count - samples.valid_count;
    if invalid_count < k {
        return 1.0;
    }
    let draw_invalid = |index| (invalid_count - index) as f64 / (samples.count - index) as f64;
    1.0 - (0..k).map(draw_invalid).product::<f64>()
}

/// Returns the two-sided p-value of the exact sign test on the pairs that changed. For pairs of
/// pass or fail outcomes, this is McNemar's exact test. With no changed pair it is 1.
///
/// ```
/// assert!((a2ui_batch::compute_paired_p_value(6, 0) - 0.03125).abs() < 1e-12);
/// ```
pub fn compute_paired_p_value(improved_count: usize, worsened_count: usize) -> f64 {
    // The two tails then cover every outcome.
    if improved_count.abs_diff(worsened_count) <= 1 {
        return 1.0;
    }
    let distribution = Binomial::new(0.5, (improved_count + worsened_count) as u64)
        .expect("0.5 is a valid probability");
    // `Binomial::cdf` stops its continued fraction after 140 terms, too few for large runs.
    let tail = 0..=improved_count.min(worsened_count) as u64;
    2.0 * tail.map(|count| distribution.pmf(count)).sum::<f64>()
}

/// The expected values are from SciPy 1.17.1 and statsmodels 0.15.0, by the call above each test.
#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_close(actual: f64, expected: f64, tolerance: f64) {
        assert!((actual - expected).abs() <= tolerance * expected, "{actual} is not {expected}");
    }

    /// `proportion_confint(valid_count, count, method="wilson")`
    #[test]
    fn wilson_interval_matches_statsmodels() {
        for (valid_count, count, lower, upper) in [
            (0, 10, 0.0, 0.27753279986288926),
            (10, 10, 0.7224672001371106, 1.0),
            (1, 1, 0.2065493143772374, 1.0),
            (6, 11, 0.280091537409322, 0.7872872837754024),
            (176, 184, 0.9165644224588859, 0.9778068257987526),
            (999_990, 1_000_000, 0.9999815906276048, 0.9999945680051603),
        ] {
            let count = f64::from(count);
            let interval = compute_wilson_interval(f64::from(valid_count) / count, count);
            assert_close(interval.lower, lower, 1e-12);
            assert_close(interval.upper, upper, 1e-12);
        }
    }

    /// With `y` the outcomes, `p` their mean, and `sizes` the number of samples of each task:
    ///
    /// ```python
    /// fit = OLS(y, ones(len(y))).fit(cov_type="cluster", cov_kwds={"groups": tasks})
    /// low = len(y) ** 2 / sum(sizes**2)
    /// n = clip(p * (1 - p) / fit.bse[0] ** 2, low, len(y)) if 0 < p < 1 and len(sizes) > 1 else low
    /// proportion_confint(p * n, n, method="wilson")
    /// ```
    #[test]
    fn clustered_interval_matches_statsmodels() {
        let unequal_sizes = [(1, 1), (2, 5), (7, 8), (0, 3), (3, 3), (1, 2)];
        let equal_sizes = [(4, 4), (4, 4), (0, 4), (3, 4), (4, 4), (1, 4)];
        for (tasks, lower, upper) in [
            (&equal_sizes[..], 0.3200189954926112, 0.8947286202178417),
            (&unequal_sizes, 0.3328074734848477, 0.8599345008782437),
            (&[(2, 4), (2, 4), (3, 4)], 0.31951131254954973, 0.8067396863412435),
            (&[(4, 4), (0, 4), (4, 4)], 0.2076596008020477, 0.9385080552796037),
            (&[(4, 4); 5], 0.5655175352168252, 1.0),
            (&[(0, 2), (0, 6)], 0.0, 0.7059612040221414),
            (&[(1, 4)], 0.01463493081089079, 0.8820904120004904),
        ] {
            let clusters = tasks.iter().map(|&(valid_count, count)| Samples { valid_count, count });
            let mut total = Samples::default();
            for cluster in clusters.clone() {
                total.add_samples(cluster);
            }
            let rate = total.valid_count as f64 / total.count as f64;
            let interval = compute_wilson_interval(rate, estimate_effective_size(rate, clusters));
            assert_close(interval.lower, lower, 1e-12);
            assert_close(interval.upper, upper, 1e-12);
        }
    }

    /// `hypergeom.sf(0, count, valid_count, k)`
    #[test]
    fn pass_at_k_matches_scipy() {
        for (valid_count, count, k, expected) in [
            (1, 4, 1, 0.25),
            (1, 4, 2, 0.5),
            (0, 4, 4, 0.0),
            (1, 4, 4, 1.0),
            (3, 10, 5, 0.9166666666666666),
            (7, 200, 100, 0.9929911172418123),
        ] {
            assert_close(estimate_pass_at_k(Samples { valid_count, count }, k), expected, 1e-12);
        }
    }

    /// `binomtest(improved_count, improved_count + worsened_count).pvalue`
    #[test]
    fn p_value_matches_scipy() {
        assert_eq!(compute_paired_p_value(0, 0), 1.0);
        for (improved_count, worsened_count, expected) in [
            (0, 1, 1.0),
            (0, 6, 0.03125),
            (3, 12, 0.03515625),
            (12, 3, 0.03515625),
            (5, 5, 1.0),
            (40, 61, 0.046044066929342785),
            (4900, 5100, 0.04658552770494645),
            (0, 200, 1.2446030555722283e-60),
            (499_000, 501_000, 0.0456082998653896),
        ] {
            assert_close(compute_paired_p_value(improved_count, worsened_count), expected, 1e-8);
        }
    }
}
