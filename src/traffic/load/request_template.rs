//! The validated templates of a plan: request line, headers, body and setup request.

use super::config::{DEFAULT_BODY, Plan};
use super::error::{FieldError, LoadError, LoadErrorKind, PlanField};
use super::request_error::RequestError;
use super::secrets::{REDACTED, Secrets};
use super::target::{Target, Transport};
use super::template::{
    EscapeContext, Placeholder, RenderPhase, RequestValues, SessionValues, Template,
};
use crate::traffic::Recording;
use crate::traffic::pacing::ChunkPosition;
use crate::traffic::recording::Conversation;
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, Uri};

const USER_AGENT: &str = concat!("a2ui-batch/", env!("CARGO_PKG_VERSION"));

/// The headers whose literal values are shown in logs.
const PUBLIC_HEADERS: [&str; 8] = [
    "accept",
    "content-type",
    "host",
    "origin",
    "user-agent",
    "a2a-version",
    "a2a-extensions",
    "x-a2a-extensions",
];

/// What one request of a session is.
#[derive(Clone, Copy)]
enum RequestUnit {
    Message,
    /// The messages of one chunk.
    Chunk,
    /// A client's request for one turn.
    Turn,
}

pub(super) struct RequestTemplate {
    pub target: Target,
    pub body: Template,
    unit: RequestUnit,
    pub setup: Option<SetupTemplate>,
    method: Method,
    headers: Vec<(HeaderName, Template)>,
    /// The headers of the client's protocol, which `headers` override.
    client_headers: Vec<(HeaderName, HeaderValue)>,
}

pub(super) struct SetupTemplate {
    pub target: Target,
    pub body: Template,
    /// The headers that depend on its reply.
    omitted_header_indices: Vec<usize>,
}

/// A request without its body. It is constant within a session.
pub(super) struct RequestHead {
    pub method: Method,
    pub path: Uri,
    pub headers: HeaderMap,
}

impl RequestTemplate {
    pub fn new(plan: &Plan) -> Result<Self, LoadError> {
        let target = Target::new(&plan.url, RenderPhase::Session, plan.certificates.as_deref())
            .map_err(|error| PlanField::Url.wrap_error(error))?;
        if plan.client.is_some() && target.transport == Transport::WebSocket {
            return Err(PlanField::Url.wrap_error(FieldError::HttpRequired));
        }
        let (body, unit) = parse_body(plan).map_err(|error| PlanField::Body.wrap_error(error))?;
        let Ok(method) = plan.method.to_uppercase().parse() else {
            return Err(PlanField::Method.wrap_error(FieldError::InvalidMethod));
        };
        let mut headers = Vec::new();
        for (index, line) in plan.headers.iter().enumerate() {
            let field = PlanField::Header { index };
            headers.push(parse_header(line).map_err(|error| field.wrap_error(error))?);
        }
        let build_setup = |url: &String| SetupTemplate::new(url, &target, &headers, plan);
        let setup = plan.setup.as_ref().map(build_setup).transpose()?;
        let template = RequestTemplate {
            target,
            body,
            unit,
            setup,
            method,
            headers,
            client_headers: Vec::new(),
        };
        if template.setup.is_none() && template.uses_setup_reply() {
            return Err(LoadError(LoadErrorKind::MissingSetup));
        }
        // Rendering with empty values detects invalid characters in the literal text.
        match template.render_head(&SessionValues::new("", 0, "")) {
            Err(RequestError::InvalidValue) => Err(LoadError(LoadErrorKind::InvalidCharacter)),
            _ => Ok(template),
        }
    }

    /// Adds the headers of the client of `plan`, which depend on `recording`.
    pub fn add_client_headers(&mut self, plan: &Plan, recording: &Recording) {
        if let Some(client) = plan.client {
            self.client_headers = client.build_headers(&plan.headers, recording);
        }
    }

