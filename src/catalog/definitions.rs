//! A catalog compiled for one protocol version: the definitions of its components and functions.

use super::children::{declare_child_properties, mark_named_children};
use super::compile::{GroupValidation, SchemaCompiler, ValidatorBuild};
use super::document::Catalog;
use super::error::SchemaError;
use super::flattened_schema::FlattenedSchema;
use super::name_map::NameMap;
use super::recursion::RecursiveShapes;
use super::refs::{RefResolver, Schema};
use super::shape::{PropertyTable, Shape};
use super::v1_rules::PREFIXED_KEYS;
use crate::json::{TypeSet, Value, pointer};
use crate::protocol::Protocol;
use std::sync::Arc;

/// The number of levels of nested conditional schemas whose properties are declared.
const MAX_CONDITIONAL_DEPTH: usize = 4;

#[derive(Debug)]
pub(crate) struct ComponentDefinition {
    pub name: Box<str>,
    /// The id of its catalog.
    pub catalog_id: Arc<str>,
    pub table: PropertyTable,
    /// The indices in `table` of the properties that positional arguments fill.
    pub positional_indices: Box<[usize]>,
    /// The indices in `table` of the first property that accepts a list of children, and of the
    /// first that accepts one child.
    pub child_slots: (Option<usize>, Option<usize>),
    /// Whether no property can reference a child.
    pub is_leaf: bool,
    /// Constraints on the whole component that `table` does not express.
    pub constraints: Vec<Arc<Shape>>,
    pub allowed_parents: Option<Box<[Box<str>]>>,
    pub allowed_children: Option<Box<[Box<str>]>>,
}

impl ComponentDefinition {
    #[inline]
    pub fn has_placement_rules(&self) -> bool {
        self.allowed_parents.is_some() || self.allowed_children.is_some()
    }
}

/// The side that calls a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    Renderer,
    Agent,
}

#[derive(Debug)]
pub(crate) struct FunctionDefinition {
    pub arguments: Arc<Shape>,
    /// Whether a call must have `args`.
    pub(super) requires_arguments: bool,
    /// The values that the `returnType` of a v0.9 call may have; `None` for any return type.
    pub(super) return_types: Option<Box<[Box<str>]>>,
    /// The only side that may call it; `None` if both may.
    pub allowed_caller: Option<Caller>,
}

#[derive(Debug)]
pub(crate) struct CompiledCatalog {
    pub id: Arc<str>,
    pub components: NameMap<ComponentDefinition>,
    pub functions: NameMap<FunctionDefinition>,
    /// The shape of `theme`, or in v0.8 of `styles`.
    pub theme: Arc<Shape>,
    pub(super) recursive_shapes: RecursiveShapes,
}

impl CompiledCatalog {
    /// Compiles `catalog`, whose references may name `peers`, for `protocol`.
    pub(super) fn new(
        catalog: &Catalog,
        peers: &[Catalog],
        protocol: Protocol,
    ) -> Result<CompiledCatalog, SchemaError> {
        let root = Schema::from_root(catalog.get_root(protocol));
        let validator_build =
            if catalog.is_built_in() { ValidatorBuild::Lazy } else { ValidatorBuild::Eager };
        let mut compiler = SchemaCompiler::new(RefResolver { protocol, peers }, validator_build);
        let id: Arc<str> = catalog.id().into();
        let components =
            compile_section(&mut compiler, root, COMPONENTS, |compiler, name, schema| {
                compile_component(compiler, &id, name, schema)
            })?;
        let functions = compile_section(&mut compiler, root, FUNCTIONS, |compiler, _, schema| {
            compile_function(compiler, schema)
        })?;
        let theme = compile_theme(&mut compiler, root)?;
        let recursive_shapes = compiler.recursive_shapes;
        Ok(CompiledCatalog { id, components, functions, theme, recursive_shapes })
    }
}

/// The part of a catalog document that defines components or functions.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub key: &'static str,
    /// The entry of `$defs` that is the union of all definitions.
    pub union_name: &'static str,
}

pub(super) const COMPONENTS: Section = Section { key: "components", union_name: "anyComponent" };
pub(super) const FUNCTIONS: Section = Section { key: "functions", union_name: "anyFunction" };

