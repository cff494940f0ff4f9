//! Keeps a run from reading the file that it prints to, which it would otherwise judge as input or
//! copy without end.

use super::console::print_note;
use crate::Source;
use anyhow::{Result, bail};
use same_file::Handle;
use std::path::PathBuf;

/// Removes from `sources` each file of a directory that is standard output or standard error.
///
/// # Errors
///
/// Returns an error if such a file is standard input, or is one of `named_paths`.
pub fn remove_own_output(sources: &mut Vec<Source>, named_paths: &[PathBuf]) -> Result<()> {
    for (stream_name, stream) in [("output", Handle::stdout()), ("error", Handle::stderr())] {
        let Ok(stream) = stream else { continue };
        if !stream.as_file().metadata().is_ok_and(|metadata| metadata.is_file()) {
            continue;
        }
        for source in sources.extract_if(.., |source| is_same_file(source, &stream)) {
            let name = source.name();
            if !matches!(&source, Source::File(path) if !named_paths.contains(path)) {
                bail!("{name} is both an input and standard {stream_name}; print to another file");
            }
            print_note(&format!("{name}: not read, as it is standard {stream_name}"));
        }
    }
    Ok(())
}

fn is_same_file(source: &Source, stream: &Handle) -> bool {
    let handle = match source {
        // Opening a named pipe would block, or take its data.
        Source::File(path) if source.size().is_some() => Handle::from_path(path),
        Source::Stdin => Handle::stdin(),
        _ => return false,
    };
    handle.is_ok_and(|handle| handle == *stream)
}
