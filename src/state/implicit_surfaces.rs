//! Supports the validation of messages without their history: a surface that they update but do
//! not create is assumed to exist.

use super::store::SurfaceStore;
use super::surface::{DEFAULT_ROOT_ID, SurfaceHeader, SurfaceStatus};
use crate::catalog::CompiledCatalog;
use crate::catalog::validate::DefaultCatalog;
use crate::json::{ArenaVec, Value, create_arena_map};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind};

/// What a list of messages does to one surface.
struct SurfaceUsage<'a> {
    id: &'a Value<'a>,
    protocol: Protocol,
    is_created: bool,
    components: ArenaVec<'a, &'a Value<'a>>,
}

impl<'a> SurfaceStore<'a> {
    /// Adds an implicit surface for each surface that `messages` update and never create.
    pub fn add_implicit_surfaces(&mut self, messages: impl Iterator<Item = &'a Value<'a>>) {
        for usage in &self.collect_surface_usages(messages) {
            if usage.is_created {
                continue;
            }
            let given_catalog = self.resolve_assumed_catalog(usage.protocol, usage.id);
            let default_catalog = given_catalog.unwrap_or_else(|| {
                self.select_catalog(usage.protocol, usage.components.iter().copied()).into()
            });
            self.add_surface(SurfaceHeader {
                id: usage.id,
                default_catalog,
                root_id: DEFAULT_ROOT_ID,
                status: SurfaceStatus::Implicit,
            });
        }
    }

    /// Returns the usage of each surface that `messages` create or use, in order of appearance.
    fn collect_surface_usages(
        &self,
        messages: impl Iterator<Item = &'a Value<'a>>,
    ) -> ArenaVec<'a, SurfaceUsage<'a>> {
        let mut indices_by_id = create_arena_map(self.arena);
        let mut usages = ArenaVec::new_in(self.arena);
        for value in messages {
            let Some(message) = Message::from_value(value) else { continue };
            let Some(id @ Value::Str(name)) = message.body.get("surfaceId") else { continue };
            if message.kind == MessageKind::Delete {
                continue;
            }
            let index = *indices_by_id.entry(*name).or_insert(usages.len());
            if index == usages.len() {
                usages.push(SurfaceUsage {
                    id,
                    protocol: self.infer_protocol(value),
                    is_created: false,
                    components: ArenaVec::new_in(self.arena),
                });
            }
            let usage = &mut usages[index];
            usage.is_created |= message.kind == MessageKind::Create;
            usage.components.extend(message.components());
        }
        usages
    }

    /// Returns the first catalog with the fewest unknown component types in `components`, and among
    /// those the fewest errors.
    pub(super) fn select_catalog(
        &mut self,
        protocol: Protocol,
        components: impl Iterator<Item = &'a Value<'a>> + Clone,
    ) -> Option<&'a CompiledCatalog> {
        let mut catalogs = self.catalogs.iter_compiled(protocol);
        if catalogs.clone().nth(1).is_none() {
            return catalogs.next();
        }
        catalogs.min_by_key(|catalog| {
            let initial_error_count = self.diagnostics.error_count();
            let mut validator = self.create_validator(protocol, DefaultCatalog::Known(catalog));
            let mut unknown_type_count = 0_usize;
            for component in components.clone() {
                if validator.validate_component(component).definition.is_none() {
                    unknown_type_count += 1;
                }
            }
            let error_count = self.diagnostics.error_count() - initial_error_count;
            self.diagnostics.truncate_errors(initial_error_count);
            (unknown_type_count, error_count)
        })
    }
}
