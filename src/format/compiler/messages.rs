//! Builds the messages of a surface from its components and data assignments, and the messages
//! that delete a surface or call a renderer function.

use super::Compiler;
use super::ast::{Arg, Call, Expr, PropertyPath, Span};
use super::catalog_lookup::CatalogLookup;
use super::source_map::{ContainerStart, SpannedValue};
use crate::catalog::shape::Shape;
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::FormatDiagnostic;
use crate::json::{ArenaVec, Value};
use crate::protocol::Protocol;
use crate::state::build_data_model;

/// An assignment to a path of the data model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DataAssignment<'a> {
    path: &'a str,
    path_span: Span,
    /// `None` deletes the value at `path`, in v0.9.
    value: Option<SpannedValue<'a>>,
}

/// The attributes of a surface that a block declares before its contents.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfaceDeclaration<'a> {
    pub id: &'a str,
    pub span: Span,
    pub catalog_id: Option<(&'a str, Span)>,
    /// Additional members of `createSurface`.
    pub options: &'a [Arg<'a>],
}

impl<'a> SurfaceDeclaration<'a> {
    pub fn new(id: &'a str, span: Span) -> Self {
        SurfaceDeclaration { id, span, catalog_id: None, options: &[] }
    }
}

impl<'a> Compiler<'_, 'a> {
    /// Returns the declaration of the surface of a block that names none.
    pub fn declare_default_surface(&self, span: Span) -> SurfaceDeclaration<'a> {
        SurfaceDeclaration::new(self.context.default_surface_id, span)
    }

    /// Makes `surface` the open surface, and selects its default catalog. The catalog of the first
    /// message of a conversation also selects the protocol version.
    pub fn open_surface(&mut self, surface: SurfaceDeclaration<'a>) {
        let catalogs = self.context.catalogs;
        if self.context.is_protocol_assumed
            && self.messages.is_empty()
            && surface.catalog_id.is_some_and(|(id, _)| catalogs.implies_v0_9(id))
        {
            self.context.protocol = Protocol::V0_9;
        }
        let protocol = self.context.protocol;
        self.surface = surface;
        self.lookup = CatalogLookup::new(catalogs, protocol);
        if let Some((id, span)) = surface.catalog_id {
            self.lookup.default_catalog = catalogs.find_catalog(protocol, id);
            if self.lookup.default_catalog.is_none() {
                self.report_unknown_catalog(id, span);
                self.surface.catalog_id = None;
            }
        } else if !protocol.is_v1()
            && let Some(existing) = self.context.surfaces.get(surface.id)
            && let DefaultCatalog::Known(catalog) = existing.header.default_catalog
        {
            self.lookup.default_catalog = Some(catalog);
        }
    }

    #[cold]
    fn report_unknown_catalog(&mut self, id: &'a str, span: Span) {
        let catalogs = self.context.catalogs;
        let block_protocol = self.context.protocol;
        let error = match catalogs.find_user_catalog_protocol(id) {
            Some(catalog_protocol) => {
                FormatDiagnostic::CatalogOfOtherProtocol { id, catalog_protocol, block_protocol }
            }
            None => {
                let ids = catalogs.iter_compiled(block_protocol).map(|catalog| &*catalog.id);
                let loaded_ids = ArenaVec::from_iter_in(ids, self.arena()).into_bump_slice();
                FormatDiagnostic::UnknownSurfaceCatalog { id, loaded_ids }
            }
        };
        self.report_error(error, span);
    }

    /// Adds an assignment of `value` to `path` in the data model, unless `value` has an error.
    pub fn add_data_assignment(
        &mut self,
        path: &'a str,
        path_span: Span,
        value: Option<&Expr<'a>>,
    ) {
        let failures_before = self.failure_count();
        let value = value.map(|expr| (self.lower_data(expr), expr.span));
        if self.rules.requires_object_data_model
            && let Some((value, span)) = value
            && path.bytes().all(|byte| byte == b'/')
            && !matches!(value, Value::Object(_) | Value::Null)
        {
            self.report_error(FormatDiagnostic::DataModelNotObject, span);
        }
        if self.failure_count() == failures_before {
            self.data_assignments.push(DataAssignment { path, path_span, value });
        }
    }

    fn lower_data(&mut self, expr: &Expr<'a>) -> Value<'a> {
        self.lower_value(expr, &Shape::Any, &PropertyPath::new("data"))
    }

    /// Emits the contents of the open surface as messages that create it.
    pub fn emit_creation(&mut self) {
        let surface = self.surface;
        let is_v1 = self.context.protocol.is_v1();
        let body = self.start_surface_body();
        let catalog =
            if is_v1 { self.lookup.default_catalog } else { self.lookup.get_default_or_first() };
        let default_id = catalog.map(|catalog| (&*catalog.id, surface.span));
        if let Some((id, span)) = surface.catalog_id.or(default_id) {
            self.builder.add_member("catalogId", Value::Str(id), span);
        }
        for option in surface.options.iter().filter(|option| !option.value.is_absent()) {
            let (key, value) = match option.key.unwrap_or_default() {
                "extensions" => ("metadata", self.lower_extensions(&option.value)),
                key => (key, self.lower_data(&option.value)),
            };
            self.builder.add_keyed(key, option.key_span, value, option.value.span);
        }
        let data_model = self.take_data_model();
        if !is_v1 {
            self.emit_message("createSurface", body, surface.span);
            if let Some((_, path_span)) = data_model {
                self.data_assignments.push(DataAssignment {
                    path: "/",
                    path_span,
                    value: data_model,
                });
            }
            self.emit_updates();
            return;
        }
        if let Some((components, span)) = self.take_components() {
            self.builder.add_member("components", components, span);
        }
        if let Some((data, span)) = data_model {
            self.builder.add_member("dataModel", data, span);
        } else if self.rules.emits_empty_data_model {
            self.builder.add_member("dataModel", Value::Object(&[]), surface.span);
        }
        self.emit_message("createSurface", body, surface.span);
    }

    /// Emits the contents of the open surface as messages that update it.
    pub fn emit_updates(&mut self) {
        if let Some((components, span)) = self.take_components() {
            let body = self.start_surface_body();
            self.builder.add_member("components", components, span);
            self.emit_message("updateComponents", body, span);
        }
        for index in 0..self.data_assignments.len() {
            let DataAssignment { path, path_span, value } = self.data_assignments[index];
            let body = self.start_surface_body();
            if !path.is_empty() {
                self.builder.add_member("path", Value::Str(path), path_span);
            }
            if let Some((value, span)) = value {
                self.builder.add_member("value", value, span);
            }
            self.emit_message("updateDataModel", body, path_span);
        }
        self.data_assignments.clear();
    }

    pub fn emit_deletion(&mut self, surface_id: &Expr<'a>) {
        if let Some(id) = self.expect_surface_id(surface_id) {
            let body = self.builder.start_container();
            self.builder.add_member("surfaceId", Value::Str(id), surface_id.span);
            self.emit_message("deleteSurface", body, surface_id.span);
        }
    }

    /// Emits `callRendererFunction`. The argument `functionCallId`, if any, is the request id.
    pub fn emit_renderer_call(&mut self, call: &Call<'a>) {
        let Call { name, name_span: span, .. } = *call;
        if name.starts_with('@') {
            self.report_error(FormatDiagnostic::StandaloneSystemFunction { name }, span);
            return;
        }
        if !self.context.protocol.is_v1() {
            self.report_error(FormatDiagnostic::RendererCallBeforeV1 { name }, span);
            return;
        }
        let arena = self.arena();
        let failures_before = self.failure_count();
        self.renderer_call_count += 1;
        let default_id = bumpalo::format!(in arena, "call_{}", self.renderer_call_count);
        let default_id = Expr::from_string(default_id.into_bump_str(), span);
        let id = call.get("functionCallId").unwrap_or(&default_id);
        let args = call.args.iter().filter(|arg| arg.key != Some("functionCallId")).copied();
        let call = Call { args: ArenaVec::from_iter_in(args, arena).into_bump_slice(), ..*call };
        let body = self.builder.start_container();
        let id_value = self.lower_data(id);
        self.builder.add_member("functionCallId", id_value, id.span);
        let function = self.lower_standalone_call(&call);
        self.builder.add_member("callFunction", function, span);
        self.emit_message("callRendererFunction", body, span);
        if self.failure_count() > failures_before {
            self.messages.pop();
        }
    }

    fn start_surface_body(&mut self) -> ContainerStart {
        let body = self.builder.start_container();
        self.builder.add_member("surfaceId", Value::Str(self.surface.id), self.surface.span);
        body
    }

    /// Finishes the open object `body`, and emits it as a message of the kind `name`.
    fn emit_message(&mut self, name: &'static str, body: ContainerStart, span: Span) {
        let body = self.builder.finish_object(body);
        if self.builder.string_bytes > self.max_string_bytes {
            self.charge_expansion(usize::MAX, span);
            return;
        }
        let message = self.builder.start_container();
        self.builder.add_member("version", Value::Str(self.context.protocol.name()), span);
        self.builder.add_member(name, body, span);
        self.messages.push((self.builder.finish_object(message), span));
    }

    /// Removes the components, and returns the list of those that have no error.
    fn take_components(&mut self) -> Option<SpannedValue<'a>> {
        let is_valid = |(component, _): &SpannedValue<'_>| component.is_object();
        if !self.components.iter().all(is_valid) {
            self.components.retain(is_valid);
        }
        let span = self.components.first()?.1;
        Some((self.builder.take_list(&mut self.components), span))
    }

    /// Removes the data assignments, and returns the data model that they build.
    fn take_data_model(&mut self) -> Option<SpannedValue<'a>> {
        let span = self.data_assignments.first()?.path_span;
        let writes = self.data_assignments.iter();
        let writes = writes.map(|write| (write.path, write.value.unwrap_or_default().0));
        let data = match build_data_model(self.context.arena, self.context.data_budget, writes) {
            Ok(data) => Some((data, span)),
            Err((index, cause)) => {
                let DataAssignment { path, path_span, .. } = self.data_assignments[index];
                self.report_error(FormatDiagnostic::UnwritablePath { path, cause }, path_span);
                None
            }
        };
        self.data_assignments.clear();
        data
    }

    /// Removes and returns the emitted messages.
    pub fn take_messages(&mut self) -> &'a [Value<'a>] {
        self.builder.take_list(&mut self.messages).items()
    }
}
