//! What a record uses, as it is reported in its verdict.

use super::fingerprint::Fingerprint;
use super::inventory::Inventory;
use crate::json::ArenaVec;
use crate::json::write::{ObjectWriter, write_count_map, write_string};
use bumpalo::Bump;
use std::fmt::Write;

/// What the messages of a record use. Each list is sorted, and has each name once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Facts {
    /// Each component type, with the number of its definitions.
    pub components: Vec<(String, usize)>,
    /// The paths of bindings and templates, as they are written.
    pub bindings: Vec<String>,
    /// The names of the events and functions of actions.
    pub actions: Vec<String>,
    /// The names of the functions that are called, in actions or elsewhere.
    pub functions: Vec<String>,
    /// `None` if the record displays nothing, or if a turn was rejected.
    pub fingerprint: Option<Fingerprint>,
}

impl Facts {
    pub(crate) fn new(
        arena: &Bump,
        inventory: &mut Inventory<'_>,
        fingerprint: Option<Fingerprint>,
    ) -> Self {
        let type_names = inventory.components.iter().map(|component| component.type_name);
        let mut type_names = ArenaVec::from_iter_in(type_names, arena);
        type_names.sort_unstable();
        let groups = type_names.chunk_by(PartialEq::eq);
        Facts {
            components: groups.map(|group| (group[0].to_owned(), group.len())).collect(),
            bindings: collect_distinct(&mut inventory.bindings),
            actions: collect_distinct(&mut inventory.actions),
            functions: collect_distinct(&mut inventory.functions),
            fingerprint,
        }
    }

    /// Appends the facts as the JSON object that verdicts contain.
    pub fn write_json(&self, out: &mut String) {
        let mut fields = ObjectWriter::new(out);
        let components = self.components.iter().map(|(type_name, count)| (type_name, *count));
        write_count_map(components, fields.write_key("components"));
        let write_name = |name: &String, out: &mut String| write_string(out, name);
        fields.write_list("bindings", &self.bindings, write_name);
        fields.write_list("actions", &self.actions, write_name);
        fields.write_list("functions", &self.functions, write_name);
        match self.fingerprint {
            Some(fingerprint) => _ = write!(fields.write_key("fingerprint"), "\"{fingerprint}\""),
            None => fields.write_key("fingerprint").push_str("null"),
        }
        fields.finish();
    }
}

fn collect_distinct(names: &mut [&str]) -> Vec<String> {
    names.sort_unstable();
    names.chunk_by(PartialEq::eq).map(|group| group[0].to_owned()).collect()
}
