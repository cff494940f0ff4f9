//! The entry points: the public [`Resolver`], whose results are owned, and the arena-based
//! functions that the rest of the crate calls.

use super::budget::OutputBudget;
use super::eval::{BindingScope, Call, Environment, Evaluator};
use super::functions::list_function_names;
use super::locale::{Locale, LocaleError};
use super::outline;
use super::pointer_access::{detect_protocol, join_path};
use super::scope::Scope;
use super::tree::{FailedCheck, SurfaceResolution, build_tree, visit_nodes};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::lint_diagnostic::LintDiagnostic;
use crate::json::{Document, Value};
use crate::protocol::Protocol;
use crate::state::{RendererState, Surface, SurfaceStore};
use bumpalo::Bump;
use std::fmt;
use std::sync::{Arc, LazyLock};

static DEFAULT_RESOLVER: LazyLock<Resolver> = LazyLock::new(Resolver::new);

/// Resolves values and surfaces. Cloning it is cheap, and threads can share it.
///
/// ```
/// use a2ui_batch::Document;
/// use a2ui_batch::resolve::{Resolver, Scope};
///
/// let model: Document = r#"{"items": [{"price": 1234.5}]}"#.parse()?;
/// let value: Document =
///     r#"{"call": "formatCurrency", "args": {"value": {"path": "price"}, "currency": "USD"}}"#.parse()?;
/// let resolved = Resolver::new().resolve_dynamic(value.value(), model.value(), &Scope::at("/items/0"));
/// assert_eq!(resolved.value.unwrap().to_string(), r#""$1,234.50""#);
/// # Ok::<(), a2ui_batch::JsonError>(())
/// ```
#[derive(Clone)]
pub struct Resolver {
    environment: Environment,
}

/// The result of resolving a value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resolved {
    /// `None` for a path that has no data, and for a call that is unknown or fails.
    pub value: Option<Document>,
    /// A warning for each evaluation failure. An unknown function is reported only once.
    pub warnings: Vec<Diagnostic>,
}

/// The result of resolving a surface.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ResolvedSurface {
    /// The surface's id.
    pub id: String,
    /// Its data model.
    pub data: Document,
    /// Its root as `{"id", "component", "props", "children"}`, or `null` if it has none.
    pub tree: Document,
    /// The `VALIDATION_FAILED` message that a renderer would send for each check rule that fails.
    pub failed_checks: Vec<Document>,
    /// The lints: what is valid but renders incorrectly.
    pub warnings: Vec<Diagnostic>,
}

impl ResolvedSurface {
    /// Returns the tree as indented lines, safe to print to a terminal.
    pub fn outline(&self) -> String {
        let mut text = String::new();
        outline::write_surface(&mut text, &self.id, self.tree.value(), 0);
        text
    }
}

impl Resolver {
    /// Returns a resolver with the built-in functions and the locale `en-US`.
    pub fn new() -> Resolver {
        static ENGLISH: LazyLock<Arc<Locale>> =
            LazyLock::new(|| Locale::new("en-US").expect("the data for en-US is built in").into());
        let environment = Environment { locale: ENGLISH.clone(), custom_functions: Arc::default() };
        Resolver { environment }
    }

    /// Sets the locale of numbers, currency, dates and plurals to a BCP 47 `tag` such as `de-CH`.
    ///
    /// # Errors
    ///
    /// Returns an error if `tag` is malformed or CLDR has no data for its language.
    pub fn with_locale(mut self, tag: &str) -> Result<Resolver, LocaleError> {
        self.environment.locale = Locale::new(tag)?.into();
        Ok(self)
    }

