//! The stateless [`Parser`], and the validation of messages that have no history.

use super::block_finder::TurnFacts;
use super::blocks::{ParseOptions, TagMode, TaggedBlock, extract_text};
use super::diagnostic_spans::build_located_diagnostics;
use crate::catalog::Catalogs;
use crate::diagnostic::{Error, location};
use crate::format::decompile::{CatalogNaming, decompile_messages};
use crate::format::tags;
use crate::format::unopened::find_unopened_block;
use crate::format::{Block, Format};
use crate::json::memory_limit::{
    DEFAULT_MAX_RECORD_MEMORY, Failure, charge_serialization, run_with_memory_limit,
};
use crate::json::{Document, Value};
use crate::protocol::message::as_message_list;
use crate::state::{DEFAULT_SURFACE_ID, RendererState, SurfaceStore};
use bumpalo::Bump;
use std::sync::Arc;

/// A part of a response that has not been compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawPart<'t> {
    /// Text outside the blocks.
    Text(&'t str),
    /// The text between an open tag and its close tag.
    Block {
        /// The content, without tags or fence.
        content: &'t str,
        /// False if the response ends before the close tag.
        is_final: bool,
    },
}

/// A part of a validated response.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Part {
    /// Text outside the blocks.
    Text(String),
    /// A list of messages.
    Messages(Document),
    /// The errors of a block that a stream rejected before it continued.
    Error(Error),
}

/// Parses and writes responses in one format. It has no state, and threads can share it.
///
/// ```
/// use a2ui_batch::{Catalogs, Code, Format, Parser, Part};
///
/// let parser = Parser::new(Format::Json, Catalogs::basic());
/// let parts = parser.parse_response(
///     r#"Done. <a2ui-json>[{"version": "1.0", "deleteSurface": {"surfaceId": "s"}}]</a2ui-json>"#,
/// )?;
/// assert_eq!(parts[0], Part::Text("Done.".into()));
///
/// let error = parser.parse_response("<a2ui-json>[{").unwrap_err();
/// assert_eq!(error.diagnostics()[0].code, Code::Truncated);
/// # Ok::<(), a2ui_batch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Parser {
    format: Format,
    detects_format: bool,
    /// `None` for the usual default.
    default_surface_id: Option<Arc<str>>,
    catalogs: Catalogs,
    tag_mode: TagMode,
    pub(super) max_record_memory: usize,
}

impl Parser {
    /// Creates a parser for responses whose blocks are enclosed in tags.
    pub fn new(format: Format, catalogs: Catalogs) -> Self {
        Parser {
            format,
            detects_format: false,
            default_surface_id: None,
            catalogs,
            tag_mode: TagMode::Tagged,
            max_record_memory: DEFAULT_MAX_RECORD_MEMORY,
        }
    }

    /// Sets whether blocks have tags. If `wrapped` is false, a whole response is parsed as one
    /// block.
    pub fn wrapped(self, wrapped: bool) -> Self {
        let tag_mode = if wrapped { TagMode::Tagged } else { TagMode::Untagged };
        Parser { tag_mode, ..self }
    }

    /// Makes the parser read every format, which it detects for each block. Its own
    /// [`format`](Self::format) is then only the one that [`decompile`](Self::decompile) writes.
    pub fn with_format_detection(self) -> Self {
        Parser { detects_format: true, ..self }
    }

    /// Returns true if [`with_format_detection`](Self::with_format_detection) has been called.
    pub fn detects_format(&self) -> bool {
        self.detects_format
    }

    /// Sets the id of the surface of a compact block that names none, `main` by default.
    pub fn with_default_surface_id(self, surface_id: &str) -> Self {
        Parser { default_surface_id: Some(surface_id.into()), ..self }
    }

    /// Returns the id that [`with_default_surface_id`](Self::with_default_surface_id) sets.
    pub fn default_surface_id(&self) -> &str {
        self.default_surface_id.as_deref().unwrap_or(DEFAULT_SURFACE_ID)
    }

    /// Passes the options that the compilers read to `store`, which another parser may have used.
    pub(super) fn configure_store(&self, store: &mut SurfaceStore<'_>) {
        store.default_surface_id = match &self.default_surface_id {
            Some(surface_id) => store.arena().alloc_str(surface_id),
            None => DEFAULT_SURFACE_ID,
        };
    }

    /// Returns the format in which the parser reads `content`, which is one block.
    pub fn select_format(&self, content: &str) -> Format {
        if !self.detects_format {
            return self.format;
        }
        Format::detect_from_start(content).unwrap_or(self.format)
    }

    /// Sets how many bytes of memory one call or one stream may take, 1 GiB by default. One that
    /// needs more fails with [`Code::Limit`](crate::Code::Limit).
    pub fn with_max_record_memory(self, max_record_memory: usize) -> Self {
        Parser { max_record_memory, ..self }
    }

    /// Returns the limit that [`with_max_record_memory`](Self::with_max_record_memory) sets.
    pub fn max_record_memory(&self) -> usize {
        self.max_record_memory
    }