    /// Returns the requests of a session that plays `conversation`, each with its position in its
    /// turn. A client's requests have no end, as the replies determine their number.
    pub fn iter_requests<'r>(
        &self,
        conversation: &'r Conversation,
    ) -> Box<dyn Iterator<Item = (RequestValues<'r>, ChunkPosition)> + Send + 'r> {
        let max_part_count = match self.unit {
            RequestUnit::Message => 1,
            RequestUnit::Chunk => usize::MAX,
            RequestUnit::Turn => {
                return Box::new((0..).map(|index| {
                    let request =
                        RequestValues { parts: &[], turn_index: index, request_index: index };
                    (request, ChunkPosition::default())
                }));
            }
        };
        let turns = conversation.turns.iter().enumerate();
        let chunks =
            turns.flat_map(|(index, turn)| turn.chunks.iter().map(move |chunk| (index, chunk)));
        let requests = chunks.flat_map(move |(turn_index, chunk)| {
            let part_lists = chunk.parts.chunks(max_part_count);
            part_lists.map(move |parts| {
                (RequestValues { parts, turn_index, request_index: 0 }, chunk.position)
            })
        });
        let requests = requests.filter(|(request, _)| request.iter_messages().next().is_some());
        Box::new(requests.enumerate().map(|(request_index, (request, position))| {
            (RequestValues { request_index, ..request }, position)
        }))
    }

    pub fn collect_secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        let setup = self.setup.iter().map(|setup| (&setup.target, &setup.body));
        for (target, body) in setup.chain([(&self.target, &self.body)]) {
            target.collect_secrets(&mut secrets);
            let json = body.collect_variables(&mut secrets);
            secrets.add_json(&serde_json::from_str(&json).unwrap_or_default(), false);
        }
        for (name, value) in &self.headers {
            let text = value.collect_variables(&mut secrets);
            if !PUBLIC_HEADERS.contains(&name.as_str()) {
                secrets.add_header_value(&text);
            }
        }
        secrets
    }

    /// Returns a copy that renders no `secrets`, except those in the literal text of a query.
    pub fn redact(&self, secrets: &Secrets) -> Self {
        let redact_body = |body: &Template| body.redact(|text| secrets.redact(text));
        let redact_header = |(name, value): &(HeaderName, Template)| {
            let is_public = PUBLIC_HEADERS.contains(&name.as_str());
            let redact_literal = |text: &str| match text {
                "" | "Bearer " => text.to_owned(),
                _ if is_public => text.to_owned(),
                _ => REDACTED.to_owned(),
            };
            (name.clone(), value.redact(redact_literal))
        };
        RequestTemplate {
            target: self.target.redact(),
            body: redact_body(&self.body),
            unit: self.unit,
            setup: self.setup.as_ref().map(|setup| SetupTemplate {
                target: setup.target.redact(),
                body: redact_body(&setup.body),
                omitted_header_indices: setup.omitted_header_indices.clone(),
            }),
            method: self.method.clone(),
            headers: self.headers.iter().map(redact_header).collect(),
            client_headers: self.client_headers.clone(),
        }
    }

    fn uses_setup_reply(&self) -> bool {
        let header_values = self.headers.iter().map(|(_, value)| value);
        header_values.chain([&self.body, &self.target.path]).any(Template::uses_setup_reply)
    }

    pub fn render_head(&self, session: &SessionValues<'_>) -> Result<RequestHead, RequestError> {
        let mut head = build_head(&self.target, self.method.clone(), self.headers.iter(), session)?;
        for (name, value) in &self.client_headers {
            head.headers.entry(name).or_insert_with(|| value.clone());
        }
        if self.body.is_empty() {
            head.headers.remove(header::CONTENT_TYPE);
        }
        Ok(head)
    }

    /// The setup request has the same headers, except those that depend on its reply.
    pub fn render_setup_head(
        &self,
        setup: &SetupTemplate,
        session: &SessionValues<'_>,
    ) -> Result<RequestHead, RequestError> {
        let indices =
            (0..self.headers.len()).filter(|it| !setup.omitted_header_indices.contains(it));
        let headers = indices.map(|index| &self.headers[index]);
        build_head(&setup.target, Method::POST, headers, session)
    }
}

