//! The report as a self-contained HTML page, with no scripts, fonts or external requests.

use super::report::{Interval, Report};
use super::text::format_duration;
use minijinja::{Environment, Value, context};

// The size of a chart's plot area. It must match the template.
const PLOT_WIDTH: f64 = 720.0;
const PLOT_HEIGHT: f64 = 160.0;

/// One line of a chart.
struct ChartSeries {
    name: &'static str,
    css_class: &'static str,
    /// Returns the value for an interval, given its length in seconds.
    get_value: fn(&Interval, f64) -> Option<f64>,
}

const LATENCY_SERIES: [ChartSeries; 2] = [
    ChartSeries {
        name: "p50",
        css_class: "main",
        get_value: |interval, _| Some(interval.latency_ms?.p50),
    },
    ChartSeries {
        name: "p99",
        css_class: "tail",
        get_value: |interval, _| Some(interval.latency_ms?.p99),
    },
];

const THROUGHPUT_SERIES: [ChartSeries; 2] = [
    ChartSeries {
        name: "requests",
        css_class: "main",
        get_value: |interval, seconds| Some(interval.requests as f64 / seconds),
    },
    ChartSeries {
        name: "errors",
        css_class: "bad",
        get_value: |interval, seconds| Some(interval.errors as f64 / seconds),
    },
];

impl Report {
    /// Returns the report as an HTML page. `missed` describes the thresholds that the run failed,
    /// and is shown at the top.
    pub fn html(&self, missed: &[String]) -> String {
        let to_row = |(name, value): (&str, String)| context!(name => name, value => value);
        let bars = self.iter_histogram_bars().map(|bar| {
            let percent = format!("{:.1}", bar.relative_size * 100.0);
            context!(bound => bar.upper_bound, count => bar.count, waiting_count => bar.waiting_count, percent => percent)
        });
        let percentiles = self.latency_ms.iter().flat_map(|latency| latency.format_values());
        let causes =
            self.rank_error_causes().into_iter().map(|(cause, count)| (cause, count.to_string()));
        let format_rate = |rate| (rate as f32).to_string();
        let tables = self.build_tables().into_iter().map(|table| {
            context!(title => table.title, rows => Value::from_iter(table.rows.into_iter().map(Value::from_iter)))
        });
        let page = context! {
            tables => Value::from_iter(tables),
            histogram_total => self.format_histogram_total(),
            target => self.target.clone(),
            failed_thresholds => Value::from_iter(missed.iter().cloned()),
            overview => Value::from_iter(self.format_overview().into_iter().map(to_row)),
            percentiles => Value::from_iter(percentiles.map(to_row)),
            bars => Value::from_iter(bars),
            causes => Value::from_iter(causes.map(to_row)),
            charts => Value::from_iter([
                self.build_chart("Latency over time", &LATENCY_SERIES, format_duration),
                self.build_chart("Requests per second", &THROUGHPUT_SERIES, format_rate),
            ]),
        };
        // The `.html` extension enables auto-escaping.
        Environment::new()
            .render_named_str("report.html", include_str!("report.html"), page)
            .expect("the template is constant and tested")
    }

    fn build_chart(
        &self,
        title: &str,
        series: &[ChartSeries; 2],
        format_value: fn(f64) -> String,
    ) -> Value {
        let starts = [0.0].into_iter().chain(self.timeline.iter().map(|interval| interval.until));
        let mut intervals: Vec<_> = starts.zip(&self.timeline).collect();
        // The run ends within the last interval, which may be too short for a meaningful rate.
        if let [(_, first), .., (last_start, last)] = intervals[..]
            && last.until - last_start < first.until / 2.0
        {
            intervals.pop();
        }
        // Each interval is a horizontal segment: its start and end times, and its value.
        let segments = series.each_ref().map(|series| {
            let to_segment = |&(start, interval): &(f64, &Interval)| {
                let value = (series.get_value)(interval, interval.until - start)?;
                Some(([start, interval.until], value))
            };
            intervals.iter().filter_map(to_segment).collect::<Vec<_>>()
        });
        let max_value = segments.iter().flatten().map(|(_, value)| *value).fold(1e-3, f64::max);
        let magnitude = 10f64.powf(max_value.log10().floor());
        let axis_max = (max_value / magnitude / 2.0).ceil() * 2.0 * magnitude;
        let lines = series.iter().zip(segments).map(|(series, segments)| {
            let points = segments.iter().flat_map(|(times, value)| {
                let y = PLOT_HEIGHT * (1.0 - value / axis_max);
                times.map(|time| format!("{:.1},{y:.1} ", PLOT_WIDTH * time / self.seconds))
            });
            let points: String = points.collect();
            context!(name => series.name, css_class => series.css_class, points => points)
        });
        let tick_times_ms = [0.0, 500.0, 1000.0].map(|factor| factor * self.seconds);
        context! {
            title => title,
            lines => Value::from_iter(lines),
            y_labels => Value::from_iter([axis_max, axis_max / 2.0, 0.0].map(format_value)),
            x_labels => Value::from_iter(tick_times_ms.map(format_duration)),
        }
    }
}
