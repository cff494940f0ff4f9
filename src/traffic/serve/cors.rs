//! Cross-origin resource sharing: which web pages may read the mock agent.

use super::ServerState;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use std::sync::Arc;
use url::{Host, Url};

/// Answers preflight requests, and adds the CORS headers to other responses.
pub(super) async fn apply_cors_policy(
    State(state): State<Arc<ServerState>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let Some(origin) = headers.get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
    let is_preflight = request.method() == Method::OPTIONS;
    if !is_allowed(&origin, headers, &state.settings.cors_origins) {
        // A browser does not apply CORS to a WebSocket, so the server has to refuse it.
        if is_preflight || headers.contains_key(header::UPGRADE) {
            let message = "the origin is not allowed; name it with --cors-origin";
            return (StatusCode::FORBIDDEN, message).into_response();
        }
        return next.run(request).await;
    }
    let mut response =
        if is_preflight { build_preflight_response(headers) } else { next.run(request).await };
    response.headers_mut().extend([
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true")),
        (
            header::ACCESS_CONTROL_EXPOSE_HEADERS,
            HeaderValue::from_static("a2a-extensions, x-a2a-extensions"),
        ),
        (header::VARY, HeaderValue::from_static("origin")),
    ]);
    response
}

fn build_preflight_response(request: &HeaderMap) -> Response {
    let mut response = StatusCode::NO_CONTENT.into_response();
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST"));
    if let Some(names) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    response
}

fn is_allowed(origin: &HeaderValue, headers: &HeaderMap, allowed_origins: &[String]) -> bool {
    let origin = origin.to_str().unwrap_or_default();
    // Some WebSocket libraries send the server's own address as their origin.
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let is_same_origin = host.is_some() && origin.strip_prefix("http://") == host;
    is_same_origin
        || is_loopback(origin)
        || allowed_origins.iter().any(|allowed| allowed == "*" || allowed == origin)
}

fn is_loopback(origin: &str) -> bool {
    let Ok(url) = Url::parse(origin) else { return false };
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
