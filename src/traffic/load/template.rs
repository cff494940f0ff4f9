//! Text with `{{name}}` placeholders. Each value is escaped for its context, so it cannot change
//! the structure of the JSON, URL or header around it.

use super::error::FieldError;
use super::request_error::RequestError;
use super::secrets::{REDACTED, Secrets};
use super::url_encoding::URL_ENCODE_SET;
use crate::json::write;
use crate::traffic::recording::{RecordedPart, SerializedMessage};
use percent_encoding::utf8_percent_encode;
use serde_json::Value as Json;
use std::fmt::Write;

/// The syntax that surrounds a placeholder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EscapeContext {
    Json,
    /// Between the quotes of a JSON string.
    JsonString,
    Url,
    Header,
}

/// When a template is rendered. Each phase has the placeholders of the phases before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RenderPhase {
    Setup,
    Session,
    Request,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Placeholder {
    /// The value of an environment variable, which is read once.
    Constant(String),
    Session,
    Record,
    /// A JSON Pointer into the reply to the setup request.
    Setup(String),
    Message,
    Messages,
    Surface,
    Turn,
    Sequence,
    /// The context that the backend has named in its replies to a client.
    Context,
}

impl Placeholder {
    fn from_name(name: &str) -> Result<Placeholder, FieldError> {
        // An error repeats `name`, so it must not be arbitrary text from the template.
        let is_name_character = |c: char| c.is_alphanumeric() || "._-/~".contains(c);
        if !name.chars().all(is_name_character) {
            return Err(FieldError::MalformedPlaceholder);
        }
        Ok(match name.split_once('.').unwrap_or((name, "")) {
            ("session", "") => Placeholder::Session,
            ("record", "") => Placeholder::Record,
            ("message", "") => Placeholder::Message,
            ("messages", "") => Placeholder::Messages,
            ("surface", "") => Placeholder::Surface,
            ("turn", "") => Placeholder::Turn,
            ("sequence", "") => Placeholder::Sequence,
            ("context", "") => Placeholder::Context,
            ("setup", path) => {
                let to_segment =
                    |key: &str| format!("/{}", key.replace('~', "~0").replace('/', "~1"));
                Placeholder::Setup(path.split_terminator('.').map(to_segment).collect())
            }
            ("env", variable) => Placeholder::Constant(
                std::env::var(variable).map_err(|_| FieldError::UnsetVariable(variable.into()))?,
            ),
            _ => return Err(FieldError::UnknownPlaceholder(name.into())),
        })
    }

    /// Returns the first phase in which the placeholder has a value.
    fn first_phase(&self) -> RenderPhase {
        match self {
            Placeholder::Constant(_) | Placeholder::Session | Placeholder::Record => {
                RenderPhase::Setup
            }
            Placeholder::Setup(_) => RenderPhase::Session,
            _ => RenderPhase::Request,
        }
    }

    fn write_json(
        &self,
        session: &SessionValues,
        request: &RequestValues,
        out: &mut String,
    ) -> Result<(), RequestError> {
        let suffix = &session.suffix;
        match (self, request.iter_messages().next()) {
            (Placeholder::Constant(text), _) => write::write_string(out, text),
            (Placeholder::Session, _) => write::write_string(out, session.id()),
            (Placeholder::Context, _) => {
                _ = write!(out, "{}", Json::from(session.context_id.as_deref()))
            }
            (Placeholder::Record, _) => write::write_string(out, session.record_id),
            (Placeholder::Setup(pointer), _) => {
                let value =
                    session.setup_reply.pointer(pointer).ok_or(RequestError::MissingSetupField)?;
                _ = write!(out, "{value}");
            }
            (Placeholder::Message, Some(message)) => message.write_json(suffix, out),
            (Placeholder::Surface, Some(message)) => message.write_surface_id(suffix, out),
            (Placeholder::Message | Placeholder::Surface, None) => out.push_str("null"),
            (Placeholder::Messages, _) => write_message_list(request, suffix, out),
            (Placeholder::Turn, _) => _ = write!(out, "{}", request.turn_index),
            (Placeholder::Sequence, _) => _ = write!(out, "{}", request.request_index),
        }
        Ok(())
    }
}

