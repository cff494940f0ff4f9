//! The compiled form of a schema, which the validator interprets.

use super::refs::SchemaId;
use super::subschema::Subschema;
use crate::json::{PackedKey, TypeSet, Value, compute_key_slot};
use std::sync::Arc;

/// The type that a dynamic value evaluates to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LiteralType {
    String,
    Number,
    Boolean,
    StringList,
    Any,
}

impl LiteralType {
    /// Returns the JSON types of a literal of this type.
    pub fn json_types(self) -> TypeSet {
        match self {
            LiteralType::String => TypeSet::STRING,
            LiteralType::Number => TypeSet::NUMBER,
            LiteralType::Boolean => TypeSet::BOOLEAN,
            LiteralType::StringList => TypeSet::LIST,
            LiteralType::Any => {
                TypeSet::STRING.union(TypeSet::NUMBER).union(TypeSet::BOOLEAN).union(TypeSet::LIST)
            }
        }
    }

    /// Returns the only `returnType` that a v0.9 call may declare for this type, if there is one.
    pub fn return_type(self) -> Option<&'static str> {
        match self {
            LiteralType::String => Some("string"),
            LiteralType::Number => Some("number"),
            LiteralType::Boolean => Some("boolean"),
            LiteralType::StringList => Some("array"),
            LiteralType::Any => None,
        }
    }
}

/// How many branches of a union must match, or how many properties of a group must be present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cardinality {
    AtLeastOne,
    ExactlyOne,
}

// The tag is explicit because the validator matches on it for every value.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Shape {
    /// Any value. Bindings and calls inside it are still validated.
    Any,
    /// Application data, of which only the depth is validated.
    Data,
    /// A value that the caller of the validator validates.
    Deferred,
    Never,
    /// A value of one of these types. Its contents are not validated.
    Type(TypeSet),
    Enum(Box<[Box<str>]>),
    /// A string that is the id of a component.
    Child,
    /// A string that is a data path.
    Path,
    /// An object of vendor data whose keys are identifiers.
    Extensions,
    /// A literal, a binding or a call.
    Dynamic(LiteralType),
    Binding,
    Call,
    List {
        item: Arc<Shape>,
        min_items: usize,
    },
    Object(PropertyTable),
    All(Box<[Arc<Shape>]>),
    Union {
        branches: Box<[Arc<Shape>]>,
        /// The types that each branch can accept, precomputed because they select the branches.
        branch_types: Box<[TypeSet]>,
        cardinality: Cardinality,
        discriminator: Option<Box<Discriminator>>,
        /// The shapes that the branches combine through any nesting of unions and intersections,
        /// each once and in order. Shared branches would make that search exponential.
        leaves: Box<[Arc<Shape>]>,
    },
    /// The shape of an enclosing schema, for a value nested in that schema's own.
    /// [`Catalogs::get_recursive_shape`](super::Catalogs::get_recursive_shape) returns it.
    Recursive(SchemaId),
    /// Validated by `jsonschema`, which does not find bindings, calls or child references.
    Subschema(Arc<Subschema>),
}

impl Shape {
    pub(super) fn new_union(branches: Box<[Arc<Shape>]>, cardinality: Cardinality) -> Shape {
        let branch_types = branches.iter().map(|branch| branch.accepted_types()).collect();
        let discriminator = Discriminator::from_branches(&branches).map(Box::new);
        let mut leaves = Vec::new();
        collect_leaves(&branches, &mut leaves);
        let mut addresses = foldhash::HashSet::default();
        leaves.retain(|leaf| addresses.insert(Arc::as_ptr(leaf)));
        Shape::Union { branches, branch_types, cardinality, discriminator, leaves: leaves.into() }
    }

    /// Returns a shape that accepts a value if all of `shapes` do.
    pub(super) fn intersect_all(mut shapes: Vec<Arc<Shape>>) -> Arc<Shape> {
        match shapes.len() {
            0 => Shape::Any.into(),
            1 => shapes.remove(0),
            _ => Shape::All(shapes.into()).into(),
        }
    }

