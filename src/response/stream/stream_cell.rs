//! [`StreamCell`]: a [`RendererState`], and a [`Stream`] that has values in its arena.
//!
//! Invariant: the arena is not replaced or freed while the stream has such values. Only `&mut
//! RendererState` can do either, and this module hands that out only after discarding the stream.

use super::{Stream, StreamOptions};
use crate::response::blocks::ParseOptions;
use crate::state::{RendererState, SurfaceStore};

pub(super) struct StreamCell {
    /// Its actual lifetime is that of the arena of `state`. It is declared first, to be dropped first.
    stream: Stream<'static>,
    state: RendererState,
}

// SAFETY: `Stream` is not `Send` only because it contains references to the arena of `state`, which
// moves with it.
#[expect(unsafe_code)]
unsafe impl Send for StreamCell {}

impl StreamCell {
    pub fn new(state: RendererState, parse_options: ParseOptions, options: StreamOptions) -> Self {
        StreamCell { stream: Stream::new(parse_options, options, None), state }
    }

    pub fn get_stream(&self) -> &Stream<'_> {
        &self.stream
    }

    pub fn get_state(&self) -> &RendererState {
        &self.state
    }

    /// Runs `work` on the stream and the store. Sharing one arena, they exchange values without
    /// copying or serializing them, which was a third of the cost of an Express stream.
    pub fn with_parts_mut<T>(
        &mut self,
        work: impl for<'a> FnOnce(&mut Stream<'a>, &mut SurfaceStore<'a>) -> T,
    ) -> T {
        let stream = &raw mut self.stream;
        self.state.with_store_mut(|store| {
            // SAFETY: the cast changes only the lifetime. `work` accepts any lifetime, so it can
            // store only values of the arena in the stream, and cannot return them. The arena is on
            // the heap, and outlives those values by the invariant of this module.
            #[expect(unsafe_code)]
            let stream = unsafe { &mut *stream.cast() };
            work(stream, store)
        })
    }

    /// Replaces the stream with an empty one, and returns the state.
    pub fn discard_stream(&mut self) -> &mut RendererState {
        self.stream = Stream::new(self.stream.parse_options, self.stream.options.clone(), None);
        &mut self.state
    }

    pub fn into_state(mut self) -> RendererState {
        self.discard_stream();
        self.state
    }
}
