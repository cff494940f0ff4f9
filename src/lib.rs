//! Check, replay and load-test what language models write in A2UI.
//!
//! - A [`Parser`] reads and writes responses, and a [`RendererState`] holds what they build.
//! - A [`Checker`] returns a [`Verdict`] with every error of a response, its location and its fix.
//! - [`run`] runs a job on the records of files and directories, on every core.
//!
//! The default feature, `cli`, builds the program. For the library alone turn default features
//! off, and add `batch` for the last two of these. No feature changes a result.

// The lower layers have helpers that only optional ones call. The default build has every layer, so
// it still reports code that is dead.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod ascii;
mod work_counter;

mod json;

mod protocol;

mod diagnostic;

mod catalog;

mod state;

mod format;
mod response;

pub mod resolve;

pub mod migrate;

#[cfg(feature = "batch")]
mod input;

#[cfg(feature = "batch")]
mod evaluate;

#[cfg(feature = "batch")]
mod batch;
#[cfg(feature = "batch")]
pub mod fix;
#[cfg(feature = "batch")]
pub mod generate;
#[cfg(feature = "cli")]
pub mod report;
#[cfg(feature = "traffic")]
pub mod traffic;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

/// Runs the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

pub use bumpalo::Bump as Arena;
pub use catalog::{Catalog, CatalogError, CatalogReport, Catalogs, read_renderer_capabilities};
pub use diagnostic::{
    CatalogWarning, Category, Code, Diagnostic, Edit, Error, Fix, Interface, ParseCodeError,
    Safety, Stage,
};
pub use format::Format;
pub use json::error::JsonError;
pub use json::memory_limit::DEFAULT_MAX_RECORD_MEMORY;
pub use json::pointer::PathError;
pub use json::{Document, Member, Value};
pub use protocol::Protocol;
pub use response::{
    AfterRejection, Emissions, Emitted, EmittedMessage, ResponseStream, StreamError, StreamOptions,
    stream_response_to_parts, to_a2a_parts,
};
pub use response::{Generator, GeneratorError, Parser, Part, Processor, RawPart, validate_payload};
pub use response::{Rejection, validate_payload_with_catalog_ids};
pub use state::{RendererState, SurfaceView, UiEffect, list_surface_ids, validate_envelopes};
#[doc(hidden)]
pub use work_counter::work_done;

#[cfg(feature = "batch")]
pub use batch::{
    AllowWarningError, Batch, Checker, Counts, DenyWarningError, ParseStateModeError,
    ReplayOptions, StateMode, Status, Streamed, Summary, Verdict, convert, render, replay, run,
};
#[cfg(feature = "batch")]
pub use batch::{
    Interval, LabelFields, Labels, Metric, MissingField, RankedGroup, RecordStatistics,
    compute_paired_p_value,
};
#[cfg(feature = "batch")]
pub use batch::{dedupe, stats};
#[cfg(feature = "batch")]
pub use evaluate::{
    AssertionSource, Assertions, AssertionsById, AssertionsError, Facts, Fingerprint,
};
#[cfg(feature = "batch")]
pub use evaluate::{AssertionUsage, UnusedAssertions};
#[cfg(feature = "batch")]
pub use input::{FieldPath, Input, MemoryBudget, Record, Source, Turn};
#[cfg(feature = "batch")]
pub use input::{FieldUse, ItemError};