    /// Returns how many bytes parsing may take. The other half of the limit is for the copies of the
    /// messages that the caller gets.
    pub(super) fn compute_parsing_limit(&self) -> usize {
        self.max_record_memory / 2
    }

    fn build_memory_error(&self) -> Error {
        Failure::OutOfMemory.to_diagnostic(self.max_record_memory).into()
    }

    /// Runs `work` on an empty store in `arena`, within the memory limit.
    fn run_on_empty_store<T>(
        &self,
        arena: &Bump,
        work: impl FnOnce(&mut SurfaceStore<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let run_work = || work(&mut SurfaceStore::new(arena, &self.catalogs));
        run_with_memory_limit(arena, self.compute_parsing_limit(), run_work)
            .unwrap_or_else(|| Err(self.build_memory_error()))
    }

    /// Returns the format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns the catalogs.
    pub fn catalogs(&self) -> &Catalogs {
        &self.catalogs
    }

    pub(super) fn parse_options(&self) -> ParseOptions {
        ParseOptions {
            format: (!self.detects_format).then_some(self.format),
            tag_mode: self.tag_mode,
            assumes_surfaces: false,
            facts: TurnFacts::default(),
        }
    }

    /// As `parse_options`, for a complete `response`, whose format is known if it is one block.
    pub(super) fn select_options(&self, response: &str) -> ParseOptions {
        let mut options = self.parse_options();
        if self.tag_mode == TagMode::Untagged {
            options.format = Some(self.select_format(response));
        }
        options
    }

    /// Returns true if `response` opens a block. If `complete` is true, it must also close it.
    pub fn has_format_content(&self, response: &str, complete: bool) -> bool {
        self.unwrap(response)
            .iter()
            .any(|part| matches!(part, RawPart::Block { is_final, .. } if *is_final || !complete))
    }

    /// Splits `response` into text and blocks. Text is trimmed, and omitted if it is then empty.
    /// Code before a close tag is a block even if its open tag is missing.
    pub fn unwrap<'t>(&self, response: &'t str) -> Vec<RawPart<'t>> {
        let options = self.parse_options();
        let mut parts = Vec::new();
        let mut offset = 0;
        loop {
            let next_tag =
                tags::find_open_tag(options.accepted_tags(), response, offset).into_whole();
            let gap_end = next_tag.as_ref().map_or(response.len(), |(_, tag)| tag.start);
            let gap_tag = options.select_unopened_tag(response, offset..gap_end);
            while let Some(block) = find_unopened_block(gap_tag, response, offset..gap_end) {
                parts.push(RawPart::Text(extract_text(response, offset..block.content.start)));
                parts.push(RawPart::Block {
                    content: response[block.content].trim(),
                    is_final: true,
                });
                offset = block.end;
            }
            let Some((tag, open_tag)) = next_tag else { break };
            let detect_format = || Format::detect_from_content(tag, &response[open_tag.end..]);
            let format = options.format.unwrap_or_else(detect_format);
            let range = format.find_block_range(response, open_tag.end);
            parts.push(RawPart::Text(extract_text(response, offset..open_tag.start)));
            parts.push(RawPart::Block {
                content: tags::strip_fence(&response[range.content]),
                is_final: range.end.is_some(),
            });
            offset = range.end.unwrap_or(response.len());
        }
        parts.push(RawPart::Text(extract_text(response, offset..response.len())));
        parts.retain(|part| *part != RawPart::Text(""));
        parts
    }

    /// Joins `parts` into a response, with tags around each block and a line break between parts.
    pub fn wrap(&self, parts: &[RawPart<'_>]) -> String {
        let format_part = |part: &RawPart| match part {
            RawPart::Text(text) => (*text).to_owned(),
            RawPart::Block { content, .. } => {
                let tag = self.select_format(content).tag().name();
                format!("<{tag}>\n{content}\n</{tag}>")
            }
        };
        parts.iter().map(format_part).collect::<Vec<_>>().join("\n")
    }

    /// Compiles the `content` of one block to a list of messages, without validating them.
    ///
    /// # Errors
    ///
    /// Fails if `content` does not parse or compile in the parser's format.
    pub fn compile(&self, content: &str) -> Result<Document, Error> {
        self.compile_with(content, |state, format| {
            format.parse_untagged(state, content, 0..content.len())
        })
    }

    /// As [`compile`](Self::compile), for the `content` of a block that has no close tag.
    ///
    /// # Errors
    ///
    /// Fails with [`Code::Truncated`](crate::Code::Truncated) in every format but Express, whose
    /// complete statements are compiled.
    pub fn compile_truncated(&self, content: &str) -> Result<Document, Error> {
        self.compile_with(content, |state, format| {
            let options = ParseOptions {
                format: Some(format),
                tag_mode: TagMode::Tagged,
                ..self.parse_options()
            };
            options.parse_tagged(state, content, format.tag(), 0)
        })
    }

    fn compile_with(
        &self,
        content: &str,
        parse_block: impl for<'a> FnOnce(&mut SurfaceStore<'a>, Format) -> Block<'a>,
    ) -> Result<Document, Error> {
        self.run_on_empty_store(&Bump::new(), |state| {
            self.configure_store(state);
            let blocks = [(0..0, parse_block(state, self.select_format(content)))];
            Error::fail_if_any(build_located_diagnostics(
                state.arena(),
                &state.diagnostics().errors,
                content,
                &blocks,
            ))?;
            Ok(copy_messages(state.arena(), &blocks[0].1))
        })
    }

    /// Converts a message, or a list of them, to the content of a block.
    ///
    /// # Errors
    ///
    /// Fails if the format cannot express `messages`. The content is returned only if it compiles
    /// back to the same surfaces.
    pub fn decompile(&self, messages: &Value<'_>) -> Result<String, Error> {
        self.run_on_empty_store(&Bump::new(), |state| {
            let mut content = String::new();
            decompile_messages(
                self.format,
                state,
                as_message_list(messages),
                CatalogNaming::IfAmbiguous,
                &mut content,
            )
            .map_err(|diagnostic| *diagnostic)?;
            Ok(content)
        })
    }

    /// Compiles and validates `response` as the first of a conversation.
    ///
    /// # Errors
    ///
    /// Returns every error of an invalid response.
    pub fn parse_response(&self, response: &str) -> Result<Vec<Part>, Error> {
        let arena = Bump::with_capacity(response.len().min(1 << 20) * 8);
        self.run_on_empty_store(&arena, |state| self.parse_into(state, response))
    }

    /// Compiles `response`, applies it to `state` and validates the trees that it changed. It uses
    /// the catalogs of `state`.
    ///
    /// # Errors
    ///
    /// Returns every error of an invalid response. `state` is then unchanged.
    pub fn parse_response_with(
        &self,
        state: &mut RendererState,
        response: &str,
    ) -> Result<Vec<Part>, Error> {
        state
            .run_with_memory_limit(self.compute_parsing_limit(), |state| {
                self.parse_into(state, response)
            })
            .unwrap_or_else(|| Err(self.build_memory_error()))
    }

    fn parse_into(&self, state: &mut SurfaceStore<'_>, response: &str) -> Result<Vec<Part>, Error> {
        self.configure_store(state);
        let blocks = self.select_options(response).apply_response(state, response);
        if state.diagnostics().error_count() > 0 {
            Error::fail_if_any(build_located_diagnostics(
                state.arena(),
                &state.diagnostics().errors,
                response,
                blocks,
            ))?;
        }
        Ok(build_parts(state.arena(), response, blocks, response.len()))
    }
}

