//! Compiles a JSON Schema to a [`Shape`].
//!
//! Types, string enums, lists, objects, unions and the protocol's common types have shapes of
//! their own. Every other keyword is copied unchanged into a [`Subschema`].

use super::builtin::COMMON_TYPES_FILE_NAME;
use super::children::{infer_shape_from_name, mark_declared_children};
use super::error::SchemaError;
use super::flattened_schema::FlattenedSchema;
use super::recursion::RecursiveShapes;
use super::refs::{RefResolver, Schema, SchemaId, parse_type_name};
use super::shape::{Cardinality, LiteralType, PropertyGroup, PropertyTable, Shape};
use super::subschema::Subschema;
use crate::diagnostic::describe_value;
use crate::json::{TypeSet, Value};
use crate::protocol::Protocol;
use foldhash::HashMap;
use std::sync::Arc;

/// Groups of properties of which v0.8 requires exactly one, although only in its descriptions.
const V0_8_EXCLUSIVE_PROPERTIES: [&[&str]; 2] =
    [&["explicitList", "template"], &["valueString", "valueNumber", "valueBoolean", "valueMap"]];

/// Keywords that constrain a value and have no shape of their own.
const DELEGATED_KEYWORDS: [&str; 24] = [
    "multipleOf",
    "maximum",
    "exclusiveMaximum",
    "minimum",
    "exclusiveMinimum",
    "maxLength",
    "minLength",
    "pattern",
    "maxItems",
    "uniqueItems",
    "contains",
    "maxContains",
    "minContains",
    "maxProperties",
    "minProperties",
    "dependentRequired",
    "dependentSchemas",
    "propertyNames",
    "patternProperties",
    "not",
    "if",
    "then",
    "else",
    "format",
];
const OBJECT_KEYWORDS: [&str; 4] =
    ["properties", "required", "additionalProperties", "unevaluatedProperties"];
const LIST_KEYWORDS: [&str; 4] = ["items", "minItems", "prefixItems", "unevaluatedItems"];

/// The list keywords that [`Shape::List`] cannot express.
const TUPLE_KEYWORDS: [&str; 2] = ["prefixItems", "unevaluatedItems"];

/// Keywords under which the properties of an object are declared conditionally.
const CONDITIONAL_KEYWORDS: [&str; 7] =
    ["anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "patternProperties"];

const SCALAR_TYPES: TypeSet =
    TypeSet::STRING.union(TypeSet::NUMBER).union(TypeSet::BOOLEAN).union(TypeSet::NULL);

/// Keywords that do not constrain a value.
const ANNOTATION_KEYWORDS: [&str; 5] = ["description", "title", "default", "examples", "$comment"];

/// The maximum number of schemas that one schema may combine with `allOf` and `$ref`.
const MAX_PART_COUNT: usize = 200;

/// Schemas nested more deeply than this, through references, are delegated to `jsonschema`.
const MAX_NESTING_DEPTH: usize = 200;

/// When the `jsonschema` validator of a [`Subschema`] is built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValidatorBuild {
    /// During compilation, so that a malformed schema is a compilation error.
    Eager,
    /// On first use.
    Lazy,
}

/// Which shape validates a union whose branches each only require one property.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GroupValidation {
    /// The value must be an object, and its [`PropertyTable`] has the union as a [`PropertyGroup`].
    ByTable,
    ByUnion,
}

impl<'d> FlattenedSchema<'d> {
    /// Returns whether any part may declare properties conditionally.
    pub fn is_conditional(&self) -> bool {
        self.parts.iter().any(|&part| {
            CONDITIONAL_KEYWORDS.iter().any(|keyword| {
                part.has_keyword(keyword) && parse_property_group(part, keyword).is_none()
            })
        })
    }

    /// Returns whether one [`PropertyTable`] can express all rules on undeclared properties.
    fn fits_one_table(&self) -> bool {
        let declaring_count =
            self.parts.iter().filter(|part| part.has_keyword("properties")).count();
        let is_conditional = self.is_conditional();
        self.parts.iter().enumerate().all(|(index, part)| {
            let has_additional = part.has_keyword("additionalProperties");
            if !has_additional && !part.has_keyword("unevaluatedProperties") {
                return true;
            }
            // The outermost `unevaluatedProperties` sees the properties of all parts. Any other
            // rule sees only some, so no other part may declare one.
            let sees_all_properties = (index == 0 && !has_additional)
                || declaring_count == usize::from(part.has_keyword("properties"));
            sees_all_properties && !is_conditional
        })
    }
}