    /// Returns a superset of the types of the values that this shape accepts.
    pub fn accepted_types(&self) -> TypeSet {
        match self {
            Shape::Never => TypeSet::NONE,
            Shape::Type(types) => *types,
            Shape::Enum(_) | Shape::Child | Shape::Path => TypeSet::STRING,
            Shape::Extensions | Shape::Binding | Shape::Call | Shape::Object(_) => TypeSet::OBJECT,
            Shape::Dynamic(literal) => literal.json_types().union(TypeSet::OBJECT),
            Shape::List { .. } => TypeSet::LIST,
            Shape::All(parts) => parts
                .iter()
                .map(|part| part.accepted_types())
                .find(|types| *types != TypeSet::ANY)
                .unwrap_or(TypeSet::ANY),
            Shape::Union { branch_types, .. } => {
                branch_types.iter().copied().fold(TypeSet::NONE, TypeSet::union)
            }
            Shape::Any
            | Shape::Data
            | Shape::Deferred
            | Shape::Recursive(_)
            | Shape::Subschema(_) => TypeSet::ANY,
        }
    }

    /// Returns a table that every object which this shape accepts must satisfy.
    fn find_required_table(&self) -> Option<&PropertyTable> {
        match self {
            Shape::Object(table) => Some(table),
            Shape::All(parts) => parts.iter().find_map(|part| part.find_required_table()),
            Shape::Union { branches, branch_types, .. } => {
                let mut object_branches = std::iter::zip(branches, branch_types)
                    .filter(|(_, types)| types.intersects(TypeSet::OBJECT));
                match (object_branches.next(), object_branches.next()) {
                    (Some((only, _)), None) => only.find_required_table(),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Returns whether validating a container against this shape also visits its contents.
    pub(super) fn visits_children(&self) -> bool {
        match self {
            Shape::Type(_) | Shape::Subschema(_) => false,
            Shape::All(parts) => parts.iter().any(|part| part.visits_children()),
            _ => true,
        }
    }
}

/// Appends the shapes that `shapes` combine and that are neither unions nor intersections.
fn collect_leaves(shapes: &[Arc<Shape>], leaves: &mut Vec<Arc<Shape>>) {
    for shape in shapes {
        match &**shape {
            Shape::All(parts) => collect_leaves(parts, leaves),
            Shape::Union { leaves: nested, .. } => leaves.extend_from_slice(nested),
            _ => leaves.push(shape.clone()),
        }
    }
}

type EnumNames = Box<[Box<str>]>;

/// A property that the branches of a union restrict to different strings, so that its value
/// selects among them.
#[derive(Debug)]
pub(crate) struct Discriminator {
    pub key: Box<str>,
    /// The strings that each branch allows; `None` for a branch that does not restrict the property.
    branch_names: Box<[Option<EnumNames>]>,
    /// The strings that any branch names, each once.
    pub all_names: EnumNames,
}

impl Discriminator {
    /// Returns the property of the first object in `branches` that best tells them apart.
    fn from_branches(branches: &[Arc<Shape>]) -> Option<Discriminator> {
        let first_table = branches.iter().find_map(|branch| branch.find_required_table())?;
        let candidates = first_table.names.iter().filter_map(|key| Self::from_key(branches, key));
        // `max_by_key` returns the last maximum.
        candidates.rev().max_by_key(Discriminator::count_distinct_restrictions)
    }

    fn from_key(branches: &[Arc<Shape>], key: &str) -> Option<Discriminator> {
        let find_names = |branch: &Arc<Shape>| match &*branch.find_required_table()?.get(key)?.shape
        {
            Shape::Enum(names) => Some(names.clone()),
            _ => None,
        };
        let branch_names: Box<[_]> = branches.iter().map(find_names).collect();
        let mut seen_names = foldhash::HashSet::default();
        let names = branch_names.iter().flatten().flatten();
        let all_names = names.filter(|name| seen_names.insert(*name)).cloned().collect();
        let discriminator = Discriminator { key: key.into(), branch_names, all_names };
        (discriminator.count_distinct_restrictions() > 1).then_some(discriminator)
    }

    fn count_distinct_restrictions(&self) -> usize {
        self.branch_names.iter().flatten().collect::<foldhash::HashSet<_>>().len()
    }

    /// Returns whether the branch at `branch_index` allows `tag` as the value of the property.
    pub fn allows(&self, branch_index: usize, tag: &Value<'_>) -> bool {
        let Some(names) = &self.branch_names[branch_index] else { return true };
        names.iter().any(|name| Some(&**name) == tag.as_str())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Property {
    packed_name: PackedKey,
    pub shape: Arc<Shape>,
    pub is_required: bool,
    /// Whether its key is an alias of the same key with an `@` prefix.
    pub is_unprefixed_alias: bool,
}

/// Properties of which at least one, or exactly one, must be present.
#[derive(Clone, Debug)]
pub(crate) struct PropertyGroup {
    pub names: Box<[Box<str>]>,
    pub cardinality: Cardinality,
}

/// The properties of an object, in the order of their declaration.
#[derive(Clone, Debug)]
pub(crate) struct PropertyTable {
    pub names: Vec<Box<str>>,
    pub properties: Vec<Property>,
    pub required_count: usize,
    /// For each result of [`compute_key_slot`], the index of the first name that has it, limited
    /// to `u8::MAX`.
    first_index_by_slot: [u8; 64],
    /// The shape of undeclared properties; `None` if they are not allowed.
    pub additional_properties: Option<Arc<Shape>>,
    pub groups: Vec<PropertyGroup>,
}

impl PropertyTable {
    pub(super) fn new(additional_properties: Option<Arc<Shape>>) -> Self {
        PropertyTable {
            names: Vec::new(),
            properties: Vec::new(),
            required_count: 0,
            first_index_by_slot: [u8::MAX; _],
            additional_properties,
            groups: Vec::new(),
        }
    }

    /// Returns the index of the property `name`. The search starts at the first name with the same
    /// slot, which is nearly always `name` itself.
    #[inline(always)]
    pub fn find_index(&self, name: &str) -> Option<usize> {
        let packed = PackedKey::new(name);
        let mut index = usize::from(self.first_index_by_slot[compute_key_slot(name)]);
        while !self
            .properties
            .get(index)?
            .packed_name
            .equals(&packed, || *self.names[index] == *name)
        {
            index += 1;
        }
        Some(index)
    }

    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<&Property> {
        self.properties.get(self.find_index(name)?)
    }

    /// Returns the name and the property at `index`, which must be in range.
    pub fn get_by_index(&self, index: usize) -> (&str, &Property) {
        (&self.names[index], &self.properties[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Property)> + Clone {
        self.names.iter().map(|name| &**name).zip(&self.properties)
    }

    /// Returns the property `name`, after adding it with `shape` if it is not declared.
    pub(super) fn get_or_insert(&mut self, name: &str, shape: &Arc<Shape>) -> &mut Property {
        if let Some(index) = self.find_index(name) {
            return &mut self.properties[index];
        }
        let index = self.names.len();
        let first_index = &mut self.first_index_by_slot[compute_key_slot(name)];
        *first_index = u8::try_from(index).unwrap_or(u8::MAX).min(*first_index);
        self.names.push(name.into());
        let shape = shape.clone();
        self.properties.push(Property {
            packed_name: PackedKey::new(name),
            shape,
            is_required: false,
            is_unprefixed_alias: false,
        });
        &mut self.properties[index]
    }

    /// Makes the property `name` required. If it is not declared, it has the shape of undeclared
    /// properties.
    pub(super) fn mark_required(&mut self, name: &str) {
        let undeclared_shape =
            self.additional_properties.clone().unwrap_or_else(|| Shape::Never.into());
        let property = self.get_or_insert(name, &undeclared_shape);
        if !property.is_required {
            property.is_required = true;
            self.required_count += 1;
        }
    }

    /// Makes the property `name` optional and unconstrained, for the caller to validate.
    pub(super) fn mark_deferred(&mut self, name: &str) {
        let shape = Shape::Deferred.into();
        let property = self.get_or_insert(name, &shape);
        property.shape = shape;
        if property.is_required {
            property.is_required = false;
            self.required_count -= 1;
        }
    }
}
