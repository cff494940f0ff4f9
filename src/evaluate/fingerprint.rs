//! A hash of what surfaces display, which is the same on every machine and in every run.
//!
//! A child reference is hashed as the child itself, so ids do not count. The members of an object,
//! and the surfaces, are hashed separately and summed, so their order does not count. A shared
//! child is hashed once, so time is linear.

use crate::diagnostic::get_address;
use crate::json::{ArenaVec, Member, Value};
use crate::protocol::MAX_DEPTH;
use crate::state::Surface;
use crate::state::graph::NodeId;
use bumpalo::Bump;
use std::fmt;
use twox_hash::XxHash3_128;

const INITIAL_BUFFER_BYTES: usize = 1 << 10;

/// A 128-bit hash of the component trees and data models of surfaces. It ignores prose, format,
/// ids, catalog ids, themes, and the order of messages, surfaces and keys. It is not cryptographic.
/// `Display` writes 32 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 16]);

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Combines the hashes of surfaces, which may be of several stores.
#[derive(Default)]
pub(crate) struct FingerprintBuilder {
    sum: Option<u128>,
    /// The number of bytes that were hashed, as a measure of work.
    pub hashed_bytes: usize,
}

impl FingerprintBuilder {
    /// Adds `surface`, unless it displays nothing. Working memory is allocated in `arena`.
    pub fn add_surface(&mut self, arena: &Bump, surface: &Surface<'_>) {
        let mut hasher = SurfaceHasher {
            surface,
            buffer: ArenaVec::with_capacity_in(INITIAL_BUFFER_BYTES, arena),
            references: ArenaVec::new_in(arena),
            node_hashes: arena.alloc_slice_fill_copy(surface.graph.node_count(), None),
            depth: 0,
            hashed_bytes: 0,
        };
        if let Some(hash) = hasher.hash_surface(&surface.data.to_value(arena)) {
            self.sum = Some(self.sum.unwrap_or(0).wrapping_add(hash));
        }
        self.hashed_bytes += hasher.hashed_bytes + size_of_val(hasher.node_hashes);
    }

    pub fn finish(&self) -> Option<Fingerprint> {
        self.sum.map(|sum| Fingerprint(sum.to_be_bytes()))
    }
}

/// The first byte of the encoding of each kind of value. Changing one changes every fingerprint.
#[repr(u8)]
enum Tag {
    Null,
    Bool,
    Integer,
    Float,
    String,
    List,
    Object,
    Child,
}

/// Where a value is, which determines how it is encoded.
#[derive(Clone, Copy)]
enum Context {
    /// In application data, where every key counts as it is written.
    Data,
    /// In a component, whose child references start at this index of `SurfaceHasher::references`.
    Component { first_reference: usize },
}

struct SurfaceHasher<'s, 'a> {
    surface: &'s Surface<'a>,
    /// A stack of the encodings that are in progress.
    buffer: ArenaVec<'s, u8>,
    /// A stack of the child references of the components that are in progress. Those of one
    /// component are sorted by their address.
    references: ArenaVec<'s, (usize, NodeId)>,
    node_hashes: &'s mut [Option<u128>],
    depth: u32,
    hashed_bytes: usize,
}

impl SurfaceHasher<'_, '_> {
    fn hash_surface(&mut self, data: &Value<'_>) -> Option<u128> {
        let graph = &self.surface.graph;
        let tree_hash = if self.surface.is_implicit() {
            self.hash_partial_components()
        } else {
            let root = graph.find_node(self.surface.header.root_id)?;
            graph.get_entry(root)?;
            self.hash_node(root)
        };
        self.write_hash(Tag::Child, tree_hash);
        self.encode_value(data, Context::Data);
        Some(self.pop_hash(0))
    }

    /// Hashes the components of a surface whose earlier components are unknown. Their ids count,
    /// as only these say where they are displayed.
    fn hash_partial_components(&mut self) -> u128 {
        let mut sum = 0_u128;
        for component in self.surface.components() {
            self.encode_value(component, Context::Component { first_reference: 0 });
            sum = sum.wrapping_add(self.pop_hash(0));
        }
        sum
    }

