//! The options of a stream.

use std::sync::Arc;

/// What a stream does when it rejects a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AfterRejection {
    /// The stream returns an error and ends.
    #[default]
    Stop,
    /// The stream emits an error part and continues after the block.
    Continue,
}

/// Controls what a stream emits.
///
/// ```
/// use a2ui_batch::{AfterRejection, StreamOptions};
///
/// let options = StreamOptions::default()
///     .with_progressive_keys(["text", "label"])
///     .with_after_rejection(AfterRejection::Continue)
///     .with_sparse(true);
/// assert_eq!(*options.progressive_keys, ["text", "label"]);
/// assert_eq!(options.after_rejection, AfterRejection::Continue);
/// assert!(options.sparse);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StreamOptions {
    /// The keys under which an incomplete string is closed early and emitted. By default `text`.
    pub progressive_keys: Arc<[String]>,
    /// What the stream does after a rejected block. By default it stops.
    pub after_rejection: AfterRejection,
    /// Whether an incomplete value is emitted again only when it has grown by a quarter, and when
    /// it closes. That keeps the total size of the [deltas](super::EmittedMessage::gained) linear.
    /// By default false.
    pub sparse: bool,
    /// Whether a component in Direct JSON is emitted only once it has closed. From `v1.0` on it
    /// always is. By default false.
    pub buffers_components: bool,
}

impl Default for StreamOptions {
    fn default() -> Self {
        StreamOptions {
            progressive_keys: Arc::new(["text".into()]),
            after_rejection: AfterRejection::Stop,
            sparse: false,
            buffers_components: false,
        }
    }
}

impl StreamOptions {
    /// Replaces [`progressive_keys`](Self::progressive_keys) with `keys`.
    #[must_use]
    pub fn with_progressive_keys(self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        StreamOptions { progressive_keys: keys.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets [`after_rejection`](Self::after_rejection).
    #[must_use]
    pub fn with_after_rejection(self, after_rejection: AfterRejection) -> Self {
        StreamOptions { after_rejection, ..self }
    }

    /// Sets [`sparse`](Self::sparse).
    #[must_use]
    pub fn with_sparse(self, sparse: bool) -> Self {
        StreamOptions { sparse, ..self }
    }
}
