//! Rates, intervals and means as text.

use crate::batch::Interval;

const NOT_AVAILABLE: &str = "n/a";

/// Formats `rate`, a fraction from 0 to 1. Only exactly 0 and 1 are shown as 0% and 100%.
pub(super) fn format_percentage(rate: Option<f64>) -> String {
    match rate {
        None => NOT_AVAILABLE.into(),
        Some(rate @ (0.0 | 1.0)) => format!("{}%", rate * 100.0),
        Some(rate) => format!("{:.1}%", (rate * 100.0).clamp(0.1, 99.9)),
    }
}

pub(super) fn format_interval(interval: Option<Interval>) -> String {
    let Some(Interval { lower, upper }) = interval else { return NOT_AVAILABLE.into() };
    format!("{} to {}", format_percentage(Some(lower)), format_percentage(Some(upper)))
}

pub(super) fn format_score(score: Option<f64>) -> String {
    score.map_or(NOT_AVAILABLE.into(), |score| format!("{score:.3}"))
}

/// Formats `number` with three significant digits, or with all digits before the point.
pub(super) fn format_number(number: Option<f64>) -> String {
    let Some(number) = number else { return NOT_AVAILABLE.into() };
    if number == 0.0 {
        return "0".into();
    }
    if !(1e-6..1e15).contains(&number.abs()) {
        return format!("{number:.2e}");
    }
    let decimals = (2.0 - number.abs().log10().floor()).max(0.0) as usize;
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn number_has_three_significant_digits() {
        let texts = [2817.4, 12.345, -0.000_412_3, 0.0, 3e-60].map(Some).map(super::format_number);
        assert_eq!(texts, ["2817", "12.3", "-0.000412", "0", "3.00e-60"]);
    }
}
