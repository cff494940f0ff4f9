//! Computes what a surface displays: reads bindings, calls functions and expands templates.
//!
//! - A [`Resolver`] holds a locale and the functions. It resolves one value against a data model,
//!   or every surface of a [`RendererState`](crate::RendererState) to a tree.
//! - [`get_by_pointer`], [`set_by_pointer`] and [`delete_by_pointer`] operate on a data model.
//! - A [`MessageParser`] parses messages from JSON Lines as they arrive.
//!
//! Resolving never fails: a value that cannot be evaluated resolves to nothing, with a warning.
//! All work is charged to one budget, which grows linearly with the input.

mod budget;
mod check_rules;
mod coerce;
mod eval;
mod expected_type;
mod expression;
mod functions;
mod inputs;
mod lints;
mod literal_bindings;
mod locale;
pub(crate) mod outline;
mod pointer_access;
mod props;
mod regex;
mod resolver;
mod scope;
mod tree;

pub use crate::response::message_parser::{MessageParser, Skipped};
pub(crate) use budget::OutputBudget;
pub use eval::Call;
pub(crate) use eval::normalize_v0_8_path;
pub(crate) use expression::parse_template_in;
pub use expression::{ExpressionError, parse_template};
pub use locale::LocaleError;
pub use pointer_access::{
    delete_by_pointer, get_by_pointer, is_function_call, is_path_ref, set_by_pointer,
};
pub use resolver::{Resolved, ResolvedSurface, Resolver};
pub(crate) use resolver::{
    add_lint_warnings, resolve_rejected_surface, resolve_surface, visit_resolved_nodes,
};
pub use scope::Scope;
