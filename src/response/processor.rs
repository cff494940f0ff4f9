//! Binds catalogs, a parser and a state for one request, and negotiates the catalogs from a
//! renderer's capabilities.

use super::parser::{Parser, Part, validate_payload};
use super::stream::{ResponseStream, StreamOptions};
use crate::catalog::{Catalog, CatalogError, CatalogOffer, Catalogs, parse_offers};
use crate::diagnostic::{Code, Diagnostic, Error};
use crate::format::Format;
use crate::json::{Document, Value};
use crate::state::RendererState;

/// A parser, and optionally the state that its responses are applied to.
#[derive(Debug)]
pub struct Processor {
    parser: Parser,
    state: Option<RendererState>,
}

impl Processor {
    /// Creates a processor with no state: each response is the first of its conversation.
    pub fn new(parser: Parser) -> Self {
        Processor { parser, state: None }
    }

    /// Binds `state` to this processor.
    ///
    /// # Errors
    ///
    /// Fails if [`accepts`](Self::accepts) fails for `state`.
    pub fn with_state(self, state: RendererState) -> Result<Self, CatalogError> {
        self.accepts(&state)?;
        Ok(Processor { state: Some(state), ..self })
    }

    /// Checks that `state` can be bound to this processor.
    ///
    /// # Errors
    ///
    /// Fails unless `state` has the parser's catalog ids and protocol versions, in the same order.
    pub fn accepts(&self, state: &RendererState) -> Result<(), CatalogError> {
        if self.parser.catalogs().matches(state.catalogs()) {
            return Ok(());
        }
        let join_ids = |catalogs: &Catalogs| catalogs.ids().collect::<Vec<_>>().join(", ");
        let state_ids = join_ids(state.catalogs());
        let parser_ids = join_ids(self.parser.catalogs());
        Err(CatalogError::new(format!(
            "the state's catalogs ({state_ids}) differ in id, order or protocol version from the \
            processor's ({parser_ids})"
        )))
    }

    /// Returns the parser.
    pub fn parser(&self) -> &Parser {
        &self.parser
    }

    /// Returns an empty state that this processor accepts.
    pub fn create_state(&self) -> RendererState {
        RendererState::new(self.parser.catalogs().clone())
    }

    /// Returns the bound state.
    pub fn state(&self) -> Option<&RendererState> {
        self.state.as_ref()
    }

    /// Consumes the processor and returns the bound state.
    pub fn into_state(self) -> Option<RendererState> {
        self.state
    }

    /// Opens a stream into the bound state, or else into a new one. The state moves into the
    /// stream; bind it again with [`with_state`](Self::with_state) when the response has ended.
    pub fn open_stream(&mut self, options: StreamOptions) -> ResponseStream {
        let state = self.state.take().unwrap_or_else(|| self.create_state());
        self.parser.open_stream_with(state, options)
    }

    /// Parses `response` into the bound state, or else into a new one.
    ///
    /// # Errors
    ///
    /// Returns the errors of an invalid response. The bound state is then unchanged.
    pub fn parse_response(&mut self, response: &str) -> Result<Vec<Part>, Error> {
        match &mut self.state {
            Some(state) => self.parser.parse_response_with(state, response),
            None => self.parser.parse_response(response),
        }
    }
}

/// The error of [`Generator::create_processor`].
#[derive(Debug, thiserror::Error)]
pub enum GeneratorError {
    /// The capabilities are malformed, or offer no catalog that the agent can use.
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    /// The capabilities have no entry for the protocol version of any of the agent's catalogs.
    #[error(transparent)]
    Capabilities(Error),
    /// An example is not valid under the negotiated catalogs.
    #[error("example {index} is not valid: {error}")]
    Example {
        /// The zero-based index of the example.
        index: usize,
        /// The errors of the example.
        error: Error,
    },
}

