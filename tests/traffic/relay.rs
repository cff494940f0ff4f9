//! A relay between `load --client` and `serve` that can change the events of each reply.

use crate::serve::Agent;
use axum::Router;
use axum::http::Uri;
use serde_json::Value;
use std::sync::Arc;
use tokio::net::TcpListener;

/// Starts a relay for `agent` that passes the events of each reply through `edit`. Returns its URL.
pub async fn start_relay(
    agent: &Arc<Agent>,
    edit: impl Fn(&mut Vec<Value>) + Clone + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let agent = agent.clone();
    let router = Router::new().fallback(async move |uri: Uri, body: String| {
        let mut events = agent.fetch_reply(&uri.to_string(), &body).await.parse_events();
        edit(&mut events);
        // CRLF, and keep-alive events that are not JSON, as some frameworks write them.
        let format_event = |event| format!("event: ping\r\ndata: hi\r\n\r\ndata: {event}\r\n\r\n");
        events.iter().map(format_event).collect::<String>()
    });
    tokio::spawn(async move { axum::serve(listener, router).await });
    url
}