/// Calls `compile_entry` for the first definition of each name in `section`. A section is a map,
/// which may include others by `$ref` and `allOf`, or a list of entries that each have a `name`.
fn compile_section<'d, T>(
    compiler: &mut SchemaCompiler<'d>,
    root: Schema<'d>,
    section: Section,
    mut compile_entry: impl FnMut(&mut SchemaCompiler<'d>, &str, Schema<'d>) -> Result<T, SchemaError>,
) -> Result<NameMap<T>, SchemaError> {
    let mut entries = Vec::new();
    if let Some(map) = root.get(section.key)
        && !matches!(map.value, Value::List(_))
    {
        let maps =
            compiler.flatten_schema(map).map_err(|error| error.with_parent_key(section.key))?;
        for map in maps.parts {
            reject_entry_reference(map, section)?;
            for member in map.value.members() {
                entries.push((member.key, map.with_value(&member.value)));
            }
        }
    }
    for entry in root.iter_items(section.key) {
        entries.push((entry.value.str_at("name").unwrap_or(""), entry));
    }
    let union_entries = collect_union_entries(compiler.resolver, root, section);
    if let Some(listed_names) = find_listed_names(root, section) {
        entries.retain(|(name, _)| listed_names.contains(*name));
    }
    entries.extend(union_entries);

    let mut definitions = NameMap::new();
    for (name, schema) in entries {
        if !matches!(name, "$ref" | "allOf") && definitions.get(name).is_none() {
            let definition = compile_entry(compiler, name, schema.into_entry())
                .map_err(|error| error.with_parent_key(name))?;
            definitions.insert(name, definition);
        }
    }
    Ok(definitions)
}

/// Fails if `map`, a part of `section`, includes a single definition by `$ref`. Its keywords would
/// be read as the names of definitions.
fn reject_entry_reference(map: Schema<'_>, section: Section) -> Result<(), SchemaError> {
    let Some(reference) = map.value.str_at("$ref") else { return Ok(()) };
    match reference.split_once(&format!("#/{}/", section.key)) {
        Some((_, name)) if !name.contains('/') => {
            let error =
                SchemaError::EntryInsteadOfMap { reference: reference.into(), name: name.into() };
            Err(error.with_parent_key(section.key))
        }
        _ => Ok(()),
    }
}

/// Returns the names of the catalog's own entries that the union of `section` lists, as no message
/// can use any other. Returns `None` unless that union is a `oneOf` of references to entries.
fn find_listed_names(root: Schema<'_>, section: Section) -> Option<foldhash::HashSet<String>> {
    let branches = root.find_definition(section.union_name)?.get("oneOf")?;
    let prefix = format!("#/{}/", section.key);
    let mut names = foldhash::HashSet::default();
    for branch in branches.value.items() {
        let (_, name) = branch.str_at("$ref")?.split_once(&prefix)?;
        names.extend(pointer::split_segments(name).map(String::from));
    }
    Some(names)
}

/// Returns the entries that the union of `section` references. The protocol validates messages
/// against that union, so a catalog may import the entries of another there and nowhere else.
/// Unresolved references are skipped, as pruned catalogs contain them.
fn collect_union_entries<'d>(
    resolver: RefResolver<'d>,
    root: Schema<'d>,
    section: Section,
) -> Vec<(&'d str, Schema<'d>)> {
    let union_suffix = format!("#/$defs/{}", section.union_name);
    let section_suffix = format!("#/{}", section.key);
    let mut pending = Vec::from_iter(root.find_definition(section.union_name));
    let mut visited = foldhash::HashSet::default();
    let mut entries = Vec::new();
    while let Some(schema) = pending.pop() {
        if !visited.insert(schema.id()) {
            continue;
        }
        pending.extend(schema.iter_items("oneOf").chain(schema.iter_items("anyOf")));
        let Some(reference) = schema.value.str_at("$ref") else { continue };
        if let Ok(target) = resolver.resolve_reference(schema, reference) {
            match reference.rsplit_once('/') {
                Some((map, name)) if map.ends_with(&section_suffix) => entries.push((name, target)),
                _ => pending.push(target),
            }
        } else if let Some(uri) = reference.strip_suffix(&union_suffix)
            && let Ok(other_root) = resolver.resolve_reference(schema, uri)
        {
            // The built-in catalogs omit their unions, which would list all of their entries.
            entries.extend(other_root.iter_members(section.key));
        }
    }
    entries
}

