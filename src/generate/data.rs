//! The data model of a generated surface. Every binding adds its value here, so each resolves.

use crate::json::{ArenaVec, Member, Value};
use bumpalo::Bump;

/// How many items the list of a template has.
pub(super) const LIST_ITEM_COUNT: usize = 3;

/// The index of a list that a template repeats over.
pub(super) type ListIndex = usize;

#[derive(Clone, Copy)]
struct Field<'a> {
    list: Option<ListIndex>,
    key: &'a str,
    /// One value, or one for each item of `list`.
    values: &'a [Value<'a>],
}

/// The numbers of fields and lists, which [`DataBuilder::restore`] returns to.
#[derive(Clone, Copy)]
pub(super) struct DataCheckpoint(usize, usize);

pub(super) struct DataBuilder<'a> {
    arena: &'a Bump,
    /// The top-level key of the fields that are in no list.
    pub root_key: &'a str,
    fields: ArenaVec<'a, Field<'a>>,
    /// The top-level key of each list.
    pub list_keys: ArenaVec<'a, &'a str>,
}

impl<'a> DataBuilder<'a> {
    pub fn new(arena: &'a Bump, root_key: &'a str) -> Self {
        let fields = ArenaVec::new_in(arena);
        DataBuilder { arena, root_key, fields, list_keys: ArenaVec::new_in(arena) }
    }

    pub fn checkpoint(&self) -> DataCheckpoint {
        DataCheckpoint(self.fields.len(), self.list_keys.len())
    }

    pub fn restore(&mut self, DataCheckpoint(field_count, list_count): DataCheckpoint) {
        self.fields.truncate(field_count);
        self.list_keys.truncate(list_count);
    }

    /// Adds a list, and returns its index and its path.
    pub fn add_list(&mut self) -> (ListIndex, &'a str) {
        let index = self.list_keys.len();
        let path = match index {
            0 => "/items",
            _ => bumpalo::format!(in self.arena, "/items{}", index + 1).into_bump_str(),
        };
        self.list_keys.push(&path[1..]);
        (index, path)
    }

    /// Adds a field that is named after `name`, and returns its path, which is relative in a `list`.
    pub fn add_field(
        &mut self,
        list: Option<ListIndex>,
        name: &'a str,
        values: &'a [Value<'a>],
    ) -> &'a str {
        let is_plain = !name.is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !matches!(name, "constructor" | "prototype");
        let mut key = if is_plain { name } else { "field" };
        if self.fields.iter().any(|field| field.list == list && field.key == key) {
            key =
                bumpalo::format!(in self.arena, "{}{}", key, self.fields.len() + 1).into_bump_str();
        }
        self.fields.push(Field { list, key, values });
        if list.is_some() {
            return key;
        }
        bumpalo::format!(in self.arena, "/{}/{}", self.root_key, key).into_bump_str()
    }

    /// Returns the members of the item at `item_index` of `list`, or those under the root key.
    pub fn build_members(&self, list: Option<ListIndex>, item_index: usize) -> &'a [Member<'a>] {
        let mut members = ArenaVec::new_in(self.arena);
        for field in self.fields.iter().filter(|field| field.list == list) {
            members.push(Member { key: field.key, value: field.values[item_index] });
        }
        if members.is_empty() && list.is_some() {
            members.push(Member { key: "position", value: Value::Int(item_index as i64 + 1) });
        }
        members.into_bump_slice()
    }
}