impl SetupTemplate {
    /// `url` is absolute, or a path on `backend`.
    fn new(
        url: &str,
        backend: &Target,
        headers: &[(HeaderName, Template)],
        plan: &Plan,
    ) -> Result<Self, LoadError> {
        let target = if url.starts_with('/') {
            backend.with_http_path(url, RenderPhase::Setup)
        } else {
            Target::new(url, RenderPhase::Setup, plan.certificates.as_deref())
        };
        let target = target.map_err(|error| PlanField::SetupUrl.wrap_error(error))?;
        if target.transport == Transport::WebSocket {
            return Err(PlanField::SetupUrl.wrap_error(FieldError::HttpRequired));
        }
        let body = Template::parse(&plan.setup_body, EscapeContext::Json, RenderPhase::Setup)
            .map_err(|error| PlanField::SetupBody.wrap_error(error))?;
        let omitted = (0..headers.len()).filter(|index| headers[*index].1.uses_setup_reply());
        Ok(SetupTemplate { target, body, omitted_header_indices: omitted.collect() })
    }
}

fn parse_body(plan: &Plan) -> Result<(Template, RequestUnit), FieldError> {
    let text = match plan.client {
        Some(client) if plan.body == DEFAULT_BODY => client.get_default_body(&plan.headers),
        _ => &plan.body,
    };
    if plan.client.is_some() && text.is_empty() {
        return Ok((Template::default(), RequestUnit::Turn));
    }
    let body = Template::parse(text, EscapeContext::Json, RenderPhase::Request)?;
    let [has_message, has_messages, has_surface] =
        [Placeholder::Message, Placeholder::Messages, Placeholder::Surface]
            .map(|it| body.has_placeholder(&it));
    let unit = match plan.client {
        Some(_) if has_message || has_messages || has_surface => {
            return Err(FieldError::MessagePlaceholderInClient);
        }
        Some(_) => RequestUnit::Turn,
        None if has_message => RequestUnit::Message,
        None if has_messages => RequestUnit::Chunk,
        None => return Err(FieldError::MissingMessagePlaceholder),
    };
    Ok((body, unit))
}

fn parse_header(line: &str) -> Result<(HeaderName, Template), FieldError> {
    let (name, value) = line.split_once(':').ok_or(FieldError::MalformedHeader)?;
    let name: HeaderName = name.trim().parse().map_err(|_| FieldError::MalformedHeader)?;
    if [header::CONTENT_LENGTH, header::TRANSFER_ENCODING].contains(&name) {
        return Err(FieldError::ReservedHeader(name));
    }
    Ok((name, Template::parse(value.trim(), EscapeContext::Header, RenderPhase::Session)?))
}

/// Renders `user_headers`, and adds each default header that they do not set.
fn build_head<'t>(
    target: &Target,
    method: Method,
    user_headers: impl Iterator<Item = &'t (HeaderName, Template)>,
    session: &SessionValues<'_>,
) -> Result<RequestHead, RequestError> {
    let mut headers = HeaderMap::new();
    for (name, template) in user_headers {
        let value = HeaderValue::try_from(template.render_for_session(session)?)
            .map_err(|_| RequestError::InvalidValue)?;
        headers.try_append(name, value).map_err(|_| RequestError::InvalidValue)?;
    }
    let content_type = match target.transport {
        Transport::Http => Some(HeaderValue::from_static("application/json")),
        Transport::WebSocket => None,
    };
    let defaults = [
        (header::HOST, target.authority.as_str().parse().ok()),
        (header::USER_AGENT, Some(HeaderValue::from_static(USER_AGENT))),
        (header::CONTENT_TYPE, content_type),
        (header::AUTHORIZATION, target.credentials.clone()),
    ];
    for (name, value) in defaults {
        if let Some(value) = value {
            headers.entry(name).or_insert(value);
        }
    }
    let path = Uri::try_from(target.path.render_for_session(session)?)
        .map_err(|_| RequestError::InvalidValue)?;
    Ok(RequestHead { method, path, headers })
}
