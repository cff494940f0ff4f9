//! Parses responses, which consist of text and blocks of messages, whole or as a stream.

mod a2a;
pub(crate) mod block_finder;
pub(crate) mod blocks;
pub(crate) mod diagnostic_spans;
pub(crate) mod fixes;
pub(crate) mod message_parser;
mod parser;
mod processor;
pub(crate) mod reasoning;
mod rejection;
pub(crate) mod signature;
mod span_index;
pub(crate) mod stream;
pub(crate) mod untagged;

pub(crate) use a2a::{build_a2a_data_part, build_a2a_text_part};
pub use a2a::{stream_response_to_parts, to_a2a_parts};
pub use stream::{
    AfterRejection, Emissions, Emitted, EmittedMessage, ResponseStream, StreamError, StreamOptions,
};

pub use parser::{Parser, Part, RawPart, validate_payload, validate_payload_with_catalog_ids};
pub use processor::{Generator, GeneratorError, Processor};
pub use rejection::Rejection;