/// The result of compiling the object keywords or the list keywords of a schema.
struct ContainerShape {
    shape: Arc<Shape>,
    /// Whether `shape` expresses all object and list keywords of the schema.
    is_complete: bool,
    group_validation: GroupValidation,
}

pub(super) struct SchemaCompiler<'d> {
    pub resolver: RefResolver<'d>,
    validator_build: ValidatorBuild,
    cache: HashMap<SchemaId, Arc<Shape>>,
    /// By the JSON text of their schema. A catalog repeats its bounds and patterns, and each
    /// validator is slow to build.
    subschemas: HashMap<String, Arc<Subschema>>,
    /// The schemas being compiled, outermost first, as [`Self::find_target_id`] identifies them.
    enclosing_ids: Vec<SchemaId>,
    pub recursive_shapes: RecursiveShapes,
}

impl<'d> SchemaCompiler<'d> {
    pub fn new(resolver: RefResolver<'d>, validator_build: ValidatorBuild) -> Self {
        SchemaCompiler {
            resolver,
            validator_build,
            cache: HashMap::default(),
            subschemas: HashMap::default(),
            enclosing_ids: Vec::new(),
            recursive_shapes: RecursiveShapes::default(),
        }
    }

    pub fn compile_shape(&mut self, schema: Schema<'d>) -> Result<Arc<Shape>, SchemaError> {
        if let Some(shape) = self.cache.get(&schema.id()) {
            return Ok(shape.clone());
        }
        let id = self.find_target_id(schema)?;
        if self.enclosing_ids.contains(&id) {
            return Ok(self.recursive_shapes.add_reference(id));
        }
        if self.enclosing_ids.len() == MAX_NESTING_DEPTH {
            return self.delegate_schema(schema);
        }
        self.enclosing_ids.push(id);
        let result = self.compile_uncached(schema);
        self.enclosing_ids.pop();
        let mut shape = result?;
        if self.recursive_shapes.is_pending(id) {
            // The validator would follow such a cycle without end. `jsonschema` detects it.
            if self.recursive_shapes.applies_to_same_value(&shape, id) {
                shape = self.delegate_schema(schema)?;
            }
            self.recursive_shapes.set_shape(id, shape.clone());
        }
        self.cache.insert(schema.id(), shape.clone());
        Ok(shape)
    }

