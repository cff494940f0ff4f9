//! Converts messages to the content of a block, and verifies the round trip.
//!
//! The text of a compact format is compiled again and compared with the messages, so a writer
//! does not have to detect every case that its format cannot express. [`decompile_messages`] does
//! both. A caller that reads its output back anyway uses [`write_messages`] and
//! [`compare_messages`].

use super::decompiler::compare::find_difference;
use super::decompiler::groups::{MessageGroup, group_messages};
use super::decompiler::lift::{AstLifter, CheckSyntax, SectionContext};
pub(crate) use super::decompiler::portability::UnportableForm;
use super::{BlockRange, CompactFormat, Format, atom, compact, elemental, express};
use crate::catalog::validate::{DefaultCatalog, is_identifier};
use crate::diagnostic::{DecompileError, Diagnostic};
use crate::json::memory_limit::{charge_serialization, with_scratch_arena};
use crate::json::{Value, create_arena_map, write};
use crate::protocol::message::MessageKind;
use crate::protocol::{MAX_DEPTH, Protocol};
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// Which sections name the catalog of their surface. The id also tells a reader the version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CatalogNaming {
    /// Those for which a compiler that knows the version would infer another catalog.
    IfAmbiguous,
    /// Also each that creates a surface.
    OnCreation,
    /// Each that has components.
    Always,
}

fn build_diagnostic(format: CompactFormat, error: DecompileError<'_>) -> Box<Diagnostic> {
    Box::new(error.to_diagnostic(Format::from(format).name()))
}

