//! Jobs on records (check, replay, render and convert), and the pool that runs them in order.

mod check;
mod checker;
pub(crate) mod chunker;
mod conversation;
pub mod convert;
pub mod dedupe;
mod evaluation;
mod observer;
mod parsed_turn;
mod per_turn;
mod pool;
mod rejected_surfaces;
pub mod render;
pub mod replay;
pub(crate) mod rewrite;
mod sink;
mod statistics;
pub mod stats;
mod summary;
mod turn_streamer;
mod verdict;
mod verdict_reader;
mod worker;

pub use checker::{
    AllowWarningError, Checker, DenyWarningError, ParseStateModeError, ReplayOptions, StateMode,
};
#[cfg(feature = "traffic")]
pub(crate) use conversation::Choice;
pub(crate) use conversation::{AppliedTurn, TurnContext, TurnHandler, apply_turns};
pub use pool::run;
pub(crate) use pool::{create_thread_pool, run_with_flush};
pub use sink::Batch;
pub(crate) use sink::Sink;
pub use statistics::{Interval, compute_paired_p_value};
#[cfg(feature = "cli")]
pub(crate) use summary::list_counted_codes;
pub use summary::{
    Counts, LabelFields, Labels, Metric, MissingField, RankedGroup, RecordStatistics, Summary,
};
#[cfg(feature = "traffic")]
pub(crate) use turn_streamer::TurnStreamer;
pub use verdict::{Status, Streamed, Verdict};
