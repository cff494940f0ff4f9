//! The shapes that [`Shape::Recursive`] refers to.
//!
//! Shapes own their parts, so a recursive schema refers to itself by id. Following such references
//! always ends, as each cycle among them descends into a container.

use super::refs::SchemaId;
use super::shape::Shape;
use std::sync::Arc;

#[derive(Debug, Default)]
pub(crate) struct RecursiveShapes {
    /// `None` for a schema that is referenced and still being compiled.
    shapes: foldhash::HashMap<SchemaId, Option<Arc<Shape>>>,
}

impl RecursiveShapes {
    pub(super) fn get(&self, id: SchemaId) -> Option<&Shape> {
        self.shapes.get(&id)?.as_deref()
    }

    /// Returns a reference to the schema `id`, which is being compiled.
    pub(super) fn add_reference(&mut self, id: SchemaId) -> Arc<Shape> {
        self.shapes.entry(id).or_default();
        Shape::Recursive(id).into()
    }

    /// Returns whether references to the schema `id` wait for its shape.
    pub(super) fn is_pending(&self, id: SchemaId) -> bool {
        matches!(self.shapes.get(&id), Some(None))
    }

    pub(super) fn set_shape(&mut self, id: SchemaId, shape: Arc<Shape>) {
        self.shapes.insert(id, Some(shape));
    }

    /// Returns whether `shape` applies the schema `id` to the value itself, and not only to its
    /// contents.
    pub(super) fn applies_to_same_value(&self, shape: &Shape, id: SchemaId) -> bool {
        let mut visited = foldhash::HashSet::default();
        let mut pending = vec![shape];
        while let Some(shape) = pending.pop() {
            match shape {
                Shape::Recursive(target) if *target == id => return true,
                Shape::Recursive(target) if visited.insert(*target) => {
                    pending.extend(self.get(*target));
                }
                Shape::All(parts) | Shape::Union { leaves: parts, .. } => {
                    pending.extend(parts.iter().map(|part| &**part));
                }
                _ => {}
            }
        }
        false
    }
}
