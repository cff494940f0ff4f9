//! The page of `render --html`: what the first records display, in input order.

use super::record_view::RecordView;
use super::{PageHeader, render_page};
use crate::batch::Summary;
use crate::batch::render::Rendering;
use crate::input::Record;
use bumpalo::Bump;
use std::sync::{PoisonError, RwLock};

// A browser opens a page within these limits in a few seconds.
const MAX_RECORD_COUNT: usize = 1_000;
const MAX_TOTAL_BYTES: usize = 20_000_000;

/// The views of consecutive records, within the limits of a page.
#[derive(Default)]
pub struct GalleryBatch {
    views: Vec<RecordView>,
    total_bytes: usize,
}

impl GalleryBatch {
    fn is_full(&self) -> bool {
        self.views.len() == MAX_RECORD_COUNT || self.total_bytes >= MAX_TOTAL_BYTES
    }

    fn add_view(&mut self, view: RecordView) {
        if !self.is_full() {
            self.total_bytes += view.estimate_size();
            self.views.push(view);
        }
    }
}

/// Collects the first records of a run, and draws them on one page. Threads can share it.
#[derive(Default)]
pub struct Gallery(RwLock<GalleryBatch>);

impl Gallery {
    /// Adds `record` to `batch`, unless the page cannot have room for it. Runs on workers.
    pub fn collect_record<'a>(
        &self,
        arena: &'a Bump,
        record: &Record<'a>,
        rendering: &Rendering<'_>,
        batch: &mut GalleryBatch,
    ) {
        let is_page_full = self.0.read().unwrap_or_else(PoisonError::into_inner).is_full();
        if !is_page_full && !batch.is_full() {
            let mut view = RecordView::new(record, &rendering.verdict);
            view.add_prompts(arena, record);
            view.add_surfaces(rendering);
            batch.add_view(view);
        }
    }

    /// Adds as much of `batch` as fits. Call it in input order.
    pub fn add_batch(&self, batch: GalleryBatch) {
        let mut content = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for view in batch.views {
            content.add_view(view);
        }
    }

    /// Returns the page, and the number of records of `summary` that it leaves out.
    ///
    /// # Errors
    /// Fails if a template cannot be rendered.
    pub fn into_page(
        self,
        header: &PageHeader<'_>,
        summary: &Summary,
    ) -> Result<(String, usize), minijinja::Error> {
        let views = self.0.into_inner().unwrap_or_else(PoisonError::into_inner).views;
        let omitted_count = summary.records() - views.len();
        let data = serde_json::json!({"records": views, "omitted_count": omitted_count});
        Ok((render_page("gallery.html", header, summary, data)?, omitted_count))
    }
}
