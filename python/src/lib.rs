//! `a2ui_batch._native`: the Python bindings of the Rust library.
//!
//! It only converts arguments and results. No lock is held while Python code runs, because any
//! Python allocation may garbage-collect a stream, which locks its state.

mod arrow;
mod assertion_presence;
mod catalog;
mod catalogs;
mod checker;
mod errors;
mod files;
mod items;
mod job;
mod json;
mod messages;
mod negotiation;
mod parser;
mod parts;
mod pool;
mod resolver;
mod run;
mod state;
mod stream;
mod surface;
mod tasks;
mod value_builder;
mod verdicts;

use pyo3::prelude::*;
use std::ffi::OsString;
use std::io::Write;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `a2ui-batch` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = a2ui_batch::cli::run(arguments);
        // Rust's runtime flushes at exit, but it does not run in an extension module.
        _ = std::io::stdout().flush();
        status
    })
}

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        arrow::NativeTable,
        catalogs::{Catalog, Catalogs},
        checker::NativeChecker,
        files::FileRun,
        messages::load_messages,
        negotiation::{Generator, read_renderer_capabilities},
        parser::{Parser, validate_payload},
        parts::{A2uiPart, convert_messages_to_a2a, convert_text_to_a2a},
        resolver::{
            A2uiFunctionContext, A2uiMessageParser, Registry, delete_by_pointer, get_by_pointer,
            is_function_call, is_path_ref, set_by_pointer,
        },
        run_command,
        state::{RendererState, Transaction},
        stream::ResponseStream,
        surface::{has_data_path, read_components},
    };

    #[pymodule_export]
    use super::tasks::{
        build_gallery, build_report, check_catalogs, classify_duplicates, compare_verdicts,
        compute_stats, convert_item, convert_items, embed_page, fix_item, fix_items,
        format_rendering_html, format_verdict_html, generate_rows, render_item, render_items,
        summarize_verdicts,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
