//! [`ResponseGenerator`]: builds a surface, writes it in a format, and validates the result.

use super::builder::{Detail, SurfaceBuilder};
use super::constraints::Target;
use super::inject::{INJECTED_CODES, inject_into_messages, inject_into_text};
use super::plan::{CatalogPlan, Feasibility, UnsatisfiableComponent};
use super::vocabulary::choose_item;
use crate::batch::Checker;
use crate::catalog::{Catalogs, CompiledCatalog};
use crate::diagnostic::{Code, Interface, OptionHelp, OptionId, location, quote_text};
use crate::format::Format;
use crate::format::decompile::{CatalogNaming, decompile_messages};
use crate::input::{Record, Turn};
use crate::json::Value;
use crate::protocol::Protocol;
use crate::state::SurfaceStore;
use bumpalo::Bump;
use fastrand::Rng;

const MAX_SURFACE_ATTEMPTS: u64 = 16;
const MAX_INJECTION_ATTEMPTS: usize = 32;

/// What a [`ResponseGenerator`] writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GenerateOptions {
    /// The format of the blocks. The default is Direct JSON.
    pub format: Format,
    /// Another seed gives other responses.
    pub seed: u64,
    /// The probability, from 0 to 1, that a response gets an error.
    pub invalid_rate: f64,
}

impl Default for GenerateOptions {
    fn default() -> Self {
        GenerateOptions { format: Format::Json, seed: 0, invalid_rate: 0.0 }
    }
}

/// Why no response can be generated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GenerateError {
    /// `invalid_rate` is not a probability.
    #[error("invalid_rate is {0}, and must be from 0 to 1")]
    InvalidRate(f64),
    /// No given catalog has a component.
    #[error("the catalog has no components")]
    NoComponents,
    /// The catalog with this id does not support the required version.
    #[error("the catalog {} is not for {}", quote_text(.0), .1)]
    UnsupportedProtocol(String, Protocol),
    /// A compact format was requested for v0.8.
    #[error("{0} cannot express v0.8; use the format json, or a later version")]
    UnsupportedFormat(Format),
    /// Every component is unsatisfiable. This is the first.
    #[error("no component can be satisfied; {}: {}", quote_text(&.0.name), .0.reason)]
    Unsatisfiable(UnsatisfiableComponent),
}

/// One response, with its label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeneratedResponse {
    /// A sentence, and one block in tags.
    pub text: String,
    /// The code of its only error; `None` if it is valid.
    pub expected_code: Option<Code>,
}

/// A component that responses take turns to include.
struct FeaturedComponent {
    index: usize,
    /// A seed that is known to give a valid minimal surface.
    fallback_seed: u64,
}

/// Generates responses for one catalog. Threads can share it.
pub struct ResponseGenerator {
    /// Its catalogs require the version of the responses.
    checker: Checker,
    catalog_index: usize,
    protocol: Protocol,
    options: GenerateOptions,
    plan: CatalogPlan,
    featured_components: Vec<FeaturedComponent>,
}

impl ResponseGenerator {
    /// Creates a generator for the first of `catalogs` that has components, in the version that
    /// they [demand](Catalogs::demand). Without one it is the newest that the catalog supports,
    /// except that Direct JSON for a catalog that implies no version is v0.9.
    ///
    /// # Errors
    ///
    /// Fails if the catalog, the version and the format allow no valid response.
    pub fn new(catalogs: Catalogs, options: GenerateOptions) -> Result<Self, GenerateError> {
        if !(0.0..=1.0).contains(&options.invalid_rate) {
            return Err(GenerateError::InvalidRate(options.invalid_rate));
        }
        let (protocol, catalog_index) = select_catalog(&catalogs, options.format)?;
        if protocol == Protocol::V0_8 && options.format != Format::Json {
            return Err(GenerateError::UnsupportedFormat(options.format));
        }
        let mut generator = ResponseGenerator {
            checker: Checker::new(catalogs.demand(protocol)),
            catalog_index,
            protocol,
            options,
            plan: CatalogPlan::default(),
            featured_components: Vec::new(),
        };
        generator.plan_components();
        if generator.featured_components.is_empty() {
            return Err(GenerateError::Unsatisfiable(generator.plan.unsatisfiable.remove(0)));
        }
        Ok(generator)
    }