fn compile_theme<'d>(
    compiler: &mut SchemaCompiler<'d>,
    root: Schema<'d>,
) -> Result<Arc<Shape>, SchemaError> {
    let is_schema =
        |theme: Schema| ["type", "properties", "$ref"].iter().any(|key| theme.has_keyword(key));
    match root.find_definition("theme").or(root.get("theme")) {
        Some(theme) if is_schema(theme) => compiler.compile_shape(theme),
        Some(_) => compile_property_map(compiler, root, "theme", Some(Shape::Data.into())),
        None if root.has_keyword("styles") => compile_property_map(compiler, root, "styles", None),
        None => Ok(Shape::Deferred.into()),
    }
}

/// Compiles an object whose properties are the map of schemas under `key` of `root`.
fn compile_property_map<'d>(
    compiler: &mut SchemaCompiler<'d>,
    root: Schema<'d>,
    key: &str,
    additional_properties: Option<Arc<Shape>>,
) -> Result<Arc<Shape>, SchemaError> {
    let mut table = PropertyTable::new(additional_properties);
    for (name, schema) in root.iter_members(key) {
        let shape = compiler
            .compile_shape(schema)
            .map_err(|error| error.with_parent_key(name).with_parent_key(key))?;
        table.get_or_insert(name, &shape);
    }
    Ok(Shape::Object(table).into())
}

fn compile_component<'d>(
    compiler: &mut SchemaCompiler<'d>,
    catalog_id: &Arc<str>,
    name: &str,
    schema: Schema<'d>,
) -> Result<ComponentDefinition, SchemaError> {
    let protocol = compiler.resolver.protocol;
    let flattened = compiler.flatten_schema(schema)?;
    let mut table = compiler.compile_table(&flattened)?;
    let mut constraints = compiler.compile_constraints(&flattened, GroupValidation::ByTable)?;
    if let Some(additional_properties) = flattened.find_additional_properties() {
        if *additional_properties.value != Value::Bool(false) {
            declare_child_properties(&mut table);
        }
        if flattened.is_conditional() {
            constraints = compiler.compile_unions(&flattened)?;
            constraints.push(compiler.compile_subschema(schema, |_| true)?);
        }
    } else if protocol.is_v1() && flattened.find_keyword("patternProperties").is_none() {
        // The message schema of v1 rejects every property that no branch of a component declares.
        if flattened.is_conditional() {
            declare_conditional_properties(compiler, &flattened, &mut table, 0)?;
        }
        table.additional_properties = None;
    }
    mark_named_children(&mut table);
    if protocol != Protocol::V0_8 {
        add_common_properties(compiler, &mut table)?;
    }

    let positional = find_positional_properties(&flattened, &table);
    let child_slots = (
        find_child_slot(&table, &positional, Shape::accepts_children, "children"),
        find_child_slot(&table, &positional, Shape::accepts_child, "child"),
    );
    let has_nested_child =
        table.properties.iter().any(|property| has_child_member(&property.shape));
    Ok(ComponentDefinition {
        name: name.into(),
        catalog_id: catalog_id.clone(),
        table,
        positional_indices: positional,
        child_slots,
        is_leaf: child_slots == (None, None) && !has_nested_child,
        constraints,
        allowed_parents: flattened.find_keyword("allowedParents").map(collect_names),
        allowed_children: flattened.find_keyword("allowedChildren").map(collect_names),
    })
}

/// Returns the strings in `list`.
fn collect_names(list: Schema<'_>) -> Box<[Box<str>]> {
    list.value.items().iter().filter_map(Value::as_str).map(Box::from).collect()
}

/// Returns the indices in `table` of the properties that are declared next to `component`,
/// followed by those of the catalog's own mixins.
fn find_positional_properties(
    flattened: &FlattenedSchema<'_>,
    table: &PropertyTable,
) -> Box<[usize]> {
    let mut own_parts: Vec<_> =
        flattened.parts.iter().filter(|part| !part.is_common_type).collect();
    own_parts
        .sort_by_key(|part| part.iter_members("properties").all(|(name, _)| name != "component"));
    let mut indices = Vec::new();
    for (name, _) in own_parts.iter().flat_map(|part| part.iter_members("properties")) {
        let is_common = matches!(name, "id" | "component" | "checks") || name.starts_with('@');
        if !is_common
            && let Some(index) = table.find_index(name)
            && !indices.contains(&index)
        {
            indices.push(index);
        }
    }
    indices.into()
}

