//! The value type: a copyable view of JSON in an arena, with no destructor.
//!
//! An object never holds a key twice, so a check can count the keys it has seen.

use super::arena::create_arena_map;
use super::key::{compute_key_slot, keys_equal};
use super::type_set::TypeSet;
use bumpalo::Bump;
use serde::ser::{Serialize, Serializer};

/// Up to this many members, a linear search is faster than a map.
pub(crate) const MAX_LINEAR_SEARCH_MEMBERS: usize = 16;

/// A JSON value borrowed from an arena.
///
/// Numbers compare by value and objects regardless of key order. `Display` writes compact JSON,
/// or indented JSON with `{:#}`.
// With a one-byte tag, a value is copied in pieces that straddle the stores that made it, and the
// processor then waits for those stores to finish.
#[derive(Clone, Copy, Default)]
#[repr(u64)]
pub enum Value<'a> {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number written as an integer that fits 64 bits.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A string.
    Str(&'a str),
    /// An array.
    List(&'a [Value<'a>]),
    /// An object: its members in the order written, each key once.
    Object(&'a [Member<'a>]),
}

/// One key of an object, with its value.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// The key.
    pub key: &'a str,
    /// The value.
    pub value: Value<'a>,
}

impl<'a> Value<'a> {
    /// The value under `key`, if this is an object that has it.
    #[inline(always)]
    pub fn get(&self, key: &str) -> Option<&'a Value<'a>> {
        // Only a loop that is inlined compares with a constant `key`, and `find` may not be.
        for member in self.members() {
            if keys_equal(member.key, key) {
                return Some(&member.value);
            }
        }
        None
    }

    /// The string under `key`, if there is one.
    #[inline]
    pub fn str_at(&self, key: &str) -> Option<&'a str> {
        self.get(key)?.as_str()
    }

    /// The members of an object; none for any other value.
    #[inline]
    pub fn members(&self) -> &'a [Member<'a>] {
        if let Value::Object(members) = self { members } else { &[] }
    }

    /// The items of a list; none for any other value.
    #[inline]
    pub fn items(&self) -> &'a [Value<'a>] {
        if let Value::List(items) = self { items } else { &[] }
    }

    /// The text of a string.
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    /// The value of a number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Int(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Whether this is an object.
    pub fn is_object(&self) -> bool {
        matches!(self, Value::Object(_))
    }

    /// Builds an object whose keys are known to differ.
    pub(crate) fn from_pairs<const N: usize>(
        arena: &'a Bump,
        pairs: [(&'a str, Value<'a>); N],
    ) -> Self {
        Value::Object(arena.alloc(pairs.map(|(key, value)| Member { key, value })))
    }

    /// Builds an object from members that may repeat a key. As in JavaScript and Python, a
    /// repeated key keeps its first index and takes its last value.
    #[inline(always)]
    pub(crate) fn from_members(arena: &'a Bump, members: &'a mut [Member<'a>]) -> Self {
        let mut keys = KeyFilter::default();
        for member in members.iter() {
            keys.insert(member.key);
        }
        Value::Object(keys.remove_duplicates(arena, members))
    }

    /// Returns a deep copy in `arena`.
    pub(crate) fn copy_to<'b>(&self, arena: &'b Bump) -> Value<'b> {
        match *self {
            Value::Null => Value::Null,
            Value::Bool(value) => Value::Bool(value),
            Value::Int(value) => Value::Int(value),
            Value::Float(value) => Value::Float(value),
            Value::Str(text) => Value::Str(arena.alloc_str(text)),
            Value::List(items) => Value::List(
                arena.alloc_slice_fill_iter(items.iter().map(|item| item.copy_to(arena))),
            ),
            Value::Object(members) => {
                Value::Object(arena.alloc_slice_fill_iter(members.iter().map(|member| Member {
                    key: arena.alloc_str(member.key),
                    value: member.value.copy_to(arena),
                })))
            }
        }
    }

    /// Returns the items of a list, or the values of an object.
    pub(crate) fn children(&self) -> impl Iterator<Item = &'a Value<'a>> + use<'a> {
        self.items().iter().chain(self.members().iter().map(|member| &member.value))
    }

    /// Returns whether no value is more than `levels` containers deep in this one.
    pub(crate) fn nests_within(&self, levels: u32) -> bool {
        let is_flat = |child: &Value<'_>| !matches!(child, Value::List(_) | Value::Object(_));
        let fits =
            |child: &Value<'_>| levels > 0 && (is_flat(child) || child.nests_within(levels - 1));
        self.items().iter().all(fits) && self.members().iter().all(|member| fits(&member.value))
    }

    /// Returns whether this value has one of `types`. A whole number is also an integer.
    #[inline(always)]
    pub(crate) fn has_type(&self, types: TypeSet) -> bool {
        match self {
            Value::Str(_) => types.intersects(TypeSet::STRING),
            Value::Object(_) => types.intersects(TypeSet::OBJECT),
            Value::List(_) => types.intersects(TypeSet::LIST),
            Value::Null => types.intersects(TypeSet::NULL),
            Value::Bool(_) => types.intersects(TypeSet::BOOLEAN),
            Value::Int(_) => types.intersects(TypeSet::NUMBER.union(TypeSet::INTEGER)),
            Value::Float(number) => {
                types.intersects(TypeSet::NUMBER)
                    || (types.intersects(TypeSet::INTEGER) && is_whole(*number))
            }
        }
    }
}