    /// Returns the version of the responses.
    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// Returns the components that no response includes, each with the reason.
    pub fn unsatisfiable_components(&self) -> &[UnsatisfiableComponent] {
        &self.plan.unsatisfiable
    }

    /// Returns a note on each unsatisfiable component, and on an option that reading the responses
    /// needs, named as in `interface`.
    pub fn list_notes(&self, interface: Interface) -> Vec<String> {
        let mut notes = Vec::new();
        for component in self.unsatisfiable_components() {
            notes.push(format!(
                "cannot satisfy {}: {}",
                quote_text(&component.name),
                component.reason
            ));
        }
        let format = self.options.format;
        if format != Format::Json && self.protocol == Protocol::V1_0Candidate {
            let text = format!("{format} names no version; read the rows with ");
            notes.push(
                OptionHelp::new(text, OptionId::Protocol(self.protocol)).format_for(interface),
            );
        }
        notes
    }

    /// Returns the response at `index` of the sequence that the seed defines.
    pub fn generate_response(&self, index: u64) -> GeneratedResponse {
        self.generate_in(&Bump::new(), index)
    }

    pub(super) fn get_seed(&self) -> u64 {
        self.options.seed
    }

    pub(super) fn generate_in(&self, arena: &Bump, index: u64) -> GeneratedResponse {
        let sequence_seed = Rng::with_seed(self.options.seed).u64(..);
        let mut rng = Rng::with_seed(sequence_seed ^ index).fork();
        let count = self.featured_components.len() as u64;
        let featured =
            &self.featured_components[((sequence_seed % count + index % count) % count) as usize];
        let surface = (0..MAX_SURFACE_ATTEMPTS)
            .find_map(|_| self.try_surface(arena, featured.index, rng.u64(..), Detail::Full).ok())
            .or_else(|| {
                self.try_surface(arena, featured.index, featured.fallback_seed, Detail::Minimal)
                    .ok()
            })
            .expect("fallback_seed gave a valid surface when the generator was created");
        if rng.f64() < self.options.invalid_rate {
            return self.inject_error(arena, &mut rng, surface);
        }
        GeneratedResponse { text: surface.text, expected_code: None }
    }