fn copy_messages(arena: &Bump, block: &Block<'_>) -> Document {
    let messages = Value::List(block.messages);
    // A compact format can reference one string many times, and each gets its own copy.
    if block.format != Format::Json {
        charge_serialization(arena, &messages, 0);
    }
    Document::from(&messages)
}

/// Returns the parts of `response` before the offset `end`, where its blocks are `blocks`.
pub(super) fn build_parts(
    arena: &Bump,
    response: &str,
    blocks: &[TaggedBlock<'_>],
    end: usize,
) -> Vec<Part> {
    let build_text_part = |range| {
        let text = extract_text(response, range);
        (!text.is_empty()).then(|| Part::Text(text.into()))
    };
    let mut parts = Vec::new();
    let mut offset = 0;
    for (open_tag, block) in blocks {
        parts.extend(build_text_part(offset..open_tag.start));
        parts.push(Part::Messages(copy_messages(arena, block)));
        offset = block.range.end.unwrap_or(response.len());
    }
    parts.extend(build_text_part(offset..end));
    parts
}

/// Validates a message, or a list of them, with no history.
///
/// A surface that `messages` only update is assumed to exist, on the first catalog that accepts
/// those updates, and its tree is not validated.
///
/// # Errors
///
/// Returns every error in `messages`.
pub fn validate_payload(catalogs: &Catalogs, messages: &Value<'_>) -> Result<(), Error> {
    validate_payload_with_catalog_ids(catalogs, messages, &[])
}

/// As [`validate_payload`]. `catalog_ids` gives the catalogs of surfaces that `messages` only
/// update, as in [`RendererState::assume_unknown_surfaces`].
///
/// # Errors
///
/// Returns every error in `messages`.
pub fn validate_payload_with_catalog_ids(
    catalogs: &Catalogs,
    messages: &Value<'_>,
    catalog_ids: &[(&str, &str)],
) -> Result<(), Error> {
    let arena = Bump::new();
    let mut state = SurfaceStore::new(&arena, catalogs);
    if !catalog_ids.is_empty() {
        state.assume_unknown_surfaces(catalog_ids.iter().copied());
    }
    let messages = as_message_list(messages);
    let options = ParseOptions {
        format: None,
        tag_mode: TagMode::Untagged,
        assumes_surfaces: true,
        facts: TurnFacts::default(),
    };
    options.apply_messages(&mut state, messages);
    Error::fail_if_any(location::build_diagnostics(
        &state.diagnostics().errors,
        [messages].into_iter(),
    ))
}
