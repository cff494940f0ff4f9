//! The JSON form of the statistics of a dataset.

use super::Stats;
use crate::batch::summary::write_metric;
use crate::batch::verdict::Status;
use crate::catalog::Catalogs;
use crate::diagnostic::escape::escape_controls_as_json;
use crate::json::write::{ObjectWriter, write_count_map, write_map, write_string};

impl Stats {
    /// Appends the statistics as one JSON object. What is unused is found in `catalogs`.
    pub fn write_json(&self, catalogs: &Catalogs, out: &mut String) {
        let start = out.len();
        let mut fields = ObjectWriter::new(out);
        fields.write_count("records", self.counts.records());
        for status in Status::ALL {
            fields.write_count(status.name(), self.counts.of(status));
        }
        fields.write_count("distinct", self.distinct_count());
        fields.write_count("duplicates", self.duplicate_count());
        write_count_map(self.list_protocols(), fields.write_key("protocols"));
        write_count_map(self.list_formats(), fields.write_key("formats"));

        let sizes = self.sizes.iter().map(|metric| (metric.name(), metric));
        write_map(sizes, write_metric, fields.write_key("sizes"));
        let depths = self.iter_depths().map(|(depth, count)| (depth.to_string(), count));
        write_count_map(depths, fields.write_key("depths"));

        let components = self.list_components();
        write_count_map(components.iter().copied(), fields.write_key("components"));
        let properties = components.iter().map(|(name, _)| (name, self.list_properties(name)));
        write_map(properties, write_count_map, fields.write_key("properties"));
        write_count_map(self.list_functions(), fields.write_key("functions"));
        write_count_map(self.list_actions(), fields.write_key("actions"));

        let coverage = self.compare_with_catalogs(catalogs);
        let write_name = |name: &&str, out: &mut String| write_string(out, name);
        fields.write_list("catalogs", &coverage.catalog_ids, write_name);
        fields.write_list("unused_components", &coverage.unused_components, write_name);
        let write_names = |names: Vec<&str>, out: &mut String| {
            out.push_str(&serde_json::Value::from(names).to_string());
        };
        let unused_properties = coverage.unused_properties.into_iter();
        write_map(unused_properties, write_names, fields.write_key("unused_properties"));
        fields.write_list("unused_functions", &coverage.unused_functions, write_name);
        fields.write_list("undeclared_components", &coverage.undeclared_components, write_name);
        fields.finish();
        escape_controls_as_json(out, start);
    }
}
