//! Iterates over the sources and splits each into buffers. Memory follows the buffer, not the file.

use super::container::positioned_file::{PendingRange, PositionedFile};
use super::container::row::{RawRow, RowData, for_each_raw_row, for_each_row};
use super::container::row_buffer::{BUFFER_BYTES, BufferContent, LineSyntax, RowBuffer};
use super::container::row_source::{LayoutHints, RowSource};
use super::container::text::{ByteSource, TextSource};
use super::grouping::{GroupedSource, GrouperHandoff};
use super::layout;
use super::memory_budget::MemoryBudget;
use super::source::{Input, Source};
use bumpalo::Bump;
use std::io::{self, Read};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many small files one worker takes at a time, at most.
const MAX_FILES_PER_WORK_ITEM: usize = 128;

/// A file below this size is small, even if it is compressed.
const SMALL_FILE_BYTES: u64 = 1 << 16;

/// A buffer longer than this starts with no event, and is not parsed twice to find that out.
const MAX_EVENT_PROBE_BYTES: usize = 3 * BUFFER_BYTES;

const LAYOUT_HINTS: LayoutHints = LayoutHints {
    detect_framing: layout::detect_framing,
    is_output_column: layout::is_output_column,
    is_read_column: layout::is_read_column,
    is_row_entry: layout::is_sample_entry,
    is_known_entry: layout::is_log_entry,
};

/// What is left to do with a buffer before its records are decoded. It must be done without delay,
/// as the worker with the next buffer waits for it.
#[derive(Default)]
pub(crate) struct DeferredRead {
    range: Option<PendingRange>,
    handoff: Option<GrouperHandoff>,
}

/// What a worker is to do next.
pub(crate) enum WorkItem<'i> {
    /// The buffer that has been started, until it is complete.
    Buffer(Option<DeferredRead>),
    /// Small files, which the worker opens itself, as that takes longer than checking them. The
    /// list has all of them, so that they can be read again.
    Files(Box<InputReader<'i>>, Vec<ListedSource<'i>>),
}

impl WorkItem<'_> {
    /// Makes `buffer` ready for its records to be decoded. Returns false when the work has ended.
    pub fn prepare_buffer(
        &mut self,
        input: &Input,
        budget: &MemoryBudget,
        buffer: &mut RowBuffer,
        arena: &mut Bump,
    ) -> bool {
        match self {
            WorkItem::Buffer(deferred) => {
                let Some(DeferredRead { range, handoff }) = deferred.take() else { return false };
                if let Some(range) = range {
                    range.read_into(buffer);
                }
                if let Some(handoff) = handoff {
                    handoff.group_rows(input, budget, buffer, arena, layout::find_membership);
                }
                true
            }
            WorkItem::Files(reader, _) => reader
                .next_work_item(buffer)
                .is_some_and(|mut item| item.prepare_buffer(input, budget, buffer, arena)),
        }
    }

    /// Calls `visit` again with the rows at `indexes`, counted from the start of the work item.
    /// `buffer` is the one that was last prepared.
    pub fn revisit_rows(
        &self,
        buffer: &RowBuffer,
        indexes: Range<usize>,
        mut visit: impl FnMut(&RowBuffer, &RawRow<'_>),
    ) {
        let mut index = 0;
        // Returns whether the end of `indexes` has been reached.
        let mut visit_buffer = |buffer: &RowBuffer| {
            for_each_raw_row(buffer, |row| {
                if indexes.contains(&index) {
                    visit(buffer, row);
                }
                index += 1;
                if index < indexes.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            index >= indexes.end
        };
        let WorkItem::Files(reader, sources) = self else {
            visit_buffer(buffer);
            return;
        };
        let mut files = reader.create_files_item(sources.clone());
        let mut buffer = RowBuffer::default();
        while files.prepare_buffer(reader.input, reader.budget, &mut buffer, &mut Bump::new()) {
            if visit_buffer(&buffer) {
                return;
            }
        }
    }
}

enum OpenSource {
    Rows(Box<dyn RowSource>),
    Grouped(Box<GroupedSource>),
}

/// A source, and its size when the run started.
#[derive(Clone, Copy)]
pub(crate) struct ListedSource<'i> {
    source: &'i Source,
    size: Option<u64>,
}

impl ListedSource<'_> {
    /// Returns an error if the file is smaller than it was, so that rows may have been missed.
    fn find_shrinkage(self) -> Option<io::Error> {
        let (initial_size, size) = self.size.zip(self.source.size())?;
        let describe =
            || format!("the file shrank from {initial_size} to {size} bytes during the run");
        (size < initial_size).then(|| io::Error::other(describe()))
    }
}

