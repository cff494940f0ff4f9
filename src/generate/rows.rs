//! Writes generated responses as JSON Lines, on several threads and in order.

use super::generator::ResponseGenerator;
use crate::json::reset_arena;
use crate::json::write::ObjectWriter;
use bumpalo::Bump;
use rayon::prelude::*;
use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;

const ROWS_PER_TASK: u64 = 32;

/// How many tasks per thread are finished before their rows are consumed.
const TASKS_PER_THREAD: usize = 16;

impl ResponseGenerator {
    /// Passes the first `count` rows to `consume`, in order and several at a time. A row has `id`,
    /// `response` and, if it is invalid, `expected_code`. The number of `threads` (by default, one
    /// per core) does not change the rows.
    ///
    /// # Errors
    ///
    /// Returns the first error from `consume`, or an error if the threads cannot be started.
    pub fn write_rows<E: From<io::Error>>(
        &self,
        count: u64,
        threads: Option<NonZeroUsize>,
        mut consume: impl FnMut(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        let pool = crate::batch::create_thread_pool(threads)?;
        let mut starts = (0..count).step_by(ROWS_PER_TASK as usize);
        loop {
            let window: Vec<_> =
                starts.by_ref().take(pool.current_num_threads() * TASKS_PER_THREAD).collect();
            if window.is_empty() {
                return Ok(());
            }
            let format_task =
                |&start: &u64| self.format_rows(start..count.min(start + ROWS_PER_TASK));
            let outputs: Vec<_> = pool.install(|| window.par_iter().map(format_task).collect());
            for rows in outputs {
                consume(&rows)?;
            }
        }
    }

    fn format_rows(&self, indices: Range<u64>) -> String {
        let mut arena = Bump::new();
        let mut rows = String::new();
        for index in indices {
            let response = self.generate_in(&arena, index);
            let mut fields = ObjectWriter::new(&mut rows);
            fields.write_text("id", &*format!("generated-{}-{}", self.get_seed(), index + 1));
            fields.write_text("response", &*response.text);
            fields.write_text("expected_code", response.expected_code.map(|code| code.name()));
            fields.finish();
            rows.push('\n');
            reset_arena(&mut arena);
        }
        rows
    }
}