    /// Returns the id of the schema that `schema` is only a reference to, or else its own id.
    fn find_target_id(&self, schema: Schema<'d>) -> Result<SchemaId, SchemaError> {
        let is_only_reference = |part: &Schema<'_>| {
            let mut keywords = part.value.members().iter().map(|member| member.key);
            keywords.all(|keyword| keyword == "$ref" || ANNOTATION_KEYWORDS.contains(&keyword))
        };
        if !is_only_reference(&schema) {
            return Ok(schema.id());
        }
        let parts = self.flatten_schema(schema)?.parts;
        Ok(parts.into_iter().find(|part| !is_only_reference(part)).unwrap_or(schema).id())
    }

    /// Delegates all of `schema` to `jsonschema`.
    fn delegate_schema(&mut self, schema: Schema<'d>) -> Result<Arc<Shape>, SchemaError> {
        let subschema = self.compile_subschema(schema, |_| true)?;
        Ok(Shape::intersect_all(vec![subschema, Shape::Any.into()]))
    }

    pub fn flatten_schema(&self, schema: Schema<'d>) -> Result<FlattenedSchema<'d>, SchemaError> {
        let mut flattened = FlattenedSchema::default();
        self.collect_parts(schema, &mut flattened)?;
        Ok(flattened)
    }

    fn collect_parts(
        &self,
        schema: Schema<'d>,
        flattened: &mut FlattenedSchema<'d>,
    ) -> Result<(), SchemaError> {
        match schema.value {
            Value::Bool(true) => return Ok(()),
            Value::Bool(false) => {
                flattened.predefined_shapes.push(Shape::Never.into());
                return Ok(());
            }
            Value::Object(_) => {}
            other => return Err(SchemaError::NotASchema { found: describe_value(other) }),
        }
        if flattened.parts.iter().any(|part| part.id() == schema.id()) {
            return Ok(());
        }
        if flattened.parts.len() == MAX_PART_COUNT {
            return Err(SchemaError::TooManyParts { limit: MAX_PART_COUNT });
        }
        flattened.parts.push(schema);
        if let Some(reference) = schema.value.str_at("$ref") {
            let target = self.resolver.resolve_reference(schema, reference);
            match find_predefined_shape(reference) {
                Some(shape) if !target.as_ref().is_ok_and(|it| widens_type(*it, &shape)) => {
                    flattened.predefined_shapes.push(shape.into());
                }
                _ => self
                    .collect_parts(target?, flattened)
                    .map_err(|error| error.with_reference(reference))?,
            }
        }
        for part in schema.iter_items("allOf") {
            self.collect_parts(part, flattened)?;
        }
        Ok(())
    }

    fn compile_uncached(&mut self, schema: Schema<'d>) -> Result<Arc<Shape>, SchemaError> {
        let mut flattened = self.flatten_schema(schema)?;
        let mut shapes = std::mem::take(&mut flattened.predefined_shapes);
        let type_keywords = flattened.parts.iter().filter_map(|part| part.value.get("type"));
        let declared_types = type_keywords.map(parse_types).collect::<Result<Vec<_>, _>>()?;
        match self.compile_container(&flattened, &declared_types)? {
            None => shapes.extend(self.compile_constraints(&flattened, GroupValidation::ByUnion)?),
            Some(container) if container.is_complete => {
                shapes.push(container.shape);
                shapes.extend(self.compile_constraints(&flattened, container.group_validation)?);
            }
            Some(container) => {
                shapes.push(container.shape);
                shapes.extend(self.compile_unions(&flattened)?);
                shapes.push(self.compile_subschema(schema, |_| true)?);
            }
        }
        for &types in declared_types.iter().rev() {
            if !shapes.iter().any(|shape| shape.accepted_types() == types) {
                shapes.insert(0, Shape::Type(types).into());
            }
        }
        // The bindings, calls and depth inside a container are validated even without a schema.
        let container_types = TypeSet::LIST.union(TypeSet::OBJECT);
        let accepts_containers =
            shapes.iter().all(|shape| shape.accepted_types().intersects(container_types));
        if accepts_containers && !shapes.iter().any(|shape| shape.visits_children()) {
            shapes.push(Shape::Any.into());
        }
        Ok(mark_declared_children(schema, Shape::intersect_all(shapes)))
    }

    /// Compiles the object keywords or the list keywords of `flattened`, if it has either.
    fn compile_container(
        &mut self,
        flattened: &FlattenedSchema<'d>,
        declared_types: &[TypeSet],
    ) -> Result<Option<ContainerShape>, SchemaError> {
        let has_object_keywords = flattened.has_any_keyword(&OBJECT_KEYWORDS);
        let has_list_keywords = flattened.has_any_keyword(&LIST_KEYWORDS);
        let is_declared_list = declared_types.contains(&TypeSet::LIST);
        let mut group_validation = GroupValidation::ByUnion;
        let is_complete;
        let shape = if has_object_keywords && !(has_list_keywords && is_declared_list) {
            is_complete = !has_list_keywords && flattened.fits_one_table();
            let object = Shape::Object(self.compile_table(flattened)?);
            if declared_types.contains(&TypeSet::OBJECT) {
                group_validation = GroupValidation::ByTable;
                object
            } else {
                allow_other_types(object, TypeSet::LIST)
            }
        } else if has_list_keywords {
            is_complete = !has_object_keywords && !flattened.has_any_keyword(&TUPLE_KEYWORDS);
            let list = self.compile_list(flattened)?;
            if is_declared_list { list } else { allow_other_types(list, TypeSet::OBJECT) }
        } else {
            return Ok(None);
        };
        Ok(Some(ContainerShape { shape: shape.into(), is_complete, group_validation }))
    }

    /// Compiles the keywords of `flattened` other than `type` and the object and list keywords.
    pub fn compile_constraints(
        &mut self,
        flattened: &FlattenedSchema<'d>,
        group_validation: GroupValidation,
    ) -> Result<Vec<Arc<Shape>>, SchemaError> {
        let mut shapes = Vec::new();
        for &part in &flattened.parts {
            let mut delegated_keywords = Vec::new();
            for member in part.value.members() {
                match member.key {
                    "const" | "enum" => match compile_string_enum(member.key, &member.value) {
                        Some(shape) => shapes.push(shape.into()),
                        None => delegated_keywords.push(member.key),
                    },
                    "anyOf" | "oneOf" => {
                        let is_in_table = group_validation == GroupValidation::ByTable
                            && parse_property_group(part, member.key).is_some();
                        if !is_in_table {
                            shapes.push(self.compile_union(part, member.key)?.into());
                        }
                    }
                    keyword if DELEGATED_KEYWORDS.contains(&keyword) => {
                        delegated_keywords.push(keyword)
                    }
                    _ => {}
                }
            }
            if !delegated_keywords.is_empty() {
                let is_delegated = |keyword: &str| delegated_keywords.contains(&keyword);
                shapes.push(self.compile_subschema(part, is_delegated)?);
            }
        }
        Ok(shapes)
    }

    /// Compiles the unions of `flattened`, a schema that is also delegated whole. They find the
    /// children in their branches, and locate errors more precisely than `jsonschema` does.
    pub fn compile_unions(
        &mut self,
        flattened: &FlattenedSchema<'d>,
    ) -> Result<Vec<Arc<Shape>>, SchemaError> {
        let mut shapes = Vec::new();
        for &part in &flattened.parts {
            for keyword in ["anyOf", "oneOf"] {
                if part.has_keyword(keyword) && parse_property_group(part, keyword).is_none() {
                    shapes.push(self.compile_union(part, keyword)?.into());
                }
            }
        }
        Ok(shapes)
    }

    /// Compiles `keyword` of `schema`, which is `anyOf` or `oneOf`.
    fn compile_union(&mut self, schema: Schema<'d>, keyword: &str) -> Result<Shape, SchemaError> {
        let branches = schema.iter_items(keyword).map(|branch| self.compile_shape(branch));
        Ok(Shape::new_union(branches.collect::<Result<_, _>>()?, parse_cardinality(keyword)))
    }

    fn compile_list(&mut self, flattened: &FlattenedSchema<'d>) -> Result<Shape, SchemaError> {
        let mut item_shapes = Vec::new();
        let mut min_items = 0;
        for part in &flattened.parts {
            // With `prefixItems`, `items` does not apply to every item.
            if let Some(items) = part.get("items")
                && !part.has_keyword("prefixItems")
            {
                item_shapes.push(self.compile_shape(items)?);
            }
            if let Some(count) = part.value.get("minItems").and_then(Value::as_f64) {
                min_items = min_items.max(count as usize);
            }
        }
        Ok(Shape::List { item: Shape::intersect_all(item_shapes), min_items })
    }

    /// Merges the properties that the parts of `flattened` declare into one table.
    pub fn compile_table(
        &mut self,
        flattened: &FlattenedSchema<'d>,
    ) -> Result<PropertyTable, SchemaError> {
        let additional_properties = match flattened.find_additional_properties() {
            Some(_) if flattened.is_conditional() => Some(Shape::Any.into()),
            Some(Schema { value: Value::Bool(false), .. }) => None,
            Some(schema) => Some(self.compile_shape(schema)?),
            None => Some(Shape::Any.into()),
        };
        let mut table = PropertyTable::new(additional_properties);
        for (name, schema) in flattened.iter_properties() {
            let shape = self.compile_shape(schema).map_err(|error| error.with_parent_key(name))?;
            let shape = infer_shape_from_name(self.resolver.protocol, flattened, name, shape);
            let property = table.get_or_insert(name, &shape);
            // Intersecting a shape with itself would collect its child references twice.
            if !Arc::ptr_eq(&property.shape, &shape) {
                property.shape = Shape::intersect_all(vec![property.shape.clone(), shape]);
            }
        }
        for &part in &flattened.parts {
            table.groups.extend(parse_property_group(part, "anyOf"));
            table.groups.extend(parse_property_group(part, "oneOf"));
            for name in part.iter_items("required").filter_map(|name| name.value.as_str()) {
                table.mark_required(name);
            }
        }
        if self.resolver.protocol == Protocol::V0_8 {
            add_v0_8_groups(&mut table);
        }
        Ok(table)
    }

    /// Delegates the keywords of `schema` for which `is_included` returns `true` to `jsonschema`.
    pub fn compile_subschema(
        &mut self,
        schema: Schema<'d>,
        is_included: impl Fn(&str) -> bool,
    ) -> Result<Arc<Shape>, SchemaError> {
        let subschema = Subschema::new(self.resolver, schema, is_included)?;
        let key = subschema.get_schema().to_string();
        let subschema = self.subschemas.entry(key).or_insert_with(|| subschema.into()).clone();
        if self.validator_build == ValidatorBuild::Eager {
            subschema.get_validator().map_err(SchemaError::clone)?;
        }
        Ok(Shape::Subschema(subschema).into())
    }
}

