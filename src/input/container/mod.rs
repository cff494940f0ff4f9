//! Splits the bytes of a source into JSON rows. It knows nothing of what the rows hold.

#[cfg(feature = "files")]
pub(super) mod decompress;
mod detect;
mod http;
mod json_splitter;
mod line_index;
#[cfg(feature = "files")]
mod parquet;
#[cfg(feature = "files")]
mod parquet_row;
pub(super) mod positioned_file;
pub(super) mod row;
pub(super) mod row_buffer;
pub(super) mod row_source;
pub(super) mod sse;
pub(super) mod text;
mod unsupported;
#[cfg(feature = "files")]
mod zip;

pub(crate) use row_buffer::{BufferContent, RowBuffer};
