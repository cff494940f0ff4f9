//! What to read, and how.

use super::field_path::FieldPath;
use crate::catalog::Catalogs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The endings of the files that are taken from a directory.
const EXTENSIONS: [&str; 13] = [
    "jsonl", "ndjson", "json", "txt", "md", "markdown", "log", "sse", "eval", "parquet", "gz",
    "zst", "zstd",
];

/// One stream of bytes to read records from.
#[derive(Debug)]
#[non_exhaustive]
pub enum Source {
    /// A file.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// A path that could not be listed or found.
    Missing(PathBuf, io::Error),
}

impl Source {
    /// The files that `path` names: itself, standard input for `-`, or for a directory the data
    /// files below it in the order of their names. Also counts the other files, which are skipped.
    pub fn expand(path: &Path) -> (Vec<Source>, usize) {
        if path == Path::new("-") {
            return (vec![Source::Stdin], 0);
        }
        let is_visible = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
        let mut sources = Vec::new();
        let mut skipped_count = 0;
        for entry in walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_visible)
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry)
                    if entry.depth() == 0
                        || (entry.file_type().is_file()
                            && has_extension(entry.path(), &EXTENSIONS)) =>
                {
                    sources.push(Source::File(entry.into_path()));
                }
                Ok(_) => skipped_count += 1,
                Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => {}
                Err(error) if error.depth() > 0 && error.path().is_some_and(is_unused_link) => {
                    skipped_count += 1;
                }
                Err(error) => {
                    let path = error.path().unwrap_or(path).to_owned();
                    sources.push(Source::Missing(
                        path,
                        error
                            .into_io_error()
                            .unwrap_or_else(|| io::Error::other("the links form a loop")),
                    ));
                }
            }
        }
        (sources, skipped_count)
    }

    /// The name that verdicts give it.
    pub fn name(&self) -> String {
        match self {
            Source::File(path) | Source::Missing(path, _) => path.display().to_string(),
            Source::Stdin => "<stdin>".into(),
        }
    }

    /// Its size in bytes, if that can be known.
    pub fn size(&self) -> Option<u64> {
        match self {
            Source::File(path) => path
                .metadata()
                .ok()
                .filter(|metadata| metadata.is_file())
                .map(|metadata| metadata.len()),
            Source::Stdin => None,
            Source::Missing(..) => Some(0),
        }
    }

    pub(super) fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        match self {
            Source::File(path) => {
                let file = std::fs::File::open(path)?;
                // Output that is piped back into the file would never end. A special file has size 0.
                let size = file.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len());
                #[cfg(target_os = "linux")]
                if size == 0 {
                    super::pipe::enlarge_pipe(&file);
                }
                let limit = if size > 0 { size } else { u64::MAX };
                Ok(Box::new(io::BufReader::new(file.take(limit))))
            }
            Source::Stdin => {
                #[cfg(target_os = "linux")]
                super::pipe::enlarge_pipe(io::stdin());
                Ok(Box::new(io::stdin()))
            }
            Source::Missing(_, error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Returns whether `path` is a dangling link whose name is not that of a data file.
fn is_unused_link(path: &Path) -> bool {
    path.is_symlink() && matches!(path.try_exists(), Ok(false)) && !has_extension(path, &EXTENSIONS)
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| {
        extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// A dataset: its sources, and where its rows keep things.
#[derive(Debug)]
#[non_exhaustive]
pub struct Input {
    /// Read in this order.
    pub sources: Vec<Source>,
    /// Where the output is. Each value that it names is a turn. By default the layout is recognised.
    pub field: Option<FieldPath>,
    /// Where the id is. By default `id`.
    pub id_field: Option<FieldPath>,
    /// Where the conversation is named, if its turns are rows of their own.
    pub session_field: Option<FieldPath>,
    /// With a `session_field`: rows that differ in one of these fields, such as the model, are
    /// different conversations although they name the same one.
    pub session_scope_fields: Vec<FieldPath>,
    /// Other fields that the job reads. A columnar file skips the columns that nothing names.
    pub other_fields: Vec<FieldPath>,
    /// Whether [`Record::fields`](super::Record::fields) has every field of a JSON row, as it does
    /// by default. With `false` it has only those that are named here, and a string that nothing
    /// reads, such as a system prompt, is not decoded.
    pub decodes_all_fields: bool,
    /// The catalogs that the job checks against. A tool call that names no catalog takes its catalog
    /// from them; with `None` it takes the basic catalog.
    pub catalogs: Option<Catalogs>,
    /// Whether the job writes records out again, and so needs all of each.
    pub whole_rows: bool,
    /// Whether to read only the last turn of each conversation.
    pub last_turn_only: bool,
    /// A record of more bytes than this is rejected.
    pub max_record_bytes: usize,
    /// A record that needs more bytes of memory than this is rejected. The threads share it.
    pub max_record_memory: usize,
}

impl Input {
    /// The default of [`max_record_bytes`](Self::max_record_bytes): 64 MiB.
    pub const MAX_RECORD_BYTES: usize = 64 << 20;

    /// These sources, with every layout recognised.
    pub fn new(sources: Vec<Source>) -> Self {
        Input {
            sources,
            field: None,
            id_field: None,
            session_field: None,
            session_scope_fields: Vec::new(),
            other_fields: Vec::new(),
            decodes_all_fields: true,
            catalogs: None,
            whole_rows: false,
            last_turn_only: false,
            max_record_bytes: Self::MAX_RECORD_BYTES,
            max_record_memory: crate::DEFAULT_MAX_RECORD_MEMORY,
        }
    }

    /// Adds the sources that `path` [names](Source::expand). Returns a note for the user if that
    /// passes over any file.
    pub fn add_path(&mut self, path: &Path) -> Option<String> {
        let (sources, count) = Source::expand(path);
        self.sources.extend(sources);
        let path = path.display();
        (count > 0).then(|| {
            format!("{path}: passed over {count} file(s) with other endings; name one to read it")
        })
    }

    /// Returns the id field, the session field and the other named fields.
    #[inline]
    pub(super) fn list_named_fields(&self) -> impl Iterator<Item = &FieldPath> {
        self.id_field.iter().chain(&self.session_field).chain(&self.other_fields)
    }

    /// Returns whether any named field starts with `key`.
    pub(super) fn names_key(&self, key: &str) -> bool {
        self.list_named_fields().any(|field| field.starts_with_key(key))
    }

    /// The files among the sources.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|source| match source {
            Source::File(path) => Some(&**path),
            _ => None,
        })
    }
}
