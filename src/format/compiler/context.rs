//! The inputs and the diagnostic output of a compilation. A compiler cannot modify a surface.

use crate::catalog::Catalogs;
use crate::diagnostic::{Anchor, DiagnosticKind, DiagnosticList, FormatDiagnostic};
use crate::protocol::Protocol;
use crate::state::{Budget, SurfaceLookup, SurfaceStore};
use bumpalo::Bump;

pub(crate) struct CompileContext<'s, 'a> {
    pub arena: &'a Bump,
    pub catalogs: &'a Catalogs,
    /// The protocol version of the compiled messages. The compact formats do not specify one.
    pub protocol: Protocol,
    /// Whether neither the conversation nor the catalogs require `protocol`, so that the id of a
    /// catalog may change it.
    pub is_protocol_assumed: bool,
    pub default_surface_id: &'a str,
    pub surfaces: SurfaceLookup<'s, 'a>,
    /// Limits the list padding in the initial data model of a surface.
    pub data_budget: &'s mut Budget,
    diagnostics: &'s mut DiagnosticList<'a>,
}

impl<'s, 'a> CompileContext<'s, 'a> {
    /// Creates a context that allocates in the arena of `store` and reports to its diagnostics.
    #[inline]
    pub fn new(store: &'s mut SurfaceStore<'a>) -> Self {
        let arena = store.arena();
        let catalogs = store.catalogs();
        let protocol = store.protocol().unwrap_or_else(|| catalogs.default_protocol());
        let is_protocol_assumed = store.protocol().is_none() && catalogs.demanded().is_none();
        let default_surface_id = store.default_surface_id;
        let (surfaces, diagnostics, data_budget) = store.borrow_parts();
        CompileContext {
            arena,
            catalogs,
            protocol,
            is_protocol_assumed,
            default_surface_id,
            surfaces,
            data_budget,
            diagnostics,
        }
    }

    /// Returns this context with a shorter-lived `arena` and its own `diagnostics`, so that the
    /// compilation leaves neither allocations nor diagnostics in the store.
    pub fn with_scratch<'t>(
        self,
        arena: &'t Bump,
        diagnostics: &'s mut DiagnosticList<'t>,
    ) -> CompileContext<'s, 't>
    where
        'a: 't,
    {
        let CompileContext {
            catalogs,
            protocol,
            is_protocol_assumed,
            default_surface_id,
            surfaces,
            data_budget,
            ..
        } = self;
        CompileContext {
            arena,
            catalogs,
            protocol,
            is_protocol_assumed,
            default_surface_id,
            surfaces,
            data_budget,
            diagnostics,
        }
    }

    /// Returns false for v0.8, for which no compact format is defined.
    pub fn supports_compact_formats(&self) -> bool {
        self.protocol != Protocol::V0_8
    }

    /// Adds `diagnostic` at the byte `offset` of the response.
    #[cold]
    pub fn add_diagnostic(&mut self, diagnostic: FormatDiagnostic<'a>, offset: usize) {
        self.diagnostics.add(DiagnosticKind::Format(diagnostic), Anchor::Offset(offset));
    }

    #[inline]
    pub fn error_count(&self) -> usize {
        self.diagnostics.error_count()
    }

    #[inline]
    pub fn has_warnings(&self) -> bool {
        !self.diagnostics.warnings.is_empty()
    }

    /// Returns true if further errors are only counted, so that suggestions for them are unused.
    pub fn is_error_limit_reached(&self) -> bool {
        self.diagnostics.is_full()
    }
}