    /// Adds a function, or replaces the one of that name. `function` receives its arguments
    /// unresolved, and returns a value, `None`, or an error message.
    ///
    /// ```
    /// use a2ui_batch::resolve::{Resolver, Scope};
    /// use a2ui_batch::{Document, Value};
    ///
    /// let resolver = Resolver::new().with_function("shout", |arguments, call| {
    ///     let value = call.resolve(arguments.get("value").ok_or("it needs a value")?);
    ///     let text = value.as_ref().and_then(|value| value.value().as_str()).unwrap_or_default();
    ///     Ok(Some(Document::from(&Value::Str(&text.to_uppercase()))))
    /// });
    /// let value: Document = r#"{"call": "formatString", "args": {"value": "${shout(value: /name)}!"}}"#.parse()?;
    /// let model: Document = r#"{"name": "Ada"}"#.parse()?;
    /// let resolved = resolver.resolve_dynamic(value.value(), model.value(), &Scope::default());
    /// assert_eq!(resolved.value.unwrap().to_string(), r#""ADA!""#);
    /// # Ok::<(), a2ui_batch::JsonError>(())
    /// ```
    pub fn with_function(
        mut self,
        name: impl Into<String>,
        function: impl Fn(&Value<'_>, &mut Call<'_, '_>) -> Result<Option<Document>, String>
        + Send
        + Sync
        + 'static,
    ) -> Resolver {
        Arc::make_mut(&mut self.environment.custom_functions)
            .insert(name.into(), Arc::new(function));
        self
    }

    /// Returns the locale's BCP 47 tag.
    pub fn locale(&self) -> &str {
        &self.environment.locale.tag
    }

    /// Returns the name of every function: the built-in ones, then those that were added.
    pub fn function_names(&self) -> impl Iterator<Item = &str> + Clone {
        list_function_names(&self.environment)
    }

    /// Resolves a call or else a binding against `model`, and a list item by item. Any other
    /// value is a literal, though from 1.0 on an object may hold bindings and calls too.
    pub fn resolve_dynamic(&self, value: &Value<'_>, model: &Value<'_>, scope: &Scope) -> Resolved {
        let arena = Bump::new();
        let protocol = scope.protocol.unwrap_or_else(|| detect_protocol(value));
        let evaluator =
            Evaluator::new(&self.environment, &arena, protocol, *model, OutputBudget::INITIAL);
        resolve_in_scope(evaluator, value, scope)
    }

    /// Resolves `value` as if `surface` contained it: against its data model, and with only the
    /// functions of its catalogs. Returns `None` if there is no such surface.
    pub fn resolve_on(
        &self,
        state: &RendererState,
        surface: &str,
        value: &Value<'_>,
        scope: &Scope,
    ) -> Option<Resolved> {
        let arena = Bump::new();
        let state = state.store();
        let surface = state.find_surface(surface)?;
        let data = surface.data.to_value(&arena);
        let mut evaluator = Evaluator::new(
            &self.environment,
            &arena,
            state.protocol()?,
            data,
            OutputBudget::INITIAL,
        );
        evaluator.catalogs = Some(state.catalogs());
        evaluator.default_catalog = surface.header.default_catalog;
        evaluator.is_unvalidated = true;
        Some(resolve_in_scope(evaluator, value, scope))
    }

    /// Resolves every surface of `state`, oldest first.
    ///
    /// ```
    /// use a2ui_batch::{Catalogs, Document, RendererState, resolve::Resolver};
    ///
    /// let message: Document = r#"{"version": "1.0", "createSurface": {"surfaceId": "s",
    ///     "catalogId": "https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json",
    ///     "components": [{"id": "root", "component": "Text", "text": {"@path": "/name"}}],
    ///     "dataModel": {"name": "Ada"}}}"#.parse()?;
    /// let mut state = RendererState::new(Catalogs::basic());
    /// state.apply(message.value())?;
    /// assert_eq!(Resolver::new().surfaces(&state)[0].outline(), "surface s\n  Text #root \"Ada\"\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn surfaces(&self, state: &RendererState) -> Vec<ResolvedSurface> {
        let state = state.store();
        let version = state.protocol().map_or("", Protocol::name);
        let mut budget = OutputBudget::INITIAL;
        let mut surfaces = Vec::new();
        for surface in state.surfaces() {
            let arena = Bump::new();
            let id = surface.id();
            let resolution = resolve_surface(self, &arena, state, surface, &mut budget);
            let failed_checks = resolution
                .failed_checks
                .iter()
                .map(|check| build_validation_error(&arena, version, id, check));
            surfaces.push(ResolvedSurface {
                id: id.into(),
                data: Document::from(&resolution.data),
                tree: Document::from(&resolution.tree),
                failed_checks: failed_checks.collect(),
                warnings: resolution.lints.iter().map(|lint| lint.to_diagnostic(id)).collect(),
            });
        }
        surfaces
    }
}

