//! `render`, and its gallery.

use super::{convert_template_error, create_value_error};
use crate::checker::NativeChecker;
use crate::run::{Items, run_item, run_items};
use crate::verdicts::SerializedVerdict;
use a2ui_batch::render::Renderer;
use a2ui_batch::report::html::{Gallery, GalleryBatch, PageHeader};
use a2ui_batch::resolve::Resolver;
use a2ui_batch::{Arena, Record, Summary};
use pyo3::prelude::*;

/// The verdict, the surfaces as JSON, and their outline.
type PyRendering<'py> = (Bound<'py, PyAny>, String, String);

struct SerializedRendering {
    verdict: SerializedVerdict,
    surfaces: String,
    outline: String,
}

impl SerializedRendering {
    fn new<'a>(renderer: &'a Renderer, arena: &'a Arena, record: &Record<'a>) -> Self {
        let rendering = renderer.render_record(arena, record);
        let mut outline = String::new();
        rendering.write_outline(0, &mut outline);
        SerializedRendering {
            verdict: SerializedVerdict::new(record, &rendering.verdict),
            surfaces: rendering.surfaces.to_string(),
            outline,
        }
    }

    fn into_python(self, py: Python<'_>) -> PyResult<PyRendering<'_>> {
        Ok((self.verdict.into_python(py)?, self.surfaces, self.outline))
    }
}

fn create_renderer(native_checker: &NativeChecker, locale: &str) -> PyResult<Renderer> {
    let resolver = Resolver::new().with_locale(locale).map_err(create_value_error)?;
    Ok(Renderer::new(native_checker.checker.clone(), resolver))
}

/// Returns what `item` displays.
#[pyfunction]
pub fn render_item<'py>(
    native_checker: &NativeChecker,
    item: &Bound<'py, PyAny>,
    locale: &str,
) -> PyResult<PyRendering<'py>> {
    let renderer = create_renderer(native_checker, locale)?;
    let rendering = run_item(item, &native_checker.build_input(), |arena, record| {
        SerializedRendering::new(&renderer, arena, record)
    })?;
    rendering.into_python(item.py())
}

/// Returns what each of `items` displays.
#[pyfunction]
pub fn render_items<'py>(
    py: Python<'py>,
    native_checker: &NativeChecker,
    items: Items<'py>,
    locale: &str,
) -> PyResult<Vec<PyRendering<'py>>> {
    let renderer = create_renderer(native_checker, locale)?;
    let mut renderings = Vec::new();
    run_items(
        &items,
        &native_checker.build_input(),
        |arena, record| SerializedRendering::new(&renderer, arena, record),
        |rendering| {
            renderings.push(rendering.into_python(py)?);
            Ok(())
        },
    )?;
    Ok(renderings)
}

/// Returns the page that draws `items`, and the number of items that it has no room for.
#[pyfunction]
pub fn build_gallery(
    native_checker: &NativeChecker,
    items: Items<'_>,
    locale: &str,
    title: &str,
) -> PyResult<(String, usize)> {
    let renderer = create_renderer(native_checker, locale)?;
    let mut input = native_checker.build_input();
    input.decodes_all_fields = true;
    let gallery = Gallery::default();
    let mut summary = Summary::default();
    run_items(
        &items,
        &input,
        |arena, record| {
            let rendering = renderer.render_record(arena, record);
            let mut views = GalleryBatch::default();
            gallery.collect_record(arena, record, &rendering, &mut views);
            (rendering.verdict, views)
        },
        |(verdict, views)| {
            summary.add(&verdict);
            gallery.add_batch(views);
            Ok(())
        },
    )?;
    let header = PageHeader { title, command_line: "a2ui_batch.gallery" };
    gallery.into_page(&header, &summary).map_err(convert_template_error)
}