// Out of line, or the compiler hoists this library call into every check of a type.
#[inline(never)]
fn is_whole(number: f64) -> bool {
    number.fract() == 0.0
}

/// One bit for each key of an object, which proves most objects free of duplicates without comparing
/// any text.
#[derive(Default)]
pub(super) struct KeyFilter {
    seen: u64,
    collisions: u64,
}

impl KeyFilter {
    #[inline(always)]
    pub fn insert(&mut self, key: &str) {
        let bit = 1 << compute_key_slot(key);
        self.collisions |= self.seen & bit;
        self.seen |= bit;
    }

    #[inline(always)]
    pub fn remove_duplicates<'a>(
        self,
        arena: &'a Bump,
        members: &'a mut [Member<'a>],
    ) -> &'a [Member<'a>] {
        if self.collisions == 0 { members } else { remove_duplicate_keys(arena, members) }
    }
}

#[inline(never)]
fn remove_duplicate_keys<'a>(arena: &'a Bump, members: &'a mut [Member<'a>]) -> &'a [Member<'a>] {
    let mut indexes = (members.len() > MAX_LINEAR_SEARCH_MEMBERS).then(|| create_arena_map(arena));
    let mut kept_count = 0;
    for index in 0..members.len() {
        let member = members[index];
        let target_index = match &mut indexes {
            Some(indexes) => *indexes.entry(member.key).or_insert(kept_count),
            None => members[..kept_count]
                .iter()
                .position(|other| keys_equal(other.key, member.key))
                .unwrap_or(kept_count),
        };
        members[target_index] = member;
        kept_count += usize::from(target_index == kept_count);
    }
    &members[..kept_count]
}

impl<'b> PartialEq<Value<'b>> for Value<'_> {
    fn eq(&self, other: &Value<'b>) -> bool {
        match (*self, *other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Str(a), Value::Str(b)) => keys_equal(a, b),
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Object(a), Value::Object(b)) => a.len() == b.len() && have_same_members(a, b),
            _ => self.as_f64().is_some_and(|number| Some(number) == other.as_f64()),
        }
    }
}

fn have_same_members(a: &[Member<'_>], b: &[Member<'_>]) -> bool {
    let prefix_length = a.iter().zip(b).take_while(|(a, b)| keys_equal(a.key, b.key)).count();
    let rest = &a[prefix_length..];
    let others = &b[prefix_length..];
    let by_key: Option<foldhash::HashMap<_, _>> = (others.len() > MAX_LINEAR_SEARCH_MEMBERS)
        .then(|| others.iter().map(|member| (member.key, &member.value)).collect());
    let other = |key| match &by_key {
        Some(by_key) => by_key.get(key).copied(),
        None => Value::Object(others).get(key),
    };
    a[..prefix_length].iter().zip(b).all(|(a, b)| a.value == b.value)
        && rest.iter().all(|member| other(member.key) == Some(&member.value))
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(value),
            Value::Int(value) => serializer.serialize_i64(value),
            Value::Float(value) => serializer.serialize_f64(value),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items),
            Value::Object(members) => {
                serializer.collect_map(members.iter().map(|member| (member.key, member.value)))
            }
        }
    }
}
