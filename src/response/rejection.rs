//! Finds what precedes the errors of a response that a [`Parser`] has rejected.
//!
//! It parses the response again, so a valid response pays nothing for it.

use super::blocks::apply_all;
use super::parser::{Parser, Part, build_parts};
use crate::format::Format;
use crate::state::{RendererState, SurfaceStore};
use std::convert::Infallible;

/// The result of [`Parser::inspect_rejection`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rejection {
    /// The parts before the first invalid block. If only a tree is invalid, no block is known to be
    /// valid, and these are all the text parts.
    pub preceding_parts: Vec<Part>,
    /// The format and the content of the first invalid block, unless only a tree is invalid.
    pub block: Option<(Format, String)>,
}

impl Parser {
    /// Returns the valid start of `response`, which has been rejected for `state`. `state` is
    /// unchanged. The result is empty if `response` exceeds the memory limit.
    pub fn inspect_rejection(&self, state: &mut RendererState, response: &str) -> Rejection {
        // The result is passed as an error, so that the transaction is rolled back.
        let result = state.run_with_memory_limit(self.compute_parsing_limit(), |store| {
            Err::<Infallible, _>(self.find_first_invalid_block(store, response))
        });
        result.and_then(Result::err).unwrap_or_default()
    }

    fn find_first_invalid_block(&self, store: &mut SurfaceStore<'_>, response: &str) -> Rejection {
        self.configure_store(store);
        let mut valid_blocks = Vec::new();
        let mut invalid_block = None;
        self.select_options(response).for_each_block(store, response, |store, tagged_block| {
            apply_all(store, tagged_block.1.messages);
            if store.diagnostics().error_count() == 0 {
                valid_blocks.push(tagged_block);
            } else if invalid_block.is_none() {
                invalid_block = Some(tagged_block);
            }
        });
        let end = invalid_block.as_ref().map_or(response.len(), |(open_tag, _)| open_tag.start);
        let mut preceding_parts = build_parts(store.arena(), response, &valid_blocks, end);
        if invalid_block.is_none() {
            preceding_parts.retain(|part| matches!(part, Part::Text(_)));
        }
        let block = invalid_block
            .map(|(_, block)| (block.format, response[block.range.content].trim().to_owned()));
        Rejection { preceding_parts, block }
    }
}
