//! The flags that several commands share, each defined once.

use super::catalog_files::CatalogFiles;
use super::console;
use super::own_output::remove_own_output;
use super::value_parsers::{parse_memory_size, parse_size};
use crate::replay::Replayer;
use crate::{Catalogs, Checker, FieldPath, Format, Input, Protocol, Source, StateMode};
use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

// The sources, and the fields to read from each row.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputOptions {
    /// Files or directories; `-` or nothing for standard input
    #[arg(value_name = "PATH", help_heading = None)]
    paths: Vec<PathBuf>,
    /// Where the model's output is in each row, such as `turns[].raw_output`
    #[arg(long, value_name = "PATH")]
    field: Option<FieldPath>,
    /// Where the id is in each row [default: id]
    #[arg(long, value_name = "PATH")]
    id_field: Option<FieldPath>,
    /// Where the conversation is named, if each of its turns is a row
    #[arg(long, value_name = "PATH")]
    session_field: Option<FieldPath>,
    /// Read only the last turn of each conversation
    #[arg(long)]
    last_turn: bool,
    /// Reject a record larger than this, such as 500k, 64M or 1G
    #[arg(long, value_name = "SIZE", default_value = "64M", value_parser = parse_size)]
    max_record_size: usize,
    /// Reject a record that needs more memory than this; the threads share it
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = parse_memory_size)]
    max_record_memory: usize,
    /// How many threads to use, up to 32 [default: every core]
    #[arg(short = 'j', long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

impl InputOptions {
    /// Returns the paths as they were given, for a report.
    pub fn format_paths(&self) -> String {
        let names: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        if names.is_empty() { "standard input".into() } else { names.join(", ") }
    }

    pub fn build_input(&self, catalogs: &Catalogs) -> Result<Input> {
        self.build_input_from(&self.paths, catalogs)
    }

    /// Returns the input of `paths`, read with these flags.
    pub fn build_input_from(&self, paths: &[PathBuf], catalogs: &Catalogs) -> Result<Input> {
        if paths.is_empty() && std::io::stdin().is_terminal() {
            bail!("name a file or directory, or pipe records in");
        }
        let sources = if paths.is_empty() { vec![Source::Stdin] } else { Vec::new() };
        let mut input = Input::new(sources);
        for path in paths {
            if let Some(note) = input.add_path(path) {
                console::print_note(&note);
            }
        }
        remove_own_output(&mut input.sources, paths)?;
        input.field = self.field.clone();
        input.id_field = self.id_field.clone();
        input.catalogs = Some(catalogs.clone());
        input.decodes_all_fields = false;
        input.session_field = self.session_field.clone();
        input.last_turn_only = self.last_turn;
        input.max_record_memory = self.max_record_memory;
        input.max_record_bytes = self.max_record_size;
        Ok(input)
    }
}

// The format, protocol version, catalogs and state to validate responses against.
#[derive(clap::Args)]
#[command(next_help_heading = "Protocol")]
pub struct ProtocolOptions {
    /// The format of the blocks
    #[arg(long, default_value = "auto", value_parser = list_format_names().map(|name| FormatChoice(name.parse().ok())))]
    format: FormatChoice,
    /// Require this version: v0.8, v0.9, v0.9.1, v1.0 or 1.0
    #[arg(long, value_name = "VERSION")]
    protocol: Option<Protocol>,
    /// Load a catalog, or those in a renderer's capabilities; the basic catalogs stay available (repeatable)
    #[arg(long, value_name = "FILE")]
    catalog: Vec<PathBuf>,
    /// Read the catalog id OLD as NEW, which may be `basic` (repeatable)
    #[arg(long, value_name = "OLD=NEW")]
    catalog_alias: Vec<String>,
    /// The renderer's state at the start of a turn
    ///
    /// chat: nothing. canvas: what earlier turns left. auto: the same, but creating an existing
    /// surface again replaces it, with a warning. payload: whatever surfaces the turn only updates.
    #[arg(long, value_name = "MODE", default_value = "auto",
        value_parser = PossibleValuesParser::new(["auto", "chat", "canvas", "payload"]).try_map(|name| name.parse::<StateMode>()))]
    state: StateMode,
}

/// `None` is `auto`.
#[derive(Clone, Copy)]
struct FormatChoice(Option<Format>);

fn list_format_names() -> PossibleValuesParser {
    ["auto"].into_iter().chain(Format::ALL.iter().map(|format| format.name())).into()
}

impl ProtocolOptions {
    pub fn iter_catalog_paths(&self) -> impl Iterator<Item = &Path> {
        self.catalog.iter().map(PathBuf::as_path)
    }

    pub fn build_checker(&self) -> Result<Checker> {
        let mut catalogs = CatalogFiles::load(&self.catalog)?.compile()?;
        for alias in &self.catalog_alias {
            let (old, new) = alias
                .split_once('=')
                .with_context(|| format!("--catalog-alias {alias}: write it as OLD=NEW"))?;
            catalogs = catalogs.alias(old, new).context("--catalog-alias")?;
        }
        let mut checker = Checker::new(self.protocol.into_iter().fold(catalogs, Catalogs::demand));
        checker.format = self.format.0;
        checker.state = self.state;
        checker.interface = crate::Interface::Command;
        Ok(checker)
    }
}

// How to split responses into chunks, and which strings to heal.
#[derive(clap::Args)]
#[command(next_help_heading = "Streaming")]
pub struct StreamingOptions {
    /// Characters per chunk [default: the recorded chunks, or else 40]
    #[arg(long, value_name = "N")]
    chunk_size: Option<NonZeroUsize>,
    /// Keys under which a string is closed early while it arrives; '' for none [default: text]
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    progressive_keys: Option<Vec<String>>,
}

impl StreamingOptions {
    /// Returns true if any of these flags is on the command line.
    pub fn has_any_flag(&self) -> bool {
        self.chunk_size.is_some() || self.progressive_keys.is_some()
    }

    pub fn build_replayer(&self, checker: Checker) -> Replayer {
        let mut replayer = Replayer::new(checker);
        replayer.chunk_size = self.chunk_size;
        if let Some(keys) = &self.progressive_keys {
            replayer.options.progressive_keys =
                keys.iter().filter(|key| !key.is_empty()).cloned().collect();
        }
        replayer
    }
}
