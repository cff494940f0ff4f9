//! [`ResponseStream`]: the public stream, which owns its text and its state.

use super::stream_cell::StreamCell;
use super::{Emissions, InputStatus, StreamOptions};
use crate::diagnostic::{ChunkError, Error};
use crate::json::memory_limit::{Failure, catch_out_of_memory, charge_memory};
use crate::response::parser::{Parser, Part};
use crate::state::RendererState;

/// The error of a stream, and the parts that preceded it in the same chunk.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{error}")]
#[non_exhaustive]
pub struct StreamError {
    /// The diagnostics.
    pub error: Error,
    /// The parts of the failing chunk that precede the error, with each message whole. They have
    /// been applied to the state.
    pub partial: Vec<Part>,
}

/// Parses one response as it arrives. It is `Send + 'static`.
///
/// Its state has exactly the messages that it has emitted, even if the response fails part way.
/// Time and memory are linear in the length of the response for any chunk size.
///
/// ```
/// use a2ui_batch::{Catalogs, Format, Parser, Part};
///
/// let mut stream = Parser::new(Format::Json, Catalogs::basic()).open_stream();
/// assert_eq!(stream.feed("Here you go. <a2ui-")?.into_parts(), [Part::Text("Here you go.".into())]);
/// stream.feed(r#"json>[{"version": "1.0", "createSurface": {"surfaceId": "s"}}"#)?;
/// assert!(stream.state().surface("s").is_some());
/// stream.feed("]</a2ui-json>")?;
/// stream.close()?;
/// # Ok::<(), a2ui_batch::StreamError>(())
/// ```
pub struct ResponseStream {
    /// Its state is in a transaction until `into_state`, so that the checkpoint of the open block
    /// stays valid.
    cell: StreamCell,
    text: String,
    /// The first bytes of a character that the previous chunk ended in.
    undecoded_bytes: Vec<u8>,
    has_ended: bool,
    max_record_memory: usize,
}

impl Parser {
    /// Opens a stream for the first response of a conversation.
    pub fn open_stream(&self) -> ResponseStream {
        self.open_stream_with(RendererState::new(self.catalogs().clone()), StreamOptions::default())
    }

    /// Opens a stream that applies its messages to `state`. [`ResponseStream::into_state`] returns
    /// the state.
    pub fn open_stream_with(
        &self,
        mut state: RendererState,
        options: StreamOptions,
    ) -> ResponseStream {
        state.begin();
        state.with_store_mut(|state| {
            state.start_turn();
            self.configure_store(state);
            state.set_memory_limit(self.compute_parsing_limit());
        });
        ResponseStream {
            cell: StreamCell::new(state, self.parse_options(), options),
            text: String::new(),
            undecoded_bytes: Vec::new(),
            has_ended: false,
            max_record_memory: self.max_record_memory,
        }
    }
}

