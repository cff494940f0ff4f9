//! Finds the child references of catalogs that do not use the protocol's `ComponentId`.
//!
//! The rules are those of `@a2ui/web_core`: a schema may be marked by its `$ref` or description,
//! be a union with a template, or belong to a property named `child` or `children`. Marking a
//! shape changes which strings are children, and not which types it accepts.

use super::flattened_schema::FlattenedSchema;
use super::refs::{Schema, parse_type_name};
use super::shape::{Cardinality, PropertyTable, Shape};
use crate::json::TypeSet;
use crate::protocol::Protocol;
use foldhash::HashMap;
use std::sync::Arc;

/// The keys that make an object a binding or a call in some protocol version.
const DYNAMIC_KEYS: [&str; 4] = ["path", "@path", "call", "@call"];

/// How many children a value references.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Arity {
    One,
    Many,
}

/// The properties that hold children whatever their schema says, if its types allow that.
const CHILD_PROPERTIES: [(&str, Arity); 2] = [("child", Arity::One), ("children", Arity::Many)];

/// Returns `shape`, the shape of `schema`, with its strings marked as children if `schema` names a
/// child type or is a union with a template.
pub(super) fn mark_declared_children(schema: Schema<'_>, shape: Arc<Shape>) -> Arc<Shape> {
    // zod schemas carry a reference as the description `REF:common_types.json#/$defs/Child|text`.
    let described_type = schema.value.str_at("description").and_then(|text| {
        let reference = text.trim_prefix("REF:").split('|').next()?;
        reference.trim().rsplit(['/', '#']).next()
    });
    let referenced_type = schema.value.str_at("$ref").and_then(parse_type_name);
    let arity = referenced_type.into_iter().chain(described_type).find_map(|name| match name {
        "ComponentId" | "Child" | "ChildComponentId" => Some(Arity::One),
        "ChildList" | "TemplateChildList" | "ChildrenItem" | "TemplateItem" => Some(Arity::Many),
        _ => None,
    });
    match arity.or_else(|| accepts_template(&shape).then_some(Arity::Many)) {
        Some(arity) => ChildMarker::default().mark_references(&shape, arity),
        None => shape,
    }
}

/// Returns the shape of the property `name` of `parent`, whose schema compiled to `shape`. Schemas
/// that predate or inline the common types identify templates and paths only by name.
pub(super) fn infer_shape_from_name(
    protocol: Protocol,
    parent: &FlattenedSchema<'_>,
    name: &str,
    shape: Arc<Shape>,
) -> Arc<Shape> {
    let is_string = |shape: &Shape| matches!(shape, Shape::Type(TypeSet::STRING));
    let is_v0_8 = protocol == Protocol::V0_8;
    if let Shape::List { item, min_items } = &*shape
        && (name == "explicitList" || (is_v0_8 && name == "children"))
        && is_string(item)
    {
        return Shape::List { item: Shape::Child.into(), min_items: *min_items }.into();
    }
    if !is_string(&shape) {
        return shape;
    }
    let has_property = |name| parent.find_property(name).is_some();
    let is_template =
        has_property("componentId") && (has_property("path") || has_property("dataBinding"));
    let has_literal = || parent.iter_properties().any(|(name, _)| name.starts_with("literal"));
    match name {
        "componentId" if is_v0_8 || is_template => Shape::Child.into(),
        _ if is_v0_8 && (name == "child" || name.ends_with("Child")) => Shape::Child.into(),
        "path" if is_template || (is_v0_8 && has_literal()) => Shape::Path.into(),
        "dataBinding" if is_v0_8 || is_template => Shape::Path.into(),
        _ => shape,
    }
}

/// Marks the properties `child` and `children` in `table`, which is that of a component, and in
/// the items of its lists.
pub(super) fn mark_named_children(table: &mut PropertyTable) {
    let mut marker = ChildMarker::default();
    for property in &mut table.properties {
        property.shape = marker.mark_item_properties(&property.shape);
    }
    marker.mark_properties(table);
}

/// Declares `child` and `children` in `table`, with the shape of its undeclared properties.
pub(super) fn declare_child_properties(table: &mut PropertyTable) {
    let Some(shape) = table.additional_properties.clone() else { return };
    for (name, _) in CHILD_PROPERTIES {
        table.get_or_insert(name, &shape);
    }
}

fn accepts_template(shape: &Shape) -> bool {
    shape.has_leaf(|leaf| {
        let Shape::Object(table) = leaf else { return false };
        table.get("componentId").is_some_and(|property| property.shape.accepts_child())
            && (table.get("path").is_some() || table.get("dataBinding").is_some())
    })
}

/// Returns whether `shape` accepts a binding or a call, which makes its strings data.
fn accepts_dynamic_value(shape: &Shape) -> bool {
    shape.has_leaf(|leaf| match leaf {
        Shape::Dynamic(_) | Shape::Binding | Shape::Call => true,
        Shape::Object(table) => {
            table.get("componentId").is_none()
                && DYNAMIC_KEYS.iter().any(|key| table.get(key).is_some())
        }
        _ => false,
    })
}

fn can_hold_references(shape: &Shape, arity: Arity) -> bool {
    let types = shape.accepted_types();
    let has_types = match arity {
        Arity::One => types.intersects(TypeSet::STRING),
        Arity::Many => {
            types.intersects(TypeSet::LIST) && can_hold_references(shape.item_shape(), Arity::One)
        }
    };
    has_types && !accepts_dynamic_value(shape)
}

