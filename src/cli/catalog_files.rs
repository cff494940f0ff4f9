//! Loads the catalog files on the command line, and names the file in each error.

use crate::{Catalog, Catalogs};
use anyhow::{Context, Result};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The catalogs of several files. A renderer's capabilities may hold more than one.
#[derive(Default)]
pub struct CatalogFiles<'a> {
    catalogs: Vec<Catalog>,
    /// The file of each of `catalogs`.
    paths: Vec<&'a Path>,
}

impl<'a> CatalogFiles<'a> {
    pub fn load(paths: &'a [PathBuf]) -> Result<Self> {
        let mut files = CatalogFiles::default();
        for path in paths {
            let text = read_text(path)?;
            files.add_document(path, &text).with_context(|| path.display().to_string())?;
        }
        Ok(files)
    }

    /// Adds the catalogs in `text`, the contents of the file at `path`.
    fn add_document(&mut self, path: &'a Path, text: &str) -> Result<(), crate::CatalogError> {
        for catalog in Catalog::parse_all(text)? {
            self.catalogs.push(catalog.with_file_name(path));
            self.paths.push(path);
        }
        Ok(())
    }

    /// Returns the set of these catalogs and the basic ones.
    pub fn compile(self) -> Result<Catalogs> {
        Catalogs::with_basic(self.catalogs).map_err(|error| {
            let path = error.index.and_then(|index| self.paths.get(index));
            let context = path.map_or("--catalog".into(), |path| path.display().to_string());
            anyhow::Error::new(error).context(context)
        })
    }
}

/// Reads the file at `path`, which is UTF-8 unless it starts with a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| encoding_rs_io::DecodeReaderBytes::new(file).read_to_string(&mut text))
        .with_context(|| path.display().to_string())?;
    Ok(text)
}