pub(crate) struct InputReader<'i> {
    input: &'i Input,
    budget: &'i MemoryBudget,
    /// The sources that have not been opened.
    sources: std::vec::IntoIter<ListedSource<'i>>,
    /// The last source that was opened, until its final size has been checked.
    current_source: Option<ListedSource<'i>>,
    /// How many bytes have been read from `current_source`.
    current_source_bytes: u64,
    /// Whether several workers take their work from this reader.
    is_shared: bool,
    source_name: Arc<str>,
    open_source: Option<OpenSource>,
    consumed_bytes: Arc<AtomicUsize>,
}

impl<'i> InputReader<'i> {
    pub fn new(input: &'i Input, budget: &'i MemoryBudget) -> Self {
        let sources =
            input.sources.iter().map(|source| ListedSource { source, size: source.size() });
        InputReader::from_sources(input, budget, sources.collect())
    }

    fn from_sources(
        input: &'i Input,
        budget: &'i MemoryBudget,
        sources: Vec<ListedSource<'i>>,
    ) -> Self {
        InputReader {
            input,
            budget,
            sources: sources.into_iter(),
            current_source: None,
            current_source_bytes: 0,
            is_shared: true,
            source_name: "".into(),
            open_source: None,
            consumed_bytes: Arc::default(),
        }
    }

