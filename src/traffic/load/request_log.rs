//! Requests and replies as the error log and a dry run show them.
//!
//! Requests are rendered from templates that have no secrets. Replies are searched for them.

use super::connection::KeptReply;
use super::request_error::RequestError;
use super::request_template::{RequestHead, RequestTemplate};
use super::secrets::{REDACTED, Secrets};
use super::statistics::RequestStage;
use super::target::{Target, Transport};
use super::template::{RequestValues, SessionValues};
use crate::diagnostic::escape::replace_control_characters;
use crate::traffic::mutex::lock;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::sync::Mutex;

/// One request, with `REDACTED` in place of each secret. `Display` formats it like HTTP.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LoggedRequest {
    /// The HTTP method, or `FRAME` for a WebSocket message.
    pub method: String,
    /// The URL, without credentials.
    pub url: String,
    /// The headers, by name.
    pub headers: BTreeMap<String, String>,
    /// The JSON of the body, on one line.
    pub body: Option<Box<RawValue>>,
}

impl fmt::Display for LoggedRequest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{} {}", self.method, self.url)?;
        for (name, value) in &self.headers {
            writeln!(out, "{name}: {}", replace_control_characters(value))?;
        }
        match &self.body {
            Some(body) => writeln!(out, "\n{}", replace_control_characters(body.get())),
            None => Ok(()),
        }
    }
}

/// Renders the requests of a plan without their secrets.
pub(super) struct RequestDescriber {
    template: RequestTemplate,
    secrets: Secrets,
}

impl RequestDescriber {
    pub fn new(template: &RequestTemplate) -> Self {
        let secrets = template.collect_secrets();
        RequestDescriber { template: template.redact(&secrets), secrets }
    }

    /// Returns `None` if the plan has no setup, or it cannot be rendered.
    pub fn describe_setup(&self, session: &SessionValues<'_>) -> Option<LoggedRequest> {
        let setup = self.template.setup.as_ref()?;
        let head = self.template.render_setup_head(setup, session).ok()?;
        let body = setup.body.render_for_session(session).ok()?;
        Some(describe(&setup.target, &head, &body, session))
    }

    pub fn describe_request(
        &self,
        session: &SessionValues<'_>,
        request: &RequestValues<'_>,
    ) -> Result<LoggedRequest, RequestError> {
        let head = self.template.render_head(session)?;
        let body = self.template.body.render_for_request(session, request)?;
        Ok(describe(&self.template.target, &head, &body, session))
    }
}

fn describe(
    target: &Target,
    head: &RequestHead,
    body: &str,
    session: &SessionValues<'_>,
) -> LoggedRequest {
    let mut url = format!("{}://{}{}", target.scheme(), target.authority, head.path.path());
    for (index, pair) in
        head.path.query().into_iter().flat_map(|query| query.split('&')).enumerate()
    {
        url.push(if index == 0 { '?' } else { '&' });
        let value_start = pair.find('=').map_or(0, |index| index + 1);
        let value = percent_decode_str(&pair[value_start..]).decode_utf8_lossy();
        let is_public = [session.id(), session.record_id].contains(&&*value);
        url.extend(if is_public { [pair, ""] } else { [&pair[..value_start], REDACTED] });
    }
    let headers = head.headers.iter().map(|(name, value)| {
        (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
    });
    LoggedRequest {
        method: match target.transport {
            Transport::Http => head.method.to_string(),
            Transport::WebSocket => "FRAME".into(),
        },
        url,
        headers: headers.collect(),
        // In JSON, a line break can only be white space.
        body: RawValue::from_string(body.replace(['\r', '\n'], " ")).ok(),
    }
}

/// A failed request.
pub(super) struct Failure<'r> {
    pub session: &'r SessionValues<'r>,
    pub request: &'r RequestValues<'r>,
    pub stage: RequestStage,
    pub error: RequestError,
    pub detail: Option<&'r str>,
    pub reply: &'r KeptReply,
}

/// One line of the error log. The field names are its keys.
#[derive(Serialize)]
struct LogEntry<'r> {
    time: String,
    record: &'r str,
    session: &'r str,
    turn: usize,
    sequence: usize,
    cause: String,
    detail: Option<String>,
    request: Option<LoggedRequest>,
    reply: Option<serde_json::Value>,
}

/// Writes each failure as a JSON line.
pub(super) struct ErrorLog {
    describer: RequestDescriber,
    /// The writer, or its first error.
    writer: Mutex<io::Result<Box<dyn Write + Send>>>,
}

impl ErrorLog {
    pub fn new(template: &RequestTemplate, writer: Box<dyn Write + Send>) -> Self {
        ErrorLog { describer: RequestDescriber::new(template), writer: Mutex::new(Ok(writer)) }
    }

    pub fn write_failure(&self, failure: &Failure<'_>) {
        let &Failure { session, request, stage, error, detail, reply } = failure;
        let mut secrets = self.describer.secrets.clone();
        secrets.add_json(&session.setup_reply, true);
        secrets.add_json(&serde_json::from_slice(&reply.body).unwrap_or_default(), false);
        let body = String::from_utf8_lossy(&reply.body);
        let body = if reply.is_truncated {
            secrets.redact_truncated(&body)
        } else {
            secrets.redact(&body)
        };
        let has_reply = reply.status.is_some() || !reply.body.is_empty();
        let entry = LogEntry {
            time: jiff::Timestamp::now().to_string(),
            record: session.record_id,
            session: session.id(),
            turn: request.turn_index,
            sequence: request.request_index,
            cause: stage.format_cause(error),
            detail: detail.map(|detail| secrets.redact(detail)),
            request: match stage {
                RequestStage::Setup => self.describer.describe_setup(session),
                RequestStage::Message => self.describer.describe_request(session, request).ok(),
            },
            reply: has_reply.then(
                || json!({"status": reply.status, "body": body, "truncated": reply.is_truncated}),
            ),
        };
        let line = serde_json::to_string(&entry).expect("the keys are strings") + "\n";
        let mut writer = lock(&self.writer);
        if let Ok(output) = &mut *writer
            && let Err(error) = output.write_all(line.as_bytes())
        {
            *writer = Err(error);
        }
    }

    /// Flushes and closes the log, and returns the first error in writing it.
    pub fn finish(&self) -> io::Result<()> {
        std::mem::replace(&mut *lock(&self.writer), Ok(Box::new(io::sink())))?.flush()
    }
}