    fn get_target(&self) -> Target<'_> {
        let catalogs = &self.checker.catalogs;
        let catalog = catalogs.iter_compiled(self.protocol).nth(self.catalog_index);
        Target {
            catalogs,
            catalog: catalog.expect("catalog_index is in range"),
            protocol: self.protocol,
        }
    }

    /// Sets the plan, without the components for which no valid response is found.
    fn plan_components(&mut self) {
        let probe_component = |index| {
            SurfaceBuilder::new(&Bump::new(), self.get_target(), Rng::with_seed(0), Detail::Minimal)
                .probe_component(index)
        };
        let component_count = self.get_target().catalog.components.names.len();
        let mut feasibilities: Vec<_> = (0..component_count).map(probe_component).collect();
        // Excluding a component may remove the only parent or child of another.
        loop {
            self.plan = CatalogPlan::new(self.get_target().catalog, &feasibilities);
            self.featured_components.clear();
            let mut failures = Vec::new();
            for (index, component) in self.plan.components.iter().enumerate() {
                let Some(route) = &component.route else { continue };
                match self.find_fallback_seed(index) {
                    Ok(fallback_seed) => {
                        self.featured_components.push(FeaturedComponent { index, fallback_seed })
                    }
                    Err(reason) => failures.push((route.len(), index, reason)),
                }
            }
            // A deeper component may have failed only because of one on its route.
            let Some(min_depth) = failures.iter().map(|(depth, ..)| *depth).min() else { return };
            for (_, index, reason) in failures.into_iter().filter(|(depth, ..)| *depth == min_depth)
            {
                feasibilities[index] = Feasibility::Unsatisfiable(reason);
            }
        }
    }

    fn find_fallback_seed(&self, component: usize) -> Result<u64, String> {
        let try_seed =
            |seed| self.try_surface(&Bump::new(), component, seed, Detail::Minimal).map(|_| seed);
        (1..MAX_SURFACE_ATTEMPTS)
            .fold(try_seed(0), |result, seed| result.or_else(|_| try_seed(seed)))
    }

    /// Returns a valid surface that includes `component`, or why this attempt gave none.
    fn try_surface<'a>(
        &'a self,
        arena: &'a Bump,
        component: usize,
        seed: u64,
        detail: Detail,
    ) -> Result<Surface<'a>, String> {
        let mut builder =
            SurfaceBuilder::new(arena, self.get_target(), Rng::with_seed(seed), detail);
        let messages = builder.build_surface(&self.plan, component)?;
        let mut store = SurfaceStore::new(arena, &self.checker.catalogs);
        for message in messages {
            store.apply_message(message);
        }
        store.validate_topology();
        if let Some(&error) = store.diagnostics().errors.first() {
            return Err(location::build_diagnostics(&[error], [messages].into_iter())
                .remove(0)
                .message);
        }
        let introduction = builder.topic.introduction;
        let text = self.write_response(arena, introduction, messages)?;
        Ok(Surface { introduction, messages, text })
    }

    fn write_response(
        &self,
        arena: &Bump,
        introduction: &str,
        messages: &[Value<'_>],
    ) -> Result<String, String> {
        let tag = self.options.format.tag().name();
        let mut text = String::with_capacity(8 << 10);
        text.extend([introduction, "\n<", tag, ">\n"]);
        let store = SurfaceStore::new(arena, &self.checker.catalogs);
        // A compact block is read as 1.0 unless its catalog id says otherwise.
        let catalog_naming = match self.protocol() {
            Protocol::V0_9 => CatalogNaming::OnCreation,
            _ => CatalogNaming::IfAmbiguous,
        };
        decompile_messages(self.options.format, &store, messages, catalog_naming, &mut text)
            .map_err(|error| error.message)?;
        text.extend(["\n</", tag, ">"]);
        Ok(text)
    }

    fn inject_error(&self, arena: &Bump, rng: &mut Rng, surface: Surface<'_>) -> GeneratedResponse {
        let content_start = surface.text.find(">\n").unwrap_or(0);
        let mut code = Code::Truncated;
        for attempt in 0..MAX_INJECTION_ATTEMPTS {
            // A kind gets several positions, or those that always apply would dominate.
            if attempt % 4 == 0 {
                code = choose_item(rng, &INJECTED_CODES);
            }
            let Some(messages) =
                inject_into_messages(arena, rng, self.get_target().catalog, surface.messages, code)
            else {
                continue;
            };
            let Ok(mut text) = self.write_response(arena, surface.introduction, messages) else {
                continue;
            };
            inject_into_text(rng, &mut text, content_start, code);
            let verdict = self.checker.check_record(arena, &Record::new(&[Turn::Text(&text)]));
            if matches!(&verdict.errors[..], [error] if error.code == code) {
                return GeneratedResponse { text, expected_code: Some(code) };
            }
        }
        let mut text = surface.text;
        text.truncate(text.rfind("\n</").unwrap_or(content_start));
        GeneratedResponse { text, expected_code: Some(Code::Truncated) }
    }
}

/// A valid surface, as messages and as a response.
struct Surface<'a> {
    introduction: &'static str,
    messages: &'a [Value<'a>],
    text: String,
}

/// Returns the version to write, and the index of the catalog among those that support it.
fn select_catalog(catalogs: &Catalogs, format: Format) -> Result<(Protocol, usize), GenerateError> {
    let has_components = |catalog: &CompiledCatalog| !catalog.components.names.is_empty();
    let find_index = |protocol, id: &str| {
        catalogs.iter_compiled(protocol).position(|it| *it.id == *id && has_components(it))
    };
    let mut user_catalogs = catalogs.iter_user_catalogs().peekable();
    if user_catalogs.peek().is_none() {
        let protocol = catalogs.default_protocol();
        let id = protocol.basic_catalog_id();
        let index = find_index(protocol, id)
            .ok_or(GenerateError::UnsupportedProtocol(id.into(), protocol))?;
        return Ok((protocol, index));
    }
    let catalog = user_catalogs
        .find(|it| find_index(it.protocols()[0], it.id()).is_some())
        .ok_or(GenerateError::NoComponents)?;
    let protocol = match (catalogs.demanded(), catalog.protocols()) {
        (Some(protocol), _) => protocol,
        // A 1.0 catalog states its version. A compact format is read as the newest by default.
        (None, all) if all == Protocol::ALL && format == Format::Json => Protocol::V0_9,
        (None, supported) => supported[supported.len() - 1],
    };
    let index = find_index(protocol, catalog.id())
        .ok_or_else(|| GenerateError::UnsupportedProtocol(catalog.id().into(), protocol))?;
    Ok((protocol, index))
}
