//! The options of `a2ui_batch.Checker` in the library's types, and the verdicts on items.

use crate::arrow::{NativeTable, TableBuilder};
use crate::assertion_presence::AssertionPresence;
use crate::catalogs::Catalogs;
use crate::errors;
use crate::run::{Items, run_item, run_items};
use crate::verdicts::SerializedVerdict;
use a2ui_batch::{AssertionSource, Checker, FieldPath, Input, Record, ReplayOptions, Verdict};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::num::NonZeroUsize;

/// The library's checker, and the options for reading its records.
#[pyclass(frozen, module = "a2ui_batch._native")]
#[derive(Clone)]
pub struct NativeChecker {
    pub checker: Checker,
    pub per_turn: bool,
    field: Option<FieldPath>,
    id_field: Option<FieldPath>,
    session_field: Option<FieldPath>,
    last_turn: bool,
    max_record_bytes: usize,
}

impl NativeChecker {
    /// Returns the options for reading records, with no sources.
    pub fn build_input(&self) -> Input {
        let mut input = Input::new(Vec::new());
        input.field = self.field.clone();
        input.id_field = self.id_field.clone();
        input.session_field = self.session_field.clone();
        input.catalogs = Some(self.checker.catalogs.clone());
        input.decodes_all_fields = false;
        input.last_turn_only = self.last_turn;
        input.max_record_bytes = self.max_record_bytes;
        input.max_record_memory = self.checker.max_record_memory;
        match &self.checker.assertions {
            Some(AssertionSource::Field(field)) => input.other_fields.push(field.clone()),
            // A table's ids are beside the column that is checked.
            Some(AssertionSource::ById(_)) => input.other_fields.extend("id".parse().ok()),
            _ => {}
        }
        input
    }

    /// Checks `items`. `convert` runs on a worker for each verdict, and `consume` gets its results.
    fn check_items<R: Send>(
        &self,
        items: &Items<'_>,
        convert: impl Fn(&Record<'_>, Verdict) -> R + Sync,
        mut consume: impl FnMut(R) -> PyResult<()>,
    ) -> PyResult<()> {
        let input = self.build_input();
        let presence = AssertionPresence::new(self.checker.assertions.as_ref());
        if self.per_turn {
            run_items(
                items,
                &input,
                |arena, record| -> Vec<R> {
                    presence.mark_record(record);
                    let verdicts = self.checker.check_each_turn(arena, record);
                    verdicts.into_iter().map(|verdict| convert(record, verdict)).collect()
                },
                |results| results.into_iter().try_for_each(&mut consume),
            )?;
        } else {
            run_items(
                items,
                &input,
                |arena, record| {
                    presence.mark_record(record);
                    convert(record, self.checker.check_record(arena, record))
                },
                consume,
            )?;
        }
        presence.verify_found()
    }
}

#[pymethods]
impl NativeChecker {
    /// `assertions` is the text of a file of them.
    #[new]
    #[pyo3(text_signature = "(catalogs, **options)", signature = (
        catalogs, *, format="auto", state="auto", lint=false, deny=Vec::new(), allow=Vec::new(),
        require_ui=false, stream=false, chunk_size=None, progressive_keys=None, assertions=None,
        assertions_field=None, facts=false, feedback=false, per_turn=false, field=None,
        id_field=None, session_field=None, last_turn=false, max_record_size=None,
        max_record_memory=None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        catalogs: &Catalogs,
        format: &str,
        state: &str,
        lint: bool,
        deny: Vec<String>,
        allow: Vec<String>,
        require_ui: bool,
        stream: bool,
        chunk_size: Option<NonZeroUsize>,
        progressive_keys: Option<Vec<String>>,
        assertions: Option<&str>,
        assertions_field: Option<&str>,
        facts: bool,
        feedback: bool,
        per_turn: bool,
        field: Option<&str>,
        id_field: Option<&str>,
        session_field: Option<&str>,
        last_turn: bool,
        max_record_size: Option<NonZeroUsize>,
        max_record_memory: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        let mut checker = Checker::new(catalogs.inner.clone());
        if format != "auto" {
            checker.format = Some(errors::parse_argument(format)?);
        }
        checker.state = errors::parse_argument(state)?;
        checker.lint = lint;
        checker.requires_ui = require_ui;
        checker.adds_facts = facts;
        checker.adds_feedback = feedback;
        checker.max_record_memory =
            max_record_memory.map_or(checker.max_record_memory, usize::from);
        checker.interface = a2ui_batch::Interface::Python;
        for name in &deny {
            let result = checker.deny_warning(errors::parse_argument(name)?);
            result.map_err(|error| PyValueError::new_err(error.to_string()))?;
        }
        for name in &allow {
            let result = checker.allow_warning(errors::parse_argument(name)?);
            result.map_err(|error| PyValueError::new_err(error.to_string()))?;
        }
        if stream || chunk_size.is_some() || progressive_keys.is_some() {
            let mut options = ReplayOptions::new(chunk_size);
            if let Some(keys) = progressive_keys {
                options.stream.progressive_keys = keys.into_iter().collect();
            }
            checker.stream = Some(options);
        }
        if let Some(text) = assertions {
            let convert_error = |error| PyValueError::new_err(format!("assertions: {error}"));
            let source = AssertionSource::from_text(text).map_err(convert_error)?;
            source.validate_names(&checker.catalogs).map_err(convert_error)?;
            checker.assertions = Some(source);
        }
        if let Some(path) = assertions_field {
            checker.assertions = Some(AssertionSource::Field(errors::parse_argument(path)?));
        }
        Ok(NativeChecker {
            checker,
            per_turn,
            field: field.map(errors::parse_argument).transpose()?,
            id_field: id_field.map(errors::parse_argument).transpose()?,
            session_field: session_field.map(errors::parse_argument).transpose()?,
            last_turn,
            max_record_bytes: max_record_size.map_or(Input::MAX_RECORD_BYTES, usize::from),
        })
    }

