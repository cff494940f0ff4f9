//! Output files that are written completely or not at all, and never overwrite an input.

use super::console::print_note;
use super::signals::{SignalSet, spawn_signal_handler};
use anyhow::{Context, Result, bail};
use same_file::Handle;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use tempfile::TempPath;

const WRITE_BUFFER_BYTES: usize = 1 << 16;

/// The shell's convention: 128 plus the number of SIGINT.
const INTERRUPTED_EXIT_CODE: i32 = 130;

/// The temporary files to remove if the program is interrupted.
static TEMPORARY_PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Returns an error if two of `outputs` are the same file, or if one of them is among `inputs` or
/// is standard input.
pub fn check_output_paths<'p>(
    outputs: &[&Path],
    inputs: impl Iterator<Item = &'p Path>,
) -> Result<()> {
    let mut resolved_paths = Vec::new();
    let mut existing_outputs = Vec::new();
    for path in outputs.iter().filter(|path| !is_special_file(path)) {
        if let Some(resolved) = resolve_path(path) {
            if resolved_paths.contains(&resolved) {
                bail!("{} is named for two outputs", path.display());
            }
            resolved_paths.push(resolved);
        }
        if let Ok(handle) = Handle::from_path(path) {
            existing_outputs.push((path, handle));
        }
    }
    if existing_outputs.is_empty() {
        return Ok(());
    }
    let input_handles = inputs.filter(|path| path.is_file()).map(Handle::from_path);
    for input in input_handles.chain([Handle::stdin()]).flatten() {
        if let Some((path, _)) = existing_outputs.iter().find(|(_, output)| *output == input) {
            bail!("{} is also an input, and would be overwritten", path.display());
        }
    }
    Ok(())
}

/// Returns true if `path` exists and is not a regular file. A pipe or a device cannot be replaced
/// by a rename, so it is written directly.
fn is_special_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Returns the canonical form of `path`, of which only the directory must exist.
fn resolve_path(path: &Path) -> Option<PathBuf> {
    if let Ok(resolved) = path.canonicalize() {
        return Some(resolved);
    }
    Some(get_parent_directory(path).canonicalize().ok()?.join(path.file_name()?))
}

fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns standard output or standard error if `path` is the same file, such as `/dev/stdout`
/// when the shell has redirected that to a file.
fn find_standard_stream(path: &Path) -> Option<Handle> {
    let handle = Handle::from_path(path).ok()?;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|stream| *stream == handle)
}

/// A file that is written under a temporary name and renamed by [`commit`](Self::commit).
/// Dropping it removes the temporary file.
pub struct AtomicFile {
    writer: BufWriter<File>,
    target_path: PathBuf,
    /// `None` if the target is written directly.
    temporary_path: Option<TempPath>,
}

impl AtomicFile {
    pub fn create(path: &Path) -> Result<AtomicFile> {
        AtomicFile::open_target(path).with_context(|| format_write_error(path))
    }

    fn open_target(path: &Path) -> io::Result<AtomicFile> {
        if is_special_file(path) {
            return Ok(AtomicFile::new(File::options().write(true).open(path)?, path.into(), None));
        }
        if let Some(stream) = find_standard_stream(path) {
            return Ok(AtomicFile::new(stream.as_file().try_clone()?, path.into(), None));
        }
        let target_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let create_new = |path: &Path| File::options().write(true).create_new(true).open(path);
        let (file, temporary_path) = tempfile::Builder::new()
            .prefix(".a2ui-batch-")
            .make_in(get_parent_directory(&target_path), create_new)?
            .into_parts();
        if let Ok(metadata) = target_path.metadata() {
            file.set_permissions(metadata.permissions())?;
        }
        if let Ok(mut paths) = TEMPORARY_PATHS.lock() {
            paths.push(temporary_path.to_owned());
        }
        Ok(AtomicFile::new(file, target_path, Some(temporary_path)))
    }

    fn new(file: File, target_path: PathBuf, temporary_path: Option<TempPath>) -> Self {
        let writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
        AtomicFile { writer, target_path, temporary_path }
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).with_context(|| format_write_error(&self.target_path))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().with_context(|| format_write_error(&self.target_path))
    }

    /// Flushes the file and renames it to its target.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        let Some(temporary_path) = self.temporary_path else { return Ok(()) };
        temporary_path
            .persist(&self.target_path)
            .map_err(|error| error.error)
            .with_context(|| format_write_error(&self.target_path))
    }
}

fn format_write_error(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Makes a shutdown or hangup signal remove the temporary files and exit.
pub fn install_cleanup_handler() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        // Without a handler, the only effect is that hidden temporary files remain.
        _ = spawn_signal_handler(SignalSet::ShutdownOrHangup, clean_up_and_exit);
    });
}

fn clean_up_and_exit() {
    if let Ok(paths) = TEMPORARY_PATHS.lock() {
        for path in paths.iter() {
            _ = std::fs::remove_file(path);
        }
    }
    print_note("interrupted; no file was written");
    std::process::exit(INTERRUPTED_EXIT_CODE);
}
