//! What one value must satisfy: the intersection of its shapes, with one branch of each union.
//!
//! It guides the choice of a value and need not be complete, as the validator has the last word.

use super::vocabulary::choose_item;
use crate::catalog::shape::{PropertyTable, Shape};
use crate::catalog::{Catalogs, CompiledCatalog};
use crate::json::{ArenaVec, TypeSet, Value};
use crate::protocol::Protocol;
use bumpalo::Bump;
use fastrand::Rng;
use serde_json::Value as SerdeValue;

/// How many levels of a shape are searched for a child reference.
const MAX_SEARCH_DEPTH: u32 = 6;

/// The catalog and version that a surface is built for.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub catalogs: &'a Catalogs,
    pub catalog: &'a CompiledCatalog,
    pub protocol: Protocol,
}

/// Which branches of a union are preferred.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BranchPreference {
    /// Those that can reference a child.
    WithChild,
    /// Those that are not bindings, calls or templates.
    Literal,
    None,
}

pub(super) struct Constraints<'a> {
    target: Target<'a>,
    pub types: TypeSet,
    /// The first shape that is an enum or one of the protocol's common types.
    pub special_shape: Option<&'a Shape>,
    /// A literal branch of the union whose binding branch was chosen. It describes the bound data.
    pub bound_shape: Option<&'a Shape>,
    pub tables: ArenaVec<'a, &'a PropertyTable>,
    pub item_shapes: ArenaVec<'a, &'a Shape>,
    pub min_items: usize,
    /// The schemas whose keywords have no shape.
    schemas: ArenaVec<'a, &'a SerdeValue>,
    /// Whether a value that follows these fields may still be invalid.
    pub needs_validation: bool,
}

impl<'a> Constraints<'a> {
    pub fn new(arena: &'a Bump, target: Target<'a>) -> Self {
        Constraints {
            target,
            types: TypeSet::ANY,
            special_shape: None,
            bound_shape: None,
            tables: ArenaVec::new_in(arena),
            item_shapes: ArenaVec::new_in(arena),
            min_items: 0,
            schemas: ArenaVec::new_in(arena),
            needs_validation: false,
        }
    }

    pub fn add_shape(&mut self, rng: &mut Rng, shape: &'a Shape, preference: BranchPreference) {
        match shape {
            Shape::Any | Shape::Data | Shape::Deferred => {}
            Shape::Never => self.types = TypeSet::NONE,
            Shape::Type(types) => self.restrict_types(*types),
            Shape::List { item, min_items } => {
                self.restrict_types(TypeSet::LIST);
                self.item_shapes.push(item);
                self.min_items = self.min_items.max(*min_items);
            }
            Shape::Object(table) => {
                self.restrict_types(TypeSet::OBJECT);
                self.tables.push(table);
            }
            Shape::All(parts) => {
                for part in parts {
                    self.add_shape(rng, part, preference);
                }
            }
            Shape::Union { branches, .. } => {
                self.needs_validation = true;
                let branches = branches.iter().map(|branch| &**branch);
                let Some(branch) = self.choose_branch(rng, branches.clone(), preference) else {
                    self.types = TypeSet::NONE;
                    return;
                };
                if is_binding(branch) {
                    self.bound_shape = branches.clone().find(|other| !is_dynamic(other));
                }
                self.add_shape(rng, branch, preference);
            }
            Shape::Recursive(id) => {
                let shape = self.target.catalogs.get_recursive_shape(self.target.protocol, *id);
                self.add_shape(rng, shape, preference);
            }
            Shape::Subschema(subschema) => self.add_schema(subschema.get_schema()),
            _ => {
                self.needs_validation |= self.special_shape.is_some();
                self.special_shape.get_or_insert(shape);
            }
        }
    }

    pub fn add_schema(&mut self, schema: &'a SerdeValue) {
        self.needs_validation = true;
        self.schemas.push(schema);
        if let Some(types) = schema["type"].as_str().and_then(TypeSet::from_keyword) {
            self.restrict_types(types);
        }
    }

    fn restrict_types(&mut self, types: TypeSet) {
        let include_integer = |types: TypeSet| {
            if types.intersects(TypeSet::NUMBER) { types.union(TypeSet::INTEGER) } else { types }
        };
        self.types = include_integer(self.types).intersection(include_integer(types));
    }

