//! The protocols in which `load` can act as a backend's users, and their default requests.

use crate::traffic::Recording;
use hyper::header::{self, HeaderName, HeaderValue};

/// `context` is null in the first request, so that the agent assigns it.
const A2A_0_3_BODY: &str = concat!(
    r#"{"jsonrpc":"2.0","id":"{{session}}-{{turn}}","method":"message/stream","params":{"message":"#,
    r#"{"kind":"message","role":"user","messageId":"{{session}}-{{turn}}","contextId":{{context}},"#,
    r#""parts":[{"kind":"text","text":"Hello"}]}}}"#,
);
const A2A_1_0_BODY: &str = concat!(
    r#"{"jsonrpc":"2.0","id":"{{session}}-{{turn}}","method":"SendStreamingMessage","params":"#,
    r#"{"message":{"role":"ROLE_USER","messageId":"{{session}}-{{turn}}","contextId":{{context}},"#,
    r#""parts":[{"text":"Hello"}]}}}"#,
);
const AG_UI_BODY: &str = concat!(
    r#"{"threadId":{{session}},"runId":"{{session}}-{{turn}}","messages":"#,
    r#"[{"id":"{{session}}-{{turn}}","role":"user","content":"Hello"}],"#,
    r#""state":{},"tools":[],"context":[],"forwardedProps":{} }"#,
);

/// The protocol in which a session starts runs and reads their replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    /// A2A over JSON-RPC: version 0.3, or 1.0 if the header `A2A-Version` says so.
    A2a,
    /// An AG-UI run.
    AgUi,
    /// One request, whose reply is server-sent events in any layout.
    Sse,
}

impl Client {
    /// Returns the body template for a plan with `headers`. It is empty if there is no body.
    pub(super) fn get_default_body(self, headers: &[String]) -> &'static str {
        match self {
            Client::A2a if asks_for_a2a_1(headers) => A2A_1_0_BODY,
            Client::A2a => A2A_0_3_BODY,
            Client::AgUi => AG_UI_BODY,
            Client::Sse => "",
        }
    }

    /// Returns the headers that the protocol needs. A2A asks for every version in `recording`.
    pub(super) fn build_headers(
        self,
        user_headers: &[String],
        recording: &Recording,
    ) -> Vec<(HeaderName, HeaderValue)> {
        let mut headers = vec![(header::ACCEPT, HeaderValue::from_static("text/event-stream"))];
        let uris: Vec<_> = recording.catalogs.keys().map(|it| it.format_uri()).collect();
        if self == Client::A2a
            && let Ok(uris) = HeaderValue::try_from(uris.join(", "))
        {
            let name =
                if asks_for_a2a_1(user_headers) { "a2a-extensions" } else { "x-a2a-extensions" };
            headers.push((HeaderName::from_static(name), uris));
        }
        headers
    }
}

fn asks_for_a2a_1(headers: &[String]) -> bool {
    headers.iter().filter_map(|line| line.split_once(':')).any(|(name, value)| {
        name.trim().eq_ignore_ascii_case("a2a-version") && value.trim().starts_with('1')
    })
}