/// Appends the content of a block for `messages` to `out`. `store` provides the catalogs,
/// including those of the surfaces that `messages` only update.
///
/// # Errors
///
/// Returns a diagnostic if `format` cannot express `messages`. `out` may then end in partial text.
pub(crate) fn decompile_messages(
    format: Format,
    store: &SurfaceStore<'_>,
    messages: &[Value<'_>],
    catalog_naming: CatalogNaming,
    out: &mut String,
) -> Result<(), Box<Diagnostic>> {
    let Some(format) = format.to_compact() else {
        charge_serialization(store.arena(), &Value::List(messages), 2);
        write::write_indented(out, &Value::List(messages));
        return Ok(());
    };
    let start = out.len();
    write_messages(format, store, messages, catalog_naming, out)?;
    with_scratch_arena(store.arena(), |arena| {
        let mut scratch_store = SurfaceStore::new(arena, store.catalogs());
        scratch_store.set_protocol(find_protocol(messages).unwrap_or(Protocol::V1_0));
        let range = BlockRange { content: start..out.len(), end: Some(out.len()) };
        let block = compact::compile_block(format, &mut scratch_store, out, range);
        let compiled = block.map_or(&[][..], |block| block.messages);
        compare_groups(&mut scratch_store, messages, compiled)
            .map_err(|error| build_diagnostic(format, error))
    })
}

/// Like [`decompile_messages`], but does not verify the text. Returns the first form in it that
/// the official SDK does not read.
pub(crate) fn write_messages(
    format: CompactFormat,
    store: &SurfaceStore<'_>,
    messages: &[Value<'_>],
    catalog_naming: CatalogNaming,
    out: &mut String,
) -> Result<Option<UnportableForm>, Box<Diagnostic>> {
    with_scratch_arena(store.arena(), |arena| {
        write_groups(format, arena, store, messages, catalog_naming, out)
            .map_err(|error| build_diagnostic(format, error))
    })
}

/// Compares `original` with what its text in `format` has been `compiled` to, in any version.
///
/// # Errors
///
/// Returns the first part of `original` that is missing or different.
pub(crate) fn compare_messages(
    format: CompactFormat,
    store: &SurfaceStore<'_>,
    original: &[Value<'_>],
    compiled: &[Value<'_>],
) -> Result<(), Box<Diagnostic>> {
    with_scratch_arena(store.arena(), |arena| {
        compare_groups(&mut SurfaceStore::new(arena, store.catalogs()), original, compiled)
            .map_err(|error| build_diagnostic(format, error))
    })
}

fn find_protocol(messages: &[Value<'_>]) -> Result<Protocol, DecompileError<'static>> {
    let first_message = messages.first().ok_or(DecompileError::NoMessages)?;
    Protocol::from_message(first_message).ok_or(DecompileError::UnsupportedVersion)
}

/// Fails if the groups differ, or if `scratch_store` has an error.
fn compare_groups<'a>(
    scratch_store: &mut SurfaceStore<'a>,
    original: &'a [Value<'a>],
    compiled: &'a [Value<'a>],
) -> Result<(), DecompileError<'a>> {
    let protocol = find_protocol(original)?;
    let groups = group_messages(scratch_store, protocol, original)?;
    let compiled_protocol = find_protocol(compiled).unwrap_or(protocol);
    let compiled_groups = group_messages(scratch_store, compiled_protocol, compiled)?;
    for (index, group) in groups.iter().enumerate() {
        if let Some(error) = find_difference(group, compiled_groups.get(index)) {
            return Err(error);
        }
    }
    if compiled_groups.len() != groups.len() || scratch_store.diagnostics().error_count() > 0 {
        return Err(DecompileError::ChangedMessageList);
    }
    Ok(())
}

/// Appends a section for each group of `messages`, without the last line break.
fn write_groups<'a, 's: 'a>(
    format: CompactFormat,
    arena: &'a Bump,
    store: &SurfaceStore<'s>,
    messages: &'a [Value<'a>],
    catalog_naming: CatalogNaming,
    out: &mut String,
) -> Result<Option<UnportableForm>, DecompileError<'a>> {
    let protocol = find_protocol(messages)?;
    if !messages.iter().all(|message| message.nests_within(MAX_DEPTH + 1)) {
        return Err(DecompileError::TooDeep);
    }
    let groups =
        group_messages(&mut SurfaceStore::new(arena, store.catalogs()), protocol, messages)?;
    let check_syntax = match format {
        CompactFormat::Express => CheckSyntax::Positional,
        CompactFormat::Elemental | CompactFormat::Atom => CheckSyntax::Named,
    };
    let mut created_catalog_ids = create_arena_map(arena);
    let mut call_count = 0;
    let mut previous_group: Option<&MessageGroup<'a>> = None;
    let mut unportable_form = None;
    for group in &groups {
        if protocol.is_v1() {
            validate_component_ids(group)?;
        }
        match group.kind {
            MessageKind::Call => call_count += 1,
            MessageKind::Create => {
                created_catalog_ids.insert(group.surface_id, group.body.str_at("catalogId"));
            }
            _ => {}
        }
        let catalog_id = match created_catalog_ids.get(group.surface_id) {
            Some(&catalog_id) => catalog_id,
            None => find_catalog_id(store, group.surface_id),
        };
        let names_catalog = match catalog_naming {
            CatalogNaming::IfAmbiguous => false,
            CatalogNaming::OnCreation => group.kind == MessageKind::Create,
            CatalogNaming::Always => true,
        };
        let follows_data_update = previous_group.is_some_and(|previous| {
            previous.kind == MessageKind::Data && previous.surface_id == group.surface_id
        });
        let context = SectionContext { catalog_id, names_catalog, call_count, follows_data_update };
        let lifter = AstLifter::new(arena, store.catalogs(), protocol, check_syntax);
        let mut section = lifter.lift_section(group, context)?;
        match format {
            CompactFormat::Express => express::write::write_section(out, &section),
            CompactFormat::Elemental => elemental::write::write_section(out, &mut section),
            CompactFormat::Atom => atom::write::write_section(out, &mut section),
        }
        let mut mixins = section.components.iter().flat_map(|component| component.mixins);
        if format != CompactFormat::Atom && mixins.any(|it| it.key == Some("accessibility")) {
            section.unportable_form = Some(UnportableForm::Accessibility);
        }
        unportable_form = unportable_form.or(section.unportable_form);
        previous_group = Some(group);
    }
    out.pop();
    Ok(unportable_form)
}

/// Returns an error for the smallest component id that is not an identifier, so that the result
/// does not depend on the order of the hash map.
fn validate_component_ids<'a>(group: &MessageGroup<'a>) -> Result<(), DecompileError<'a>> {
    let ids = group.component_indices.keys().map(|id| id.0);
    match ids.filter(|id| !is_identifier(id)).min() {
        Some(id) => Err(DecompileError::IdNotIdentifier { id }),
        None => Ok(()),
    }
}

/// Returns the id of the default catalog of an existing surface.
fn find_catalog_id<'s>(store: &SurfaceStore<'s>, surface_id: &str) -> Option<&'s str> {
    match store.find_surface(surface_id)?.header.default_catalog {
        DefaultCatalog::Known(catalog) => Some(&*catalog.id),
        _ => None,
    }
}