    fn choose_branch(
        &self,
        rng: &mut Rng,
        branches: impl Iterator<Item = &'a Shape>,
        preference: BranchPreference,
    ) -> Option<&'a Shape> {
        let compute_rank = |branch: &Shape| match branch {
            Shape::Never => 0,
            // `null`, or the other types that a schema without `type` allows.
            Shape::Type(types) if types.intersects(TypeSet::NULL) => 1,
            _ if preference == BranchPreference::WithChild && !references_child(branch) => 2,
            _ if preference != BranchPreference::None && is_dynamic(branch) => 3,
            _ => 4,
        };
        branches.max_by_key(|branch| (compute_rank(branch), rng.u32(..)))
    }

    pub fn find_keyword(&self, keyword: &str) -> Option<&'a SerdeValue> {
        self.schemas.iter().find_map(|schema| schema.get(keyword))
    }

    fn iter_numbers(&self, keyword: &str) -> impl Iterator<Item = f64> {
        self.schemas.iter().filter_map(move |schema| schema.get(keyword)?.as_f64())
    }

    /// Returns the tightest limits that the two keywords set on a count.
    pub fn find_count_range(&self, min_keyword: &str, max_keyword: &str) -> (usize, usize) {
        let min = self.iter_numbers(min_keyword).fold(0.0, f64::max);
        let max = self.iter_numbers(max_keyword).fold(f64::INFINITY, f64::min);
        (min as usize, max as usize)
    }

    /// Returns the value of `const`, or one of `enum`, for those that are not strings only.
    pub fn choose_constant(&self, arena: &'a Bump, rng: &mut Rng) -> Option<Value<'a>> {
        let constant = self.find_keyword("const").or_else(|| {
            let options = self.find_keyword("enum")?.as_array()?;
            options.get(rng.u32(..options.len().max(1) as u32) as usize)
        })?;
        crate::json::parse::parse_document(arena, constant.to_string().as_bytes()).ok()
    }

    /// Returns `preferred` if it is within the bounds, or else another number that is.
    pub fn fit_number(&self, rng: &mut Rng, preferred: i64) -> Value<'a> {
        if self.schemas.is_empty() {
            return Value::Int(preferred);
        }
        let lower_bounds =
            self.iter_numbers("minimum").chain(self.iter_numbers("exclusiveMinimum"));
        let upper_bounds =
            self.iter_numbers("maximum").chain(self.iter_numbers("exclusiveMaximum"));
        let min = lower_bounds.fold(f64::NEG_INFINITY, f64::max);
        let max = upper_bounds.fold(f64::INFINITY, f64::min);
        let mut number = preferred as f64;
        if min.is_finite() && max.is_finite() {
            number = min + (max - min) * choose_item(rng, &[0.0, 0.25, 0.5, 0.75, 1.0]);
        } else if number <= min {
            number += min;
        } else if number >= max {
            number = max - number;
        }
        if let Some(step) = self.iter_numbers("multipleOf").next() {
            number = (number / step).round() * step;
        }
        if !self.types.intersects(TypeSet::NUMBER) {
            number = number.round();
        }
        if number as i64 as f64 == number {
            Value::Int(number as i64)
        } else {
            Value::Float(number)
        }
    }
}

/// Returns whether a value of `shape` can contain the id of a child.
pub(super) fn references_child(shape: &Shape) -> bool {
    fn search_shape(shape: &Shape, depth: u32) -> bool {
        let search_nested = |nested: &Shape| search_shape(nested, depth + 1);
        match shape {
            Shape::Child => true,
            _ if depth == MAX_SEARCH_DEPTH => false,
            Shape::List { item, .. } => search_nested(item),
            Shape::Object(table) => {
                table.iter().any(|(_, property)| search_nested(&property.shape))
            }
            Shape::All(parts) | Shape::Union { branches: parts, .. } => {
                parts.iter().any(|part| search_nested(part))
            }
            _ => false,
        }
    }
    search_shape(shape, 0)
}

/// Returns the key of the path, if `table` is a binding that its catalog spells out.
pub(super) fn find_binding_key(table: &PropertyTable) -> Option<&str> {
    match &table.names[..] {
        [name] if name.trim_prefix('@') == "path" => Some(name),
        _ => None,
    }
}

/// Returns the key of the list's path, if `table` is a template of children.
pub(super) fn find_template_key(table: &PropertyTable) -> Option<&'static str> {
    table.get("componentId")?;
    ["path", "dataBinding"].into_iter().find(|key| table.get(key).is_some())
}

fn is_binding(shape: &Shape) -> bool {
    match shape {
        Shape::Object(table) => find_binding_key(table).is_some(),
        _ => matches!(shape, Shape::Binding),
    }
}

fn is_dynamic(shape: &Shape) -> bool {
    is_binding(shape)
        || matches!(shape, Shape::Call)
        || matches!(shape, Shape::Object(table) if find_template_key(table).is_some())
}
