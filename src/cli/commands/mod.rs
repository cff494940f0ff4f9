//! One module for each command.

pub(super) mod check;
pub(super) mod check_catalog;
pub(super) mod convert;
pub(super) mod dedupe;
pub(super) mod diff;
mod diff_load;
pub(super) mod fix;
pub(super) mod generate;
pub(super) mod load;
pub(super) mod render;
pub(super) mod replay;
pub(super) mod serve;
pub(super) mod stats;