    /// Starts `buffer`, or returns a run of small files. Returns `None` when every source has ended.
    pub fn next_work_item(&mut self, buffer: &mut RowBuffer) -> Option<WorkItem<'i>> {
        buffer.clear();
        let deferred = match self.continue_source(buffer) {
            Some(deferred) => deferred,
            None => {
                buffer.clear();
                if let Some(error) = self.finish_source() {
                    buffer.content = BufferContent::SourceFailed(error);
                    DeferredRead::default()
                } else if let Some(work_item) = self.split_off_small_files() {
                    return Some(work_item);
                } else {
                    let listed = self.sources.next()?;
                    self.current_source = Some(listed);
                    self.current_source_bytes = 0;
                    self.start_source(listed.source, buffer)
                }
            }
        };
        buffer.source_name = self.source_name.clone();
        buffer.consumed_bytes = self.consumed_bytes.swap(0, Ordering::Relaxed);
        self.current_source_bytes += buffer.consumed_bytes as u64;
        Some(WorkItem::Buffer(Some(deferred)))
    }

    /// Returns an error if the source that has ended shrank while it was read.
    fn finish_source(&mut self) -> Option<io::Error> {
        let listed = self.current_source.take()?;
        // A small file that gave all of its bytes needs no further system call.
        if !self.is_shared && listed.size == Some(self.current_source_bytes) {
            return None;
        }
        listed.find_shrinkage()
    }

    fn split_off_small_files(&mut self) -> Option<WorkItem<'i>> {
        if !self.is_shared {
            return None;
        }
        let mut total_bytes = 0;
        let mut file_count = 0;
        for listed in self.sources.as_slice().iter().take(MAX_FILES_PER_WORK_ITEM) {
            let Some(size) = listed.size.filter(|size| *size < SMALL_FILE_BYTES) else { break };
            total_bytes += size;
            if total_bytes > BUFFER_BYTES as u64 {
                break;
            }
            file_count += 1;
        }
        if file_count == 0 {
            return None;
        }
        let sources = self.sources.by_ref().take(file_count).collect();
        Some(self.create_files_item(sources))
    }

    /// Returns the work item of reading `sources` on one worker.
    fn create_files_item(&self, sources: Vec<ListedSource<'i>>) -> WorkItem<'i> {
        let reader = InputReader::from_sources(self.input, self.budget, sources.clone());
        WorkItem::Files(Box::new(InputReader { is_shared: false, ..reader }), sources)
    }

    /// Starts `buffer` from the open source. Returns `None` if that has ended, or there is none.
    fn continue_source(&mut self, buffer: &mut RowBuffer) -> Option<DeferredRead> {
        let rows: &mut dyn RowSource = match self.open_source.as_mut()? {
            OpenSource::Rows(rows) => &mut **rows,
            OpenSource::Grouped(grouped) => match grouped.start_rows(buffer) {
                Some((range, handoff)) => {
                    return Some(DeferredRead { range, handoff: Some(handoff) });
                }
                None => &mut **grouped,
            },
        };
        if let Some(range) = rows.defer_read(buffer) {
            return Some(DeferredRead { range: Some(range), handoff: None });
        }
        let is_filled = rows.fill_or_report(buffer);
        if is_filled != Some(true) {
            self.open_source = None;
        }
        (is_filled != Some(false)).then(DeferredRead::default)
    }

    /// Opens `source` and fills `buffer` with its first rows. Every source gives at least one record.
    fn start_source(&mut self, source: &Source, buffer: &mut RowBuffer) -> DeferredRead {
        self.source_name = source.name().into();
        let mut rows = match self.open_container(source) {
            Ok(rows) => rows,
            Err(error) => {
                buffer.content = BufferContent::SourceFailed(error);
                return DeferredRead::default();
            }
        };
        match rows.fill_or_report(buffer) {
            Some(true) if needs_grouping(self.input, self.budget, buffer) => {
                let (grouped, handoff) = GroupedSource::new(rows, buffer);
                self.open_source = Some(OpenSource::Grouped(Box::new(grouped)));
                return DeferredRead { range: None, handoff: Some(handoff) };
            }
            Some(true) => self.open_source = Some(OpenSource::Rows(rows)),
            Some(false) => {
                buffer.clear();
                buffer.content = BufferContent::Document;
            }
            None => {}
        }
        DeferredRead::default()
    }

    fn open_container(&self, source: &Source) -> io::Result<Box<dyn RowSource>> {
        let name = self.source_name.clone();
        let open_text = |bytes| {
            Box::new(TextSource::new(name, bytes, self.input.max_record_bytes, LAYOUT_HINTS))
        };
        if self.is_shared
            && let Some(file) = PositionedFile::open(source, &self.consumed_bytes)
        {
            return Ok(open_text(ByteSource::File(file)));
        }
        let bytes = Box::new(CountingReader {
            inner: source.open()?,
            byte_count: self.consumed_bytes.clone(),
        });
        #[cfg(feature = "files")]
        let bytes = {
            use super::container::decompress::{DecodedSource, open_decoder};
            match open_decoder(self.input, source, bytes, &self.consumed_bytes, LAYOUT_HINTS)? {
                DecodedSource::Text(bytes) => bytes,
                DecodedSource::Rows(rows) => return Ok(rows),
            }
        };
        Ok(open_text(ByteSource::decode(bytes)))
    }
}

/// Returns whether the source that starts with `buffer` has conversations that span rows.
fn needs_grouping(input: &Input, budget: &MemoryBudget, buffer: &RowBuffer) -> bool {
    match buffer.content {
        BufferContent::Document => return false,
        _ if input.session_field.is_some() => return true,
        _ if input.field.is_some() => return false,
        BufferContent::Lines(LineSyntax::ServerSentEvents) => return true,
        _ if buffer.len() > MAX_EVENT_PROBE_BYTES => return false,
        _ => {}
    }
    let mut has_event = false;
    let mut row_count = 0;
    for_each_row(buffer, input, budget, &mut Bump::new(), |_, row| {
        has_event = matches!(row.data, RowData::Json(value) if layout::needs_grouping(value));
        row_count +=
            usize::from(matches!(row.data, RowData::Json(value) if layout::has_layout(value)));
        if has_event || row_count == layout::EVENT_PROBE_ROW_COUNT {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    has_event
}

/// Counts the bytes of the source itself, before any decompression, for the progress bar.
struct CountingReader {
    inner: Box<dyn Read + Send>,
    byte_count: Arc<AtomicUsize>,
}

impl Read for CountingReader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(bytes)?;
        self.byte_count.fetch_add(count, Ordering::Relaxed);
        Ok(count)
    }
}