    fn hash_node(&mut self, node: NodeId) -> u128 {
        if let Some(hash) = self.node_hashes[node.to_index()] {
            return hash;
        }
        // Only a store with errors has an undefined child, a cycle or a tree this deep.
        let graph = &self.surface.graph;
        let Some(entry) = graph.get_entry(node).filter(|_| self.depth <= MAX_DEPTH) else {
            return 0;
        };
        self.node_hashes[node.to_index()] = Some(0);

        let first_reference = self.references.len();
        let references = graph.iter_child_references(node);
        self.references.extend(references.map(|(value, child)| (get_address(value), child)));
        self.references[first_reference..].sort_unstable_by_key(|(address, _)| *address);
        self.depth += 1;
        let members = entry.value.members().iter().filter(|member| member.key != "id");
        let hash = self.hash_members(members, Context::Component { first_reference });
        self.depth -= 1;
        self.references.truncate(first_reference);

        self.node_hashes[node.to_index()] = Some(hash);
        hash
    }

    fn hash_members<'m>(
        &mut self,
        members: impl Iterator<Item = &'m Member<'m>>,
        context: Context,
    ) -> u128 {
        let mut sum = 0_u128;
        for member in members {
            let key = match context {
                Context::Data => member.key,
                // Protocol versions and formats differ in these keys, and display the same.
                Context::Component { .. } => match member.key.trim_prefix('@') {
                    "catalogId" | "returnType" => continue,
                    "context" | "args" if matches!(member.value, Value::Object([])) => continue,
                    key => key,
                },
            };
            let start = self.buffer.len();
            self.write_text(key);
            self.encode_value(&member.value, context);
            sum = sum.wrapping_add(self.pop_hash(start));
        }
        sum
    }

    fn encode_value(&mut self, value: &Value<'_>, context: Context) {
        match *value {
            Value::Null => self.write_word(Tag::Null, 0),
            Value::Bool(flag) => self.write_word(Tag::Bool, flag.into()),
            Value::Int(number) => self.write_word(Tag::Integer, number as u64),
            Value::Float(number) if number as i64 as f64 == number => {
                self.write_word(Tag::Integer, number as i64 as u64);
            }
            Value::Float(number) => self.write_word(Tag::Float, number.to_bits()),
            Value::Str(text) => match self.find_child(value, context) {
                Some(child) => {
                    let hash = self.hash_node(child);
                    self.write_hash(Tag::Child, hash);
                }
                None => self.write_text(text),
            },
            Value::List(items) => {
                self.write_word(Tag::List, items.len() as u64);
                for item in items {
                    self.encode_value(item, context);
                }
            }
            Value::Object(members) => {
                let hash = self.hash_members(members.iter(), context);
                self.write_hash(Tag::Object, hash);
            }
        }
    }

    /// Returns the child that the string `value` names, if it is a child reference.
    fn find_child(&self, value: &Value<'_>, context: Context) -> Option<NodeId> {
        let Context::Component { first_reference } = context else { return None };
        let references = &self.references[first_reference..];
        let index = references.binary_search_by_key(&get_address(value), |(address, _)| *address);
        Some(references[index.ok()?].1)
    }

    fn write_word(&mut self, tag: Tag, word: u64) {
        self.buffer.push(tag as u8);
        self.buffer.extend_from_slice_copy(&word.to_le_bytes());
    }

    fn write_text(&mut self, text: &str) {
        self.write_word(Tag::String, text.len() as u64);
        self.buffer.extend_from_slice_copy(text.as_bytes());
    }

    fn write_hash(&mut self, tag: Tag, hash: u128) {
        self.buffer.push(tag as u8);
        self.buffer.extend_from_slice_copy(&hash.to_le_bytes());
    }

    /// Removes the bytes of `buffer` from `start` on, and returns their hash.
    fn pop_hash(&mut self, start: usize) -> u128 {
        let hash = XxHash3_128::oneshot(&self.buffer[start..]);
        self.hashed_bytes += self.buffer.len() - start;
        self.buffer.truncate(start);
        hash
    }
}