    /// Returns the verdicts on `item`: one, or with `per_turn` one for each turn. Its first
    /// `history_turn_count` turns only set up the state.
    fn check<'py>(
        &self,
        item: &Bound<'py, PyAny>,
        history_turn_count: usize,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let serialized = run_item(item, &self.build_input(), |arena, record| -> Vec<_> {
            let mut record = record.clone();
            if !self.last_turn {
                record.given = record.given.max(history_turn_count);
            }
            let verdicts = if self.per_turn {
                self.checker.check_each_turn(arena, &record)
            } else {
                vec![self.checker.check_record(arena, &record)]
            };
            verdicts.iter().map(|verdict| SerializedVerdict::new(&record, verdict)).collect()
        })?;
        serialized.into_iter().map(|verdict| verdict.into_python(item.py())).collect()
    }

    /// Returns the verdicts on `items`, as a list.
    fn check_many<'py>(&self, items: Items<'py>) -> PyResult<Bound<'py, PyList>> {
        let py = items.data.py();
        let verdicts = PyList::empty(py);
        self.check_items(
            &items,
            |record, verdict| SerializedVerdict::new(record, &verdict),
            |verdict| verdicts.append(verdict.into_python(py)?),
        )?;
        Ok(verdicts)
    }

    /// Returns the verdicts on `items`, as an Arrow table.
    fn check_arrow(&self, items: Items<'_>) -> PyResult<NativeTable> {
        let mut table = TableBuilder::new(self);
        self.check_items(
            &items,
            |record, verdict| (record.row, verdict),
            |(row, verdict)| table.add_verdict(row, verdict),
        )?;
        table.finish()
    }

    /// Returns those of the columns `names` that the options or `other_fields` name.
    fn select_side_columns(
        &self,
        mut names: Vec<String>,
        other_fields: Vec<String>,
    ) -> PyResult<Vec<String>> {
        let mut input = self.build_input();
        input.field = None;
        for path in &other_fields {
            input.other_fields.push(errors::parse_argument(path)?);
        }
        names.retain(|name| input.names_field(name));
        Ok(names)
    }
}