/// What [`ChildMarker`] does to the shapes that unions and intersections combine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rewrite {
    References(Arity),
    /// Applies `ObjectProperties` to the items of a list.
    ItemProperties,
    /// Marks `child` and `children` of an object.
    ObjectProperties,
}

/// Rewrites shapes. A shape in which nothing changes is returned as the same `Arc`.
#[derive(Default)]
struct ChildMarker {
    /// Each source with its result, as shared branches would otherwise take exponential time.
    /// Holding the source keeps its address unique.
    cache: HashMap<(*const Shape, Rewrite), [Arc<Shape>; 2]>,
}

impl ChildMarker {
    fn mark_references(&mut self, shape: &Arc<Shape>, arity: Arity) -> Arc<Shape> {
        self.rewrite_shape(shape, Rewrite::References(arity))
    }

    fn mark_item_properties(&mut self, shape: &Arc<Shape>) -> Arc<Shape> {
        self.rewrite_shape(shape, Rewrite::ItemProperties)
    }

    /// Marks `child` and `children` in `table`. Returns whether either changed.
    fn mark_properties(&mut self, table: &mut PropertyTable) -> bool {
        let mut has_changed = false;
        for (name, arity) in CHILD_PROPERTIES {
            let Some(index) = table.find_index(name) else { continue };
            let shape = &mut table.properties[index].shape;
            if can_hold_references(shape, arity) {
                let marked = self.mark_references(shape, arity);
                has_changed |= !Arc::ptr_eq(shape, &marked);
                *shape = marked;
            }
        }
        has_changed
    }

    fn rewrite_shape(&mut self, shape: &Arc<Shape>, rewrite: Rewrite) -> Arc<Shape> {
        let key = (Arc::as_ptr(shape), rewrite);
        if let Some([_, result]) = self.cache.get(&key) {
            return result.clone();
        }
        let result = self.rewrite_uncached(shape, rewrite).map_or_else(|| shape.clone(), Arc::new);
        self.cache.insert(key, [shape.clone(), result.clone()]);
        result
    }

    /// Returns the rewritten `shape`, or `None` if nothing in it changes.
    fn rewrite_uncached(&mut self, shape: &Shape, rewrite: Rewrite) -> Option<Shape> {
        match (shape, rewrite) {
            (Shape::Union { branches, cardinality, .. }, _) => {
                let results: Box<[_]> =
                    branches.iter().map(|branch| self.rewrite_shape(branch, rewrite)).collect();
                let is_unchanged =
                    std::iter::zip(branches, &results).all(|(a, b)| Arc::ptr_eq(a, b));
                (!is_unchanged).then(|| Shape::new_union(results, *cardinality))
            }
            (Shape::All(parts), _) => self.rewrite_intersection(parts, rewrite),
            (Shape::List { item, min_items }, Rewrite::References(_) | Rewrite::ItemProperties) => {
                let item_rewrite = match rewrite {
                    Rewrite::ItemProperties => Rewrite::ObjectProperties,
                    _ => Rewrite::References(Arity::One),
                };
                let result = self.rewrite_shape(item, item_rewrite);
                let has_changed = !Arc::ptr_eq(item, &result);
                has_changed.then_some(Shape::List { item: result, min_items: *min_items })
            }
            (Shape::Object(table), Rewrite::ObjectProperties) => {
                let mut table = table.clone();
                self.mark_properties(&mut table).then_some(Shape::Object(table))
            }
            (Shape::Type(TypeSet::STRING), Rewrite::References(_)) => Some(Shape::Child),
            (Shape::Type(types), Rewrite::References(_)) if types.intersects(TypeSet::STRING) => {
                let other_types = Shape::Type(types.difference(TypeSet::STRING));
                Some(build_any_of([Shape::Child, other_types]))
            }
            (Shape::Any, Rewrite::References(arity)) => Some(build_untyped_references(arity)),
            _ => None,
        }
    }

    /// Rewrites one of `parts`, as two that mark the same string would collect it twice. That is
    /// the last one that changes: `Shape::Any` follows the parts that do not visit a list's items.
    fn rewrite_intersection(&mut self, parts: &[Arc<Shape>], rewrite: Rewrite) -> Option<Shape> {
        let is_settled = |part: &Arc<Shape>| {
            part.accepts_child() || part.accepts_children() || matches!(**part, Shape::Enum(_))
        };
        if parts.iter().any(is_settled) {
            return None;
        }
        let mut results = parts.to_vec();
        for part in results.iter_mut().rev() {
            let result = self.rewrite_shape(part, rewrite);
            if !Arc::ptr_eq(part, &result) {
                *part = result;
                return Some(Shape::All(results.into()));
            }
        }
        None
    }
}

fn build_any_of<const N: usize>(branches: [Shape; N]) -> Shape {
    Shape::new_union(branches.map(Arc::new).into(), Cardinality::AtLeastOne)
}

/// Returns a shape that accepts what `Shape::Any` does, and finds the references in it.
fn build_untyped_references(arity: Arity) -> Shape {
    let build_any_except = |types| {
        Shape::All([Shape::Type(TypeSet::ANY.difference(types)).into(), Shape::Any.into()].into())
    };
    let child = build_any_of([Shape::Child, build_any_except(TypeSet::STRING)]);
    if arity == Arity::One {
        return child;
    }
    let mut template = PropertyTable::new(Some(Shape::Any.into()));
    for (name, shape) in [("componentId", Shape::Child), ("path", Shape::Path)] {
        template.get_or_insert(name, &shape.into());
        template.mark_required(name);
    }
    let list = Shape::List { item: child.into(), min_items: 0 };
    build_any_of([list, Shape::Object(template), build_any_except(TypeSet::LIST)])
}