/// The format and catalogs that an agent supports. It creates a [`Processor`] for each renderer.
#[derive(Clone, Debug)]
pub struct Generator {
    format: Format,
    catalogs: Vec<Catalog>,
    examples: Vec<Document>,
    accepts_inline_catalogs: bool,
}

impl Generator {
    /// Creates a generator for `catalogs` that does not accept inline catalogs.
    pub fn new(format: Format, catalogs: impl IntoIterator<Item = Catalog>) -> Self {
        Generator {
            format,
            catalogs: catalogs.into_iter().collect(),
            examples: Vec::new(),
            accepts_inline_catalogs: false,
        }
    }

    /// Adds a list of messages that must be valid under the negotiated catalogs.
    pub fn example(mut self, messages: Document) -> Self {
        self.examples.push(messages);
        self
    }

    /// Sets whether the `inlineCatalogs` in a renderer's capabilities are used.
    pub fn accept_inline_catalogs(self, accepts_inline_catalogs: bool) -> Self {
        Generator { accepts_inline_catalogs, ..self }
    }

    /// Returns a processor for the catalogs that `capabilities` names, in the renderer's order of
    /// preference. If `capabilities` is `None`, the processor has all of the agent's catalogs.
    ///
    /// # Errors
    ///
    /// Fails if no catalog is usable, if `capabilities` is malformed, or if an example is invalid
    /// under the negotiated catalogs.
    pub fn create_processor(
        &self,
        capabilities: Option<&Value<'_>>,
    ) -> Result<Processor, GeneratorError> {
        let catalogs = match capabilities {
            Some(capabilities) => self.negotiate_catalogs(capabilities)?,
            None => Catalogs::new(self.catalogs.clone())?,
        };
        for (index, example) in self.examples.iter().enumerate() {
            validate_payload(&catalogs, example.value())
                .map_err(|error| GeneratorError::Example { index, error })?;
        }
        Ok(Processor::new(Parser::new(self.format, catalogs)))
    }

    /// Returns the catalogs of the latest protocol version for which `capabilities` offers any.
    fn negotiate_catalogs(&self, capabilities: &Value<'_>) -> Result<Catalogs, GeneratorError> {
        let mut offers = parse_offers(capabilities, &self.catalogs)?;
        offers.sort_by_key(|offer| std::cmp::Reverse(offer.protocol));
        for offer in &offers {
            let selected = self.select_catalogs(offer);
            if !selected.is_empty() {
                let available = [&self.catalogs[..], &selected].concat();
                return Ok(Catalogs::with_peers(&selected, &available)?.demand(offer.protocol));
            }
        }
        let has_offer = |catalog: &Catalog| {
            offers.iter().any(|offer| catalog.protocols().contains(&offer.protocol))
        };
        let ids = self.catalogs.iter().map(Catalog::id).collect::<Vec<_>>().join(", ");
        if !self.catalogs.is_empty() && !self.catalogs.iter().any(has_offer) {
            let message =
                format!("the capabilities have no entry for the protocol version of: {ids}");
            let diagnostic = Diagnostic::new(Code::BadVersion, message, None);
            return Err(GeneratorError::Capabilities(diagnostic.into()));
        }
        let message = format!("the renderer supports none of the agent's catalogs: {ids}");
        Err(CatalogError::new(message).into())
    }

    /// Returns the usable catalogs of `offer`, in order and without duplicate ids.
    fn select_catalogs(&self, offer: &CatalogOffer<'_>) -> Vec<Catalog> {
        let mut candidates = Vec::new();
        for id in &offer.ids {
            candidates.extend(self.catalogs.iter().filter(|catalog| catalog.id() == *id));
        }
        if self.accepts_inline_catalogs {
            candidates.extend(&offer.inline_catalogs);
        }
        let mut selected = Vec::<Catalog>::new();
        for catalog in candidates {
            let is_duplicate = selected.iter().any(|other| other.id() == catalog.id());
            if !is_duplicate && catalog.protocols().contains(&offer.protocol) {
                selected.push(catalog.clone());
            }
        }
        selected
    }
}
