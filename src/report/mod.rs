//! Output formats: terminal text, Markdown, HTML, JUnit XML, the diff of two runs, and the results
//! of checking catalogs.

pub mod catalog;
pub mod diff;
pub mod html;
pub(crate) mod junit;
pub mod markdown;
mod number;
mod ranking;
pub(crate) mod repeats;
pub mod stats;
mod summary_tables;
mod table;
pub mod terminal;
pub(crate) mod unknown_layouts;