/// The placeholder values of a session.
pub(super) struct SessionValues<'r> {
    /// Appended to each surface id: a dash and the session id.
    suffix: String,
    pub record_id: &'r str,
    pub setup_reply: Json,
    pub context_id: Option<String>,
}

impl<'r> SessionValues<'r> {
    pub fn new(run_id: &str, session_index: u64, record_id: &'r str) -> Self {
        let suffix = format!("-{run_id}-{session_index}");
        SessionValues { suffix, record_id, setup_reply: Json::Null, context_id: None }
    }

    pub fn id(&self) -> &str {
        &self.suffix[1..]
    }
}

/// The placeholder values of one request.
#[derive(Clone, Copy, Default)]
pub(super) struct RequestValues<'r> {
    /// Its messages, and any text between them, which is not sent.
    pub parts: &'r [RecordedPart],
    pub turn_index: usize,
    /// The index of the request within its session.
    pub request_index: usize,
}

impl<'r> RequestValues<'r> {
    pub fn iter_messages(&self) -> impl Iterator<Item = &'r SerializedMessage> + use<'r> {
        self.parts.iter().filter_map(RecordedPart::as_message)
    }

    /// Returns the type of its messages, or `mixed`. Returns `None` if it has no message.
    pub fn find_type_name(&self) -> Option<&'static str> {
        let mut names = self.iter_messages().map(|message| message.type_name);
        let first_name = names.next()?;
        Some(if names.all(|name| name == first_name) { first_name } else { "mixed" })
    }
}

#[derive(Clone)]
struct Segment {
    /// The literal text before the placeholder.
    prefix: String,
    placeholder: Placeholder,
    context: EscapeContext,
}

/// The default is empty.
#[derive(Clone, Default)]
pub(super) struct Template {
    segments: Vec<Segment>,
    /// The literal text after the last placeholder.
    tail: String,
}

