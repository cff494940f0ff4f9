//! A warm worker makes no heap allocation for a valid record on a basic catalog.

#![expect(unsafe_code, reason = "GlobalAlloc is an unsafe trait")]

use a2ui_batch::{Catalogs, Checker, Input, Source, Status};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATION_COUNT: Cell<usize> = const { Cell::new(0) });

struct CountingAllocator;

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATION_COUNT.set(ALLOCATION_COUNT.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn warm_worker_allocates_nothing_for_valid_record() {
    // One row of each protocol version, and a conversation.
    let valid_rows: String =
        include_str!("../examples/transcripts.jsonl").split_inclusive('\n').take(5).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, valid_rows.repeat(40)).unwrap();
    let checker = Checker::new(Catalogs::basic());
    // A batch allocates a few times, so only the records of the last one are compared.
    let mut counts = Vec::new();
    a2ui_batch::run(
        &Input::new(vec![Source::File(file.path().into())]),
        Some(1.try_into().unwrap()),
        |arena, record, (text, counts): &mut (String, Vec<usize>)| {
            if counts.is_empty() {
                counts.reserve(200);
            }
            let verdict = checker.check_record(arena, record);
            assert_eq!(verdict.status, Status::Valid);
            text.clear();
            verdict.write_json(record, text);
            counts.push(ALLOCATION_COUNT.get());
        },
        |batch| {
            if !batch.output.1.is_empty() {
                counts = batch.output.1;
            }
            Ok::<_, std::io::Error>(())
        },
    )
    .unwrap();
    assert!(counts.len() >= 100 && counts[0] > 0);
    assert_eq!(counts[counts.len() - 1] - counts[20], 0, "{counts:?}");
}
