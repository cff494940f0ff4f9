//! Rewrites records in another format, or in a later protocol version.
//!
//! Only the model's blocks change; the rest of a row keeps its bytes. A record is rewritten whole
//! or not at all, and only if its new row, read back with default flags, has the same status and
//! the same UI. An invalid history turn does not make a record invalid, so it is left unchanged.

mod error;
mod handler;
mod loss;
mod read_back;
mod turn_writer;

use super::checker::Checker;
use super::conversation::apply_turns;
use super::rewrite::{build_read_back_checker, edit_row, write_row};
use super::verdict::Verdict;
use crate::diagnostic::{Diagnostic, OptionHelp, OptionId};
use crate::format::Format;
use crate::input::{Record, Turn};
use crate::json::Value;
use crate::protocol::Protocol;
use bumpalo::Bump;
use error::{ConvertError, build_portability_note};
use handler::{ConvertHandler, RewrittenTurns, Target};
use read_back::ReadBackHandler;

/// Rewrites the blocks of records in a target format or version. Threads can share it.
///
/// ```
/// use a2ui_batch::convert::Converter;
/// use a2ui_batch::{Catalogs, Checker, Format};
///
/// let converter = Converter::new(Checker::new(Catalogs::basic()), Format::Atom);
/// let atom = converter.convert(r#"Here. <a2ui>surface("s") root = Text("Hi")</a2ui>"#);
/// assert_eq!(atom.unwrap(), "Here. <a2ui>\n(surface \"s\")\n(Text :text \"Hi\")\n</a2ui>");
/// ```
#[derive(Clone, Debug)]
pub struct Converter {
    checker: Checker,
    read_back_checker: Checker,
    /// The format to write, or `None` for that of each record's first block.
    pub format: Option<Format>,
    /// The version to migrate to, or `None` to keep that of each record.
    pub protocol: Option<Protocol>,
    /// Whether a record is converted although content is dropped or changed.
    pub allows_loss: bool,
}

/// The outcome of converting a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conversion {
    /// It was rewritten, and its messages have this protocol version.
    Done(Protocol),
    /// It was in the target format and version already, and was written unchanged.
    Unchanged,
    /// It has only text.
    NoUi,
    /// It is invalid or unreadable, or cannot be rewritten, and was written unchanged.
    Refused(Box<Diagnostic>),
}

/// The outcome of converting a record, with the details of one that was rewritten.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConversionReport {
    /// The outcome.
    pub conversion: Conversion,
    /// What was dropped or changed, as [`Converter::allows_loss`] permits.
    pub losses: Vec<Diagnostic>,
    /// A form in the new row that the official SDK does not read.
    pub portability_note: Option<Diagnostic>,
    /// The version that the new row is read as with default flags. It differs from the record's own
    /// where a compact format cannot tell the two apart.
    pub read_back_protocol: Option<Protocol>,
    /// The size of the model's turns in the old row.
    pub old_bytes: usize,
    /// The size of the model's turns in the new row.
    pub new_bytes: usize,
}

impl ConversionReport {
    fn new(conversion: Conversion) -> Self {
        ConversionReport {
            conversion,
            losses: Vec::new(),
            portability_note: None,
            read_back_protocol: None,
            old_bytes: 0,
            new_bytes: 0,
        }
    }
}

/// The result of one pass over a record.
struct Pass<'a> {
    /// The verdict on the record before the pass.
    verdict: Verdict,
    /// The new record, or `None` if no turn had to change.
    edited: Option<Record<'a>>,
}

impl Converter {
    /// Creates a converter to the format `to` that reads records as `checker` does.
    pub fn new(checker: Checker, to: Format) -> Self {
        Converter::with_targets(checker, Some(to), None)
    }

    /// Creates a converter that writes `format` and migrates to `protocol`. With `None`, each record
    /// keeps its own.
    pub fn with_targets(
        checker: Checker,
        format: Option<Format>,
        protocol: Option<Protocol>,
    ) -> Self {
        let read_back_checker = build_read_back_checker(&checker);
        Converter { checker, read_back_checker, format, protocol, allows_loss: false }
    }

    /// Returns `response` with its blocks rewritten. It is read as [`Checker::check`] reads it.
    ///
    /// # Errors
    ///
    /// Returns the first error of `response`, or the reason why it cannot be rewritten.
    pub fn convert(&self, response: &str) -> Result<String, Box<Diagnostic>> {
        let arena = Bump::new();
        let turns = [Turn::Text(response)];
        let mut record = Record::new(&turns);
        self.checker.read_tool_calls(&arena, &mut record);
        let mut report = ConversionReport::new(Conversion::Unchanged);
        let edited = self.rewrite_record(&arena, &record, &mut report)?;
        let new_response = edited.and_then(|edited| edited.turns.ok()?.first()?.text());
        Ok(new_response.unwrap_or(response).to_owned())
    }

