//! Collects the output of a job on a worker, and sends it to the consumer in batches.

use crate::input::{BufferContent, Input, RowBuffer};
use crate::json::memory_limit::raise_out_of_memory;
use std::io;

/// The output of a job for consecutive records.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch<T> {
    /// What the job collected.
    pub output: T,
    /// How many bytes of input were read for it.
    pub bytes: usize,
    /// The error of a source that could not be opened, with its name in the message.
    pub failure: Option<io::Error>,
    /// The name of that source, or empty.
    pub failed_source: String,
    /// With [`Input::whole_rows`]: more of the line of the last record, which was too long to buffer.
    pub overflow: Vec<u8>,
}

/// Collects a job's output, and sends it in several batches if it is far larger than the input.
pub(crate) struct Sink<'s, T> {
    pub output: T,
    input_bytes: usize,
    /// The number of complete rows whose output is in `output`.
    unsent_row_count: usize,
    /// Whether the current row has the whole memory limit. If not, it may have to run again, so
    /// none of its output is sent before it ends.
    pub(super) is_exclusive: bool,
    flush_threshold_bytes: usize,
    get_buffered_size: &'s dyn Fn(&T) -> usize,
    send: &'s dyn Fn(Batch<T>),
}

impl<'s, T: Default> Sink<'s, T> {
    pub(super) fn new(
        flush_threshold_bytes: usize,
        get_buffered_size: &'s dyn Fn(&T) -> usize,
        send: &'s dyn Fn(Batch<T>),
    ) -> Self {
        Sink {
            output: T::default(),
            input_bytes: 0,
            unsent_row_count: 0,
            is_exclusive: false,
            flush_threshold_bytes,
            get_buffered_size,
            send,
        }
    }

    /// Bounds the output that a job buffers. A job calls it between the lines of a record that has
    /// many. May block until earlier batches are consumed.
    pub fn flush_if_full(&mut self) {
        let buffered_bytes = (self.get_buffered_size)(&self.output);
        if self.is_exclusive && buffered_bytes > self.flush_threshold_bytes {
            self.flush();
        } else if buffered_bytes > 2 * self.flush_threshold_bytes {
            // Earlier rows left at most the threshold, so this row has written more than that.
            raise_out_of_memory();
        }
    }

    /// Counts a complete row, and sends `output` if it is full.
    pub(super) fn end_row(&mut self) {
        self.unsent_row_count += 1;
        if (self.get_buffered_size)(&self.output) > self.flush_threshold_bytes {
            self.flush();
        }
    }

    /// Empties `output`, and returns the number of complete rows whose output it had.
    pub(super) fn discard_output(&mut self) -> usize {
        self.output = T::default();
        std::mem::take(&mut self.unsent_row_count)
    }

    pub(super) fn flush(&mut self) {
        (self.send)(self.take_batch());
    }

    fn take_batch(&mut self) -> Batch<T> {
        self.unsent_row_count = 0;
        Batch {
            output: std::mem::take(&mut self.output),
            bytes: std::mem::take(&mut self.input_bytes),
            failure: None,
            failed_source: String::new(),
            overflow: Vec::new(),
        }
    }

    /// Counts the bytes of `buffer`, and sends its content if that is not records.
    pub(super) fn end_buffer(&mut self, input: &Input, buffer: &mut RowBuffer) {
        self.input_bytes += buffer.consumed_bytes;
        match std::mem::take(&mut buffer.content) {
            BufferContent::OversizedRowTail if input.whole_rows => {
                (self.send)(Batch { overflow: buffer.bytes().into(), ..self.take_batch() })
            }
            BufferContent::SourceFailed(error) => {
                let failed_source = buffer.source_name.to_string();
                let failure = io::Error::new(error.kind(), format!("{failed_source}: {error}"));
                (self.send)(Batch { failure: Some(failure), failed_source, ..self.take_batch() })
            }
            _ => {}
        }
    }
}