impl ResponseStream {
    /// Parses the next `chunk`, which may end inside a character, and returns the emitted parts.
    ///
    /// # Errors
    ///
    /// Fails if the stream has ended, if `chunk` is not UTF-8, if the response exceeds the memory
    /// limit, or if a block is rejected with [`AfterRejection::Stop`](super::AfterRejection). An
    /// error ends the stream.
    pub fn feed(&mut self, chunk: impl AsRef<[u8]>) -> Result<Emissions<'_>, StreamError> {
        self.parse_chunk(chunk.as_ref(), InputStatus::Open)
    }

    /// Ends the response. Emits the withheld text, rejects a block that is still open, and
    /// validates the trees of a response that has no tags.
    ///
    /// # Errors
    ///
    /// Fails if the stream has already ended, or if the last block is rejected with
    /// [`AfterRejection::Stop`](super::AfterRejection).
    pub fn close(&mut self) -> Result<Emissions<'_>, StreamError> {
        self.parse_chunk(&[], InputStatus::Ended)
    }

    fn parse_chunk(
        &mut self,
        chunk: &[u8],
        input: InputStatus,
    ) -> Result<Emissions<'_>, StreamError> {
        if self.has_ended {
            return Err(build_stream_error(ChunkError::StreamEnded));
        }
        // Reset only on success, so that an early return or a panic ends the stream.
        self.has_ended = true;
        self.decode_chunk(chunk).map_err(build_stream_error)?;
        let is_last = input == InputStatus::Ended;
        if is_last && !self.undecoded_bytes.is_empty() {
            self.text.push(char::REPLACEMENT_CHARACTER);
        }
        let result = self.cell.with_parts_mut(|stream, state| {
            stream.output.clear();
            catch_out_of_memory(|| {
                // The capacity of `text` is up to twice its length.
                charge_memory(state.arena(), 2 * chunk.len());
                if !stream.resolve_untagged_format(&self.text, input) {
                    return Ok(());
                }
                stream.parse_chunk(state, &self.text, "", is_last)
            })
        });
        let Some(result) = result else { return Err(self.abandon_block()) };
        let emissions = self.cell.get_stream().output.iter_emissions(&self.text);
        self.has_ended = is_last || result.is_err();
        match result {
            Ok(()) => Ok(emissions),
            Err(error) => Err(StreamError { error, partial: emissions.into_parts() }),
        }
    }

    /// Leaves only the emitted messages in the state, after the memory limit has interrupted a chunk.
    /// Returns the error.
    #[cold]
    fn abandon_block(&mut self) -> StreamError {
        self.cell.with_parts_mut(|stream, state| {
            state.recover_from_memory_limit();
            if let Some(block) = stream.block.take() {
                state.restore(block.checkpoint);
                block.reapply_emissions(state, &self.text);
            }
        });
        let partial = self.cell.get_stream().output.iter_emissions(&self.text).into_parts();
        let state = self.cell.discard_stream();
        state.commit();
        state.compact();
        state.begin();
        let error = Failure::OutOfMemory.to_diagnostic(self.max_record_memory).into();
        StreamError { error, partial }
    }

    /// Appends the complete characters of `chunk` to `text`, and buffers an incomplete last one.
    fn decode_chunk(&mut self, chunk: &[u8]) -> Result<(), ChunkError> {
        if self.undecoded_bytes.is_empty()
            && let Ok(decoded) = std::str::from_utf8(chunk)
        {
            self.text.push_str(decoded);
            return Ok(());
        }
        self.undecoded_bytes.extend_from_slice(chunk);
        let decoded = self.undecoded_bytes.utf8_chunks().next().map_or("", |run| run.valid());
        self.text.push_str(decoded);
        self.undecoded_bytes.drain(..decoded.len());
        match std::str::from_utf8(&self.undecoded_bytes) {
            Err(error) if error.error_len().is_some() => Err(ChunkError::InvalidUtf8),
            _ => Ok(()),
        }
    }

    /// Returns true if the text so far ends inside a block.
    pub fn in_block(&self) -> bool {
        self.cell.get_stream().is_in_block()
    }

    /// Returns the format of the first block, once it is known.
    pub fn format(&self) -> Option<crate::Format> {
        self.cell.get_stream().format
    }

    /// Returns true if the stream has been closed or has failed.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Returns a copy of the state with every emitted message applied. The cost is linear in the
    /// size of the state.
    pub fn state(&self) -> RendererState {
        let mut copy = self.cell.get_state().clone();
        copy.with_store_mut(|state| self.cell.get_stream().apply_healed(state, &self.text));
        copy
    }

    /// Returns the state with every emitted message applied. If the response stopped inside a
    /// block, the trees that the block changed are marked as validated without being validated.
    pub fn into_state(mut self) -> RendererState {
        self.cell.with_parts_mut(|stream, state| {
            state.remove_memory_limit();
            stream.apply_healed(state, &self.text);
        });
        let is_in_block = self.in_block();
        let mut state = self.cell.into_state();
        if is_in_block {
            state.mark_checked();
        }
        state.commit();
        state
    }

    /// Returns the number of bytes that the state's arena has allocated.
    pub fn arena_bytes(&self) -> usize {
        self.cell.get_state().arena_bytes()
    }
}

fn build_stream_error(error: ChunkError) -> StreamError {
    StreamError { error: error.to_diagnostic().into(), partial: Vec::new() }
}