impl Default for Resolver {
    fn default() -> Self {
        Resolver::new()
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Resolver")
            .field("locale", &self.locale())
            .field("added", &self.environment.custom_functions.keys())
            .finish()
    }
}

fn resolve_in_scope<'s>(
    mut evaluator: Evaluator<'s>,
    value: &Value<'s>,
    scope: &'s Scope,
) -> Resolved {
    evaluator.budget.grow_for_input(value);
    let base_path = &scope.base_path;
    let item = evaluator.find_descendant(evaluator.data, base_path);
    evaluator.scope = BindingScope { base_path, item, index: scope.index, list: Value::Null };
    let result = evaluator.eval_output(value);
    let mut lints = evaluator.lints;
    lints.dedup();
    if evaluator.budget.is_exhausted() {
        lints.push(LintDiagnostic::BudgetExhausted);
    }
    Resolved {
        value: result.as_ref().map(Document::from),
        warnings: lints.into_iter().map(LintDiagnostic::to_diagnostic).collect(),
    }
}

/// Returns the `VALIDATION_FAILED` message that a renderer sends for `check`.
fn build_validation_error(
    arena: &Bump,
    version: &str,
    surface_id: &str,
    check: &FailedCheck<'_>,
) -> Document {
    let path = join_path(check.path.base_path, check.path.path);
    let error_fields = [
        ("code", Value::Str("VALIDATION_FAILED")),
        ("surfaceId", Value::Str(surface_id)),
        ("path", Value::Str(&path)),
        ("message", check.message),
    ];
    let fields =
        [("version", Value::Str(version)), ("error", Value::from_pairs(arena, error_fields))];
    Document::from(&Value::from_pairs(arena, fields))
}

/// Resolves `surface` of `state` into `arena`. All surfaces of a conversation share `budget`.
pub(crate) fn resolve_surface<'a: 's, 's>(
    resolver: &'s Resolver,
    arena: &'s Bump,
    state: &SurfaceStore<'a>,
    surface: &Surface<'a>,
    budget: &mut OutputBudget,
) -> SurfaceResolution<'a, 's> {
    build_tree(&resolver.environment, arena, state, surface, surface.header.root_id, budget)
}

/// Resolves `surface` as a rejected turn left it. If it has no root, its first component without a
/// parent stands in.
pub(crate) fn resolve_rejected_surface<'a: 's, 's>(
    resolver: &'s Resolver,
    arena: &'s Bump,
    state: &SurfaceStore<'a>,
    surface: &Surface<'a>,
    budget: &mut OutputBudget,
) -> SurfaceResolution<'a, 's> {
    let mut root_id = surface.header.root_id;
    if surface.graph.find_entry(root_id).is_none() {
        root_id = surface.find_parentless_id().unwrap_or(root_id);
    }
    build_tree(&resolver.environment, arena, state, surface, root_id, budget)
}

/// Resolves `surface` as [`resolve_surface`] does with the default resolver, and calls `visit` with
/// each node and its properties, parents first.
pub(crate) fn visit_resolved_nodes<'a: 's, 's>(
    arena: &'s Bump,
    state: &SurfaceStore<'a>,
    surface: &Surface<'a>,
    budget: &mut OutputBudget,
    mut visit: impl FnMut(&Value<'s>, &Value<'s>),
) {
    visit_nodes(
        &resolve_surface(&DEFAULT_RESOLVER, arena, state, surface, budget).tree,
        &mut visit,
    );
}

/// Adds the lints of every surface of `state` to its diagnostics, as warnings.
pub(crate) fn add_lint_warnings(state: &mut SurfaceStore<'_>) {
    // The trees are discarded, so they are not allocated in the state's arena.
    let mut scratch_arena = Bump::with_capacity(16 << 10);
    let mut budget = OutputBudget::INITIAL;
    let mut warnings = Vec::new();
    for surface in state.surfaces() {
        scratch_arena.reset();
        let resolution =
            resolve_surface(&DEFAULT_RESOLVER, &scratch_arena, state, surface, &mut budget);
        for lint in &resolution.lints {
            if !lint.diagnostic.is_resolver_limitation() {
                warnings.push(lint.to_warning(state.arena()));
            }
        }
    }
    for (value, kind) in warnings {
        state.diagnostics_mut().add_at_value(value, kind);
    }
}