    /// Appends `record` as one line: the row it came in, or a JSON row if its file has no lines.
    pub fn convert_record<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        out: &mut Vec<u8>,
    ) -> Conversion {
        self.convert_and_report(arena, record, out).conversion
    }

    /// Like [`convert_record`](Self::convert_record), and also returns the losses and the sizes.
    pub fn convert_and_report<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        out: &mut Vec<u8>,
    ) -> ConversionReport {
        let mut report = ConversionReport::new(Conversion::Unchanged);
        match self.rewrite_record(arena, record, &mut report) {
            Ok(Some(edited)) => {
                write_row(&edited, out);
                report.old_bytes = measure_turns(record);
                report.new_bytes = measure_turns(&edited);
            }
            Ok(None) => write_row(record, out),
            Err(error) => {
                write_row(record, out);
                report = ConversionReport::new(Conversion::Refused(error));
            }
        }
        report
    }

    /// Returns the new record, or `None` if `record` needs no change, and fills in `report`.
    fn rewrite_record<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        report: &mut ConversionReport,
    ) -> Result<Option<Record<'a>>, Box<Diagnostic>> {
        let first_target = match self.protocol {
            Some(protocol) => Target::Protocol(protocol),
            None => Target::Format(self.format.unwrap_or(Format::Json)),
        };
        let Pass { verdict, mut edited } =
            self.run_pass(arena, &self.checker, record, first_target, report)?;
        let format = self.format.or(verdict.format).unwrap_or(Format::Json);
        let is_in_format = match first_target {
            Target::Format(first_format) => first_format == format,
            Target::Protocol(_) if edited.is_some() => format == Format::Json,
            Target::Protocol(_) => self.format.is_none(),
        };
        if !is_in_format {
            let (checker, source) = match &edited {
                Some(migrated) => (&self.read_back_checker, migrated),
                None => (&self.checker, record),
            };
            let pass = self.run_pass(arena, checker, source, Target::Format(format), report)?;
            edited = pass.edited.or(edited);
        }
        // The verdict does not count history turns, which may be the only ones with messages.
        let protocol = self.protocol.or(verdict.protocol).or(report.read_back_protocol);
        report.conversion = match (&edited, verdict.messages) {
            (None, 0) => Conversion::NoUi,
            (None, _) => Conversion::Unchanged,
            (Some(_), _) => Conversion::Done(protocol.unwrap_or(Protocol::V1_0)),
        };
        Ok(edited)
    }

    /// Reads `record` with `checker`, rewrites it for `target`, and reads the new row back.
    fn run_pass<'a>(
        &'a self,
        arena: &'a Bump,
        checker: &'a Checker,
        record: &Record<'a>,
        target: Target,
        report: &mut ConversionReport,
    ) -> Result<Pass<'a>, Box<Diagnostic>> {
        let mut handler = ConvertHandler::new(checker, record, target);
        let verdict = apply_turns(checker, arena, record, &mut handler);
        if let Some(error) = handler.error.or(verdict.errors.first().cloned().map(Box::new)) {
            return Err(error);
        }
        let RewrittenTurns { changed_turns, expected_turns, expected_uis, losses, unportable_form } =
            handler.rewritten;
        if changed_turns.is_empty() {
            return Ok(Pass { verdict, edited: None });
        }
        let edited = edit_row(arena, record, &changed_turns)?;
        let mut read_back =
            ReadBackHandler::new(target.get_format(), &expected_turns, &expected_uis);
        let new_verdict = apply_turns(&self.read_back_checker, arena, &edited, &mut read_back);
        let invalid = new_verdict.errors.first().map(ConvertError::InvalidWhenReadBack);
        let error = read_back.message_error.or(invalid.map(Box::from)).or(read_back.state_error);
        if let Some(error) = error {
            return Err(error);
        }
        report.losses.extend(losses.into_iter().chain(read_back.text_loss));
        if !self.allows_loss && !report.losses.is_empty() {
            let mut loss = report.losses.swap_remove(0);
            loss.set_option_help(OptionHelp::new("accept the loss with ", OptionId::AllowLoss));
            loss.set_interface(checker.interface);
            return Err(Box::new(loss));
        }
        report.portability_note = unportable_form.map(build_portability_note);
        report.read_back_protocol = new_verdict.protocol;
        Ok(Pass { verdict, edited: Some(edited) })
    }
}

/// Returns the bytes of the turns of `record`. Stored messages count as compact JSON.
fn measure_turns(record: &Record<'_>) -> usize {
    let measure_turn = |turn: &Turn<'_>| match turn {
        Turn::Text(text) | Turn::Chunks(text, _) => text.len(),
        Turn::Messages(messages) => Value::List(messages).to_string().len(),
    };
    record.turns.as_ref().map_or(0, |turns| turns.iter().map(measure_turn).sum())
}
