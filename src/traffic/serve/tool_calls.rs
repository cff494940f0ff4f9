//! A turn as the tool calls from which AG-UI's A2UI middleware makes activities.
//!
//! `render_a2ui` describes a new v0.9 surface, so it is used where that is all a turn does. Any
//! other turn is one call whose result has the messages, which the middleware also reads.

use crate::protocol::extension::Extension;
use crate::traffic::recording::{RecordedPart, RecordedTurn, SerializedMessage};
use serde_json::Value as Json;

pub(super) enum SegmentKind {
    Text,
    Call { name: &'static str, result: Option<String> },
}

/// Prose, or one call.
pub(super) struct Segment {
    pub kind: SegmentKind,
    /// The prose, or the JSON of the arguments.
    pub text: String,
}

/// Returns the segments of `turn`, with `suffix` after each surface id. All calls are at the index
/// of the first message.
pub(super) fn build_segments(turn: &RecordedTurn, suffix: &str) -> Vec<Segment> {
    let messages: Vec<_> =
        turn.unstreamed_parts.iter().filter_map(RecordedPart::as_message).collect();
    let mut calls = build_render_calls(&messages, suffix)
        .unwrap_or_else(|| vec![build_send_call(&messages, suffix)]);
    let mut segments = Vec::new();
    for part in &turn.unstreamed_parts {
        match part {
            RecordedPart::Text(text) => {
                segments.push(Segment { kind: SegmentKind::Text, text: text.to_string() });
            }
            RecordedPart::Message(_) => segments.append(&mut calls),
        }
    }
    segments
}

fn build_send_call(messages: &[&SerializedMessage], suffix: &str) -> Segment {
    let items: Vec<_> = messages.iter().map(|message| message.to_json(suffix)).collect();
    let list = format!("[{}]", items.join(","));
    let result = Some(format!(r#"{{"a2ui_operations":{list}}}"#));
    Segment {
        kind: SegmentKind::Call { name: "send_a2ui_json_to_client", result },
        text: serde_json::json!({"a2ui_json": list}).to_string(),
    }
}

/// The arguments of `render_a2ui`, in the order in which the middleware needs them.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct RenderArguments {
    surface_id: Json,
    catalog_id: Json,
    components: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Json>,
}

/// Returns a call of `render_a2ui` for each surface, or `None` if that would lose anything.
fn build_render_calls(messages: &[&SerializedMessage], suffix: &str) -> Option<Vec<Segment>> {
    let mut surfaces: Vec<RenderArguments> = Vec::new();
    let mut deleted_id = None;
    for message in messages {
        if message.extension != Extension::V0_9 {
            return None;
        }
        let mut value: Json = serde_json::from_str(&message.to_json(suffix)).ok()?;
        let mut body = value.get_mut(message.type_name)?.take();
        let body = body.as_object_mut()?;
        let surface_id = body.remove("surfaceId")?;
        // A call replaces its surface, so it needs no deletion before it.
        let is_recreation = |id| id == surface_id && message.type_name == "createSurface";
        if !deleted_id.take().is_none_or(is_recreation) {
            return None;
        }
        let current = surfaces.last_mut().filter(|surface| surface.surface_id == surface_id);
        match (message.type_name, current) {
            ("deleteSurface", None) => deleted_id = Some(surface_id),
            ("createSurface", None) => {
                let catalog_id = body.remove("catalogId")?;
                surfaces.push(RenderArguments {
                    surface_id,
                    catalog_id,
                    components: None,
                    data: None,
                });
            }
            ("updateComponents", Some(RenderArguments { components: slot @ None, .. })) => {
                *slot = Some(body.remove("components")?);
            }
            ("updateDataModel", Some(RenderArguments { data: slot @ None, .. }))
                if body.get("path").is_none_or(|path| path == "/") =>
            {
                body.remove("path");
                *slot = Some(body.remove("value").filter(Json::is_object)?);
            }
            _ => return None,
        }
        if !body.is_empty() {
            return None;
        }
    }
    if deleted_id.is_some() || surfaces.iter().any(|surface| surface.components.is_none()) {
        return None;
    }
    let build_call = |arguments| Segment {
        kind: SegmentKind::Call { name: "render_a2ui", result: None },
        text: super::encoder::to_json(&arguments),
    };
    Some(surfaces.into_iter().map(build_call).collect())
}