/// Returns `container` or any scalar or `other_container_type`. Without `type`, the keywords of
/// one type do not constrain values of another.
fn allow_other_types(container: Shape, other_container_type: TypeSet) -> Shape {
    let other_types = Shape::Type(SCALAR_TYPES.union(other_container_type));
    Shape::new_union([container.into(), other_types.into()].into(), Cardinality::AtLeastOne)
}

/// Compiles the `value` of `keyword`, which is `const` or `enum`. Returns `None` unless it allows
/// at least one value and only strings.
fn compile_string_enum(keyword: &str, value: &Value<'_>) -> Option<Shape> {
    let options = if keyword == "enum" { value.items() } else { std::slice::from_ref(value) };
    if options.is_empty() {
        return None;
    }
    let names = options.iter().map(|option| option.as_str().map(Box::from));
    names.collect::<Option<_>>().map(Shape::Enum)
}

fn add_v0_8_groups(table: &mut PropertyTable) {
    for group in V0_8_EXCLUSIVE_PROPERTIES {
        let declared_names = group.iter().filter(|name| table.get(name).is_some());
        let names: Box<[Box<str>]> = declared_names.map(|&name| name.into()).collect();
        if names.len() > 1 {
            table.groups.push(PropertyGroup { names, cardinality: Cardinality::ExactlyOne });
        }
    }
}