impl Template {
    /// Parses `text`, which starts in `context` and is rendered in `phase`. An error may name a
    /// placeholder, but never quotes the literal text.
    pub fn parse(
        mut text: &str,
        mut context: EscapeContext,
        phase: RenderPhase,
    ) -> Result<Self, FieldError> {
        let mut segments = Vec::new();
        // The template rendered with dummy values, for validation.
        let mut sample = String::new();
        while let Some((prefix, rest)) = text.split_once("{{") {
            let (name, rest) = rest.split_once("}}").ok_or(FieldError::UnclosedPlaceholder)?;
            let name = name.trim();
            let placeholder = Placeholder::from_name(name)?;
            if placeholder.first_phase() > phase {
                return Err(FieldError::UnavailablePlaceholder(name.into()));
            }
            context = advance_context(context, prefix)?;
            // `[]` cannot complete a partial JSON token, and `x` cannot complete a `\u` escape.
            sample.extend([prefix, if context == EscapeContext::Json { "[]" } else { "x" }]);
            segments.push(Segment { prefix: prefix.to_owned(), placeholder, context });
            text = rest;
        }
        sample.push_str(text);
        match context {
            EscapeContext::Json | EscapeContext::JsonString => {
                serde_json::from_str::<serde::de::IgnoredAny>(&sample)
                    .map_err(FieldError::InvalidJson)?;
            }
            EscapeContext::Url if !sample.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(FieldError::UnencodedUrl);
            }
            EscapeContext::Url | EscapeContext::Header => {}
        }
        Ok(Template { segments, tail: text.to_owned() })
    }

    pub fn has_placeholder(&self, placeholder: &Placeholder) -> bool {
        self.segments.iter().any(|segment| segment.placeholder == *placeholder)
    }

    pub fn uses_setup_reply(&self) -> bool {
        self.segments.iter().any(|segment| matches!(segment.placeholder, Placeholder::Setup(_)))
    }

    pub fn is_empty(&self) -> bool {
        self.segments.is_empty() && self.tail.is_empty()
    }

    /// Adds the values of its environment variables to `secrets`. Returns its literal text, in
    /// which a placeholder is `null` where JSON needs a value, and otherwise nothing.
    pub fn collect_variables(&self, secrets: &mut Secrets) -> String {
        let mut text = String::new();
        for Segment { prefix, placeholder, context } in &self.segments {
            if let Placeholder::Constant(value) = placeholder {
                secrets.add_value(value);
            }
            text.extend([
                prefix.as_str(),
                if *context == EscapeContext::Json { "null" } else { "" },
            ]);
        }
        text + &self.tail
    }

    /// Returns a template that has [`REDACTED`] for each environment variable and field of the
    /// setup reply, and whose literal text has gone through `redact_literal`.
    pub fn redact(&self, redact_literal: impl Fn(&str) -> String) -> Self {
        let redact_segment = |segment: &Segment| Segment {
            prefix: redact_literal(&segment.prefix),
            placeholder: match &segment.placeholder {
                Placeholder::Constant(_) | Placeholder::Setup(_) => {
                    Placeholder::Constant(REDACTED.into())
                }
                other => other.clone(),
            },
            context: segment.context,
        };
        Template {
            segments: self.segments.iter().map(redact_segment).collect(),
            tail: redact_literal(&self.tail),
        }
    }

    /// Renders a template of a phase before [`RenderPhase::Request`].
    pub fn render_for_session(&self, session: &SessionValues) -> Result<String, RequestError> {
        self.render_for_request(session, &RequestValues::default())
    }

    pub fn render_for_request(
        &self,
        session: &SessionValues,
        request: &RequestValues,
    ) -> Result<String, RequestError> {
        let message_bytes: usize = request.iter_messages().map(|message| message.len() + 32).sum();
        let mut out = String::with_capacity(message_bytes + self.tail.len());
        for Segment { prefix, placeholder, context } in &self.segments {
            out.push_str(prefix);
            let start = out.len();
            placeholder.write_json(session, request, &mut out)?;
            if *context != EscapeContext::Json {
                let json = out.split_off(start);
                // A string is inserted as its content, and any other value as its JSON.
                let text = serde_json::from_str::<String>(&json).unwrap_or(json);
                write_escaped(&text, *context, &mut out);
            }
        }
        Ok(out + &self.tail)
    }
}

/// Returns the context at the end of `text`, which starts in `context`.
fn advance_context(mut context: EscapeContext, text: &str) -> Result<EscapeContext, FieldError> {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (context, byte) {
            (EscapeContext::Json, b'"') => context = EscapeContext::JsonString,
            (EscapeContext::JsonString, b'"') => context = EscapeContext::Json,
            (EscapeContext::JsonString, b'\\') => {
                bytes.next().ok_or(FieldError::EscapedPlaceholder)?;
            }
            _ => {}
        }
    }
    Ok(context)
}

fn write_escaped(text: &str, context: EscapeContext, out: &mut String) {
    match context {
        EscapeContext::Url => out.extend(utf8_percent_encode(text, URL_ENCODE_SET)),
        // Headers have no escapes. A value with a line break is rejected when the header is built.
        EscapeContext::Header => out.push_str(text),
        EscapeContext::Json | EscapeContext::JsonString => {
            let mut quoted = String::new();
            write::write_string(&mut quoted, text);
            out.push_str(&quoted[1..quoted.len() - 1]);
        }
    }
}

fn write_message_list(request: &RequestValues<'_>, suffix: &str, out: &mut String) {
    out.push('[');
    for (index, message) in request.iter_messages().enumerate() {
        if index > 0 {
            out.push(',');
        }
        message.write_json(suffix, out);
    }
    out.push(']');
}
