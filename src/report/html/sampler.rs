//! Selects the records that the report shows, evenly across the groups.
//!
//! Examples are offered in input order, so the selection does not depend on thread timing. A
//! selection that refuses a record would also refuse it later, so workers may ask in advance.

use super::record_view::RecordView;
use crate::batch::render::{Renderer, Rendering};
use crate::batch::{LabelFields, Status, Verdict, list_counted_codes};
use crate::diagnostic::Code;
use crate::input::Record;
use crate::json::memory_limit::catch_out_of_memory;
use bumpalo::Bump;
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

/// The number of examples for each code, and for each status of records without a code.
pub(super) const MAX_EXAMPLES_PER_CATEGORY: usize = 25;

/// How many groups have their first record shown, whatever its category.
const MAX_REPRESENTED_GROUPS: usize = 200;

/// The memory for drawing one example, which is enough for a response of about 1 MB.
const MAX_DRAWING_MEMORY: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Category {
    Code(Code),
    Status(Status),
}

pub(super) struct Example {
    categories: Vec<Category>,
    pub(super) group: Vec<String>,
    pub(super) view: RecordView,
}

/// An example, after its index among those that were offered.
type NumberedExample = (usize, Arc<Example>);

/// The examples of one category, by group. No list is empty.
#[derive(Default)]
struct CategorySample(BTreeMap<Vec<String>, Vec<NumberedExample>>);

impl CategorySample {
    fn is_full(&self) -> bool {
        self.0.values().map(Vec::len).sum::<usize>() == MAX_EXAMPLES_PER_CATEGORY
    }

    /// Returns whether there is room, or whether replacing an example of the largest group with
    /// one of `group` makes the sample more even.
    fn accepts_group(&self, group: &[String]) -> bool {
        let count = self.0.get(group).map_or(0, Vec::len);
        !self.is_full() || self.0.values().any(|examples| examples.len() > count + 1)
    }

    fn offer_example(&mut self, example: &NumberedExample) {
        let group = &example.1.group;
        if !self.accepts_group(group) {
            return;
        }
        if self.is_full()
            && let Some(largest) = self.0.values_mut().max_by_key(|examples| examples.len())
        {
            largest.pop();
        }
        self.0.entry(group.clone()).or_default().push(example.clone());
    }
}

#[derive(Default)]
struct Selection {
    samples: BTreeMap<Category, CategorySample>,
    first_examples: BTreeMap<Vec<String>, NumberedExample>,
    offered_count: usize,
}

impl Selection {
    fn needs_first_example(&self, group: &[String]) -> bool {
        self.first_examples.len() < MAX_REPRESENTED_GROUPS
            && !self.first_examples.contains_key(group)
    }

    fn accepts_record(&self, categories: &[Category], group: &[String]) -> bool {
        let has_room =
            |category| self.samples.get(category).is_none_or(|it| it.accepts_group(group));
        self.needs_first_example(group) || categories.iter().any(has_room)
    }

    fn offer_example(&mut self, example: Example) {
        let numbered = (self.offered_count, Arc::new(example));
        self.offered_count += 1;
        for category in &numbered.1.categories {
            self.samples.entry(*category).or_default().offer_example(&numbered);
        }
        if self.needs_first_example(&numbered.1.group) {
            self.first_examples.insert(numbered.1.group.clone(), numbered);
        }
    }
}

/// The candidates among consecutive records.
#[derive(Default)]
pub struct ExampleBatch {
    examples: Vec<Example>,
    counts: BTreeMap<(Category, Vec<String>), usize>,
}

impl ExampleBatch {
    /// Counts a record. Returns false if earlier records of `group` can fill all its `categories`.
    fn try_reserve(&mut self, categories: &[Category], group: &[String]) -> bool {
        let mut is_needed = false;
        for category in categories {
            let count = self.counts.entry((*category, group.into())).or_default();
            *count += 1;
            is_needed |= *count <= MAX_EXAMPLES_PER_CATEGORY;
        }
        is_needed
    }
}

/// Selects and draws the example records of a report. Threads can share it.
pub struct Sampler {
    renderer: Renderer,
    fields: LabelFields,
    selection: RwLock<Selection>,
}

impl Sampler {
    /// Creates a sampler that draws with `renderer`, and reads the groups from `fields`.
    pub fn new(renderer: Renderer, fields: LabelFields) -> Self {
        Sampler { renderer, fields, selection: RwLock::default() }
    }

    /// Adds `record` to `batch`, unless it is certain to be refused. Runs on workers, in any order;
    /// [`add_batch`](Self::add_batch) makes the final decision.
    pub fn collect_record(&self, record: &Record<'_>, verdict: &Verdict, batch: &mut ExampleBatch) {
        let mut categories: Vec<_> =
            list_counted_codes(verdict).into_iter().map(Category::Code).collect();
        if categories.is_empty() {
            categories.push(Category::Status(verdict.status));
        }
        let group = self.fields.read_group(record);
        let selection = self.selection.read().unwrap_or_else(PoisonError::into_inner);
        if !selection.accepts_record(&categories, &group) || !batch.try_reserve(&categories, &group)
        {
            return;
        }
        drop(selection);
        let mut view = RecordView::new(record, verdict);
        view.add_responses(record, verdict);
        // With a limit of its own, drawing cannot change the verdict by exhausting the record's.
        let arena = Bump::new();
        arena.set_allocation_limit(Some(MAX_DRAWING_MEMORY));
        let drawn = catch_out_of_memory(|| {
            view.add_prompts(&arena, record);
            view.add_surfaces(&self.render_example(&arena, record, verdict));
        });
        view.is_too_large = drawn.is_none();
        batch.examples.push(Example { categories, group, view });
    }

    /// Returns what `record` displays after the turn of `verdict`, or else at its first error.
    fn render_example<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        verdict: &Verdict,
    ) -> Rendering<'a> {
        let (Some(turn), Ok(turns), false) = (verdict.turn, &record.turns, record.is_log) else {
            return self.renderer.render_with_rejected_turn(arena, record);
        };
        let choice_starts = record.restarts.iter().copied();
        let start = choice_starts.take_while(|start| *start <= turn).last().unwrap_or(0);
        let conversation = Record {
            turns: Ok(turns.get(start..=turn).unwrap_or(turns)),
            turn_details: record.turn_details.get(start..).unwrap_or_default(),
            restarts: &[],
            ..*record
        };
        self.renderer.render_record(arena, &conversation)
    }

    /// Adds each example of `batch` to the categories that accept it. Call it in input order.
    pub fn add_batch(&self, batch: ExampleBatch) {
        let mut selection = self.selection.write().unwrap_or_else(PoisonError::into_inner);
        for example in batch.examples {
            selection.offer_example(example);
        }
    }

    /// Returns the selected examples, each once, in input order.
    pub(super) fn list_examples(&self) -> Vec<Arc<Example>> {
        let selection = self.selection.read().unwrap_or_else(PoisonError::into_inner);
        let sampled = selection.samples.values().flat_map(|sample| sample.0.values().flatten());
        let examples: BTreeMap<_, _> =
            sampled.chain(selection.first_examples.values()).cloned().collect();
        examples.into_values().collect()
    }
}