fn parse_cardinality(keyword: &str) -> Cardinality {
    if keyword == "oneOf" { Cardinality::ExactlyOne } else { Cardinality::AtLeastOne }
}

/// Returns the union under `keyword` as a group, if each branch only requires one property.
fn parse_property_group(schema: Schema<'_>, keyword: &str) -> Option<PropertyGroup> {
    let mut names = Vec::new();
    for branch in schema.iter_items(keyword) {
        let [Value::Str(name)] = branch.value.get("required")?.items() else { return None };
        if branch.value.members().len() != 1 {
            return None;
        }
        names.push(Box::from(*name));
    }
    if names.is_empty() {
        return None;
    }
    Some(PropertyGroup { names: names.into(), cardinality: parse_cardinality(keyword) })
}

/// Parses the `value` of a `type` keyword: one type name, or a non-empty list of them.
fn parse_types(value: &Value<'_>) -> Result<TypeSet, SchemaError> {
    let names = if value.as_str().is_some() { std::slice::from_ref(value) } else { value.items() };
    let types = names.iter().try_fold(TypeSet::NONE, |types, name| {
        Some(types.union(TypeSet::from_keyword(name.as_str()?)?))
    });
    match types {
        Some(types) if types != TypeSet::NONE => Ok(types),
        _ => Err(SchemaError::UnknownType { found: value.to_string() }),
    }
}

/// Returns whether `copy`, a catalog's own definition of the dynamic type `original`, was edited to
/// accept another type of literal.
fn widens_type(copy: Schema<'_>, original: &Shape) -> bool {
    let Shape::Dynamic(literal) = original else { return false };
    let mut known_types = original.accepted_types();
    if known_types.intersects(TypeSet::NUMBER) {
        known_types = known_types.union(TypeSet::INTEGER);
    }
    let branches = copy.iter_items("oneOf").chain(copy.iter_items("anyOf"));
    let mut types = branches.filter_map(|branch| parse_types(branch.value.get("type")?).ok());
    *literal != LiteralType::Any && types.any(|it| it.difference(known_types) != TypeSet::NONE)
}

/// Returns the shape of the common type that `reference` names, if the validator implements that
/// type itself. Most are recognized by name, in whichever document they are defined.
fn find_predefined_shape(reference: &str) -> Option<Shape> {
    let name = parse_type_name(reference)?;
    let (uri, _) = reference.split_once('#')?;
    let is_common_type = uri.ends_with(COMMON_TYPES_FILE_NAME);
    Some(match name {
        "ComponentId" | "Child" => Shape::Child,
        "DataBinding" => Shape::Binding,
        "FunctionCall" => Shape::Call,
        "DynamicString" => Shape::Dynamic(LiteralType::String),
        "DynamicNumber" => Shape::Dynamic(LiteralType::Number),
        "DynamicBoolean" => Shape::Dynamic(LiteralType::Boolean),
        "DynamicStringList" => Shape::Dynamic(LiteralType::StringList),
        "DynamicValue" => Shape::Dynamic(LiteralType::Any),
        "Extensions" if is_common_type => Shape::Extensions,
        "Path" if is_common_type => Shape::Path,
        "Data" if is_common_type => Shape::Data,
        "Deferred" if is_common_type => Shape::Deferred,
        _ => return None,
    })
}