/// Returns the first of `indices` whose shape satisfies `predicate`, or else the one whose
/// property is named `fallback_name`.
fn find_child_slot(
    table: &PropertyTable,
    indices: &[usize],
    predicate: fn(&Shape) -> bool,
    fallback_name: &str,
) -> Option<usize> {
    let by_shape = indices.iter().find(|&&index| predicate(&table.properties[index].shape));
    by_shape
        .or_else(|| indices.iter().find(|&&index| *table.names[index] == *fallback_name))
        .copied()
}

/// Returns whether `shape` is an object, or a list of objects, with a property that references
/// children.
fn has_child_member(shape: &Shape) -> bool {
    let tables =
        [shape.property_table(), shape.item_shape().property_table()].into_iter().flatten();
    let mut properties = tables.flat_map(|table| &table.properties);
    properties.any(|property| property.shape.accepts_child() || property.shape.accepts_children())
}

/// Adds to `table`, without constraints, each property that a branch of `flattened` declares.
fn declare_conditional_properties<'d>(
    compiler: &SchemaCompiler<'d>,
    flattened: &FlattenedSchema<'d>,
    table: &mut PropertyTable,
    depth: usize,
) -> Result<(), SchemaError> {
    if depth == MAX_CONDITIONAL_DEPTH {
        return Ok(());
    }
    for part in &flattened.parts {
        let unions = part.iter_items("anyOf").chain(part.iter_items("oneOf"));
        let conditions = ["if", "then", "else"].into_iter().filter_map(|keyword| part.get(keyword));
        let dependents = part.iter_members("dependentSchemas").map(|(_, schema)| schema);
        for branch in unions.chain(conditions).chain(dependents) {
            let branch = compiler.flatten_schema(branch)?;
            for (name, _) in branch.iter_properties() {
                table.get_or_insert(name, &Shape::Any.into());
            }
            declare_conditional_properties(compiler, &branch, table, depth + 1)?;
        }
    }
    Ok(())
}

/// Adds the properties that the protocol defines for every component.
fn add_common_properties(
    compiler: &mut SchemaCompiler<'_>,
    table: &mut PropertyTable,
) -> Result<(), SchemaError> {
    let protocol = compiler.resolver.protocol;
    if protocol.is_v1()
        && let Some(common) = compiler.resolver.find_common_type("ComponentCommon")
    {
        for (name, schema) in common.iter_members("properties") {
            table.get_or_insert(name, &compiler.compile_shape(schema)?);
        }
    }
    // The validator handles these two before it knows the table.
    table.mark_deferred("id");
    table.mark_deferred("component");
    if protocol == Protocol::V1_0 {
        for prefixed_key in PREFIXED_KEYS {
            let key = &prefixed_key[1..];
            if table.get(key).is_none()
                && let Some(prefixed) = table.get(prefixed_key).cloned()
            {
                let property = table.get_or_insert(key, &prefixed.shape);
                property.is_unprefixed_alias = true;
            }
        }
    }
    Ok(())
}

fn compile_function<'d>(
    compiler: &mut SchemaCompiler<'d>,
    schema: Schema<'d>,
) -> Result<FunctionDefinition, SchemaError> {
    let flattened = compiler.flatten_schema(schema)?;
    let arguments = match flattened.find_property("args").or(flattened.find_keyword("parameters")) {
        Some(arguments) => compiler.compile_shape(arguments)?,
        None => Shape::intersect_all(vec![Shape::Type(TypeSet::OBJECT).into(), Shape::Any.into()]),
    };
    let mut required_names = flattened.parts.iter().flat_map(|part| part.iter_items("required"));
    let return_type =
        flattened.find_property("returnType").and_then(|schema| schema.value.str_at("const"));
    let allowed_caller = match flattened.find_keyword("allowedCallers").map(|schema| schema.value) {
        None | Some(Value::Str("rendererOnly")) => Some(Caller::Renderer),
        Some(Value::Str("agentOnly")) => Some(Caller::Agent),
        Some(Value::Str("rendererOrAgent")) => None,
        Some(other) => return Err(SchemaError::UnknownCaller { found: other.to_string() }),
    };
    Ok(FunctionDefinition {
        arguments,
        requires_arguments: required_names.any(|name| name.value.as_str() == Some("args")),
        return_types: return_type.map(|name| [name.into()].into()),
        allowed_caller,
    })
}
