//! Responses whose later text overrides what a stream has emitted. Their verdicts and final states
//! do not depend on the chunk size.

use super::*;
use a2ui_batch::{Catalogs, Document, Protocol, RendererState};

fn build_block(protocol: Protocol, bodies: &[&str]) -> String {
    let version = protocol.name();
    let messages: Vec<_> =
        bodies.iter().map(|body| format!(r#"{{"version":"{version}",{body}}}"#)).collect();
    format!("<a2ui-json>[{}]</a2ui-json>", messages.join(","))
}

/// Asserts that the conversation `turns` is valid at every chunk size, and that its emissions give a
/// renderer the same state.
fn assert_valid_at_any_chunk_size(turns: &[&str]) {
    let messages: Vec<_> = turns.iter().map(|turn| build_assistant_message(turn)).collect();
    let user = json!({"role": "user", "content": "more"});
    let messages: Vec<_> = messages.iter().flat_map(|message| [&user, message]).collect();
    let row = format!("{}\n", json!({"messages": messages}));
    assert_eq!(check_outcomes(&row, &[]), ["valid"], "{row}");
    let replay = |chunk_size| {
        let output = run_with_stdin(&["replay", "--json", "--chunk-size", chunk_size], &row);
        assert_eq!(output.status, 0, "chunks of {chunk_size}: {}", output.stdout);
        let mut state = RendererState::new(Catalogs::basic());
        for step in output.parse_json_lines() {
            if let Some(message) = step.get("a2ui") {
                let message: Document = message.to_string().parse().unwrap();
                state.apply(message.value()).unwrap();
            }
        }
        serde_json::to_value(state.snapshot().value()).unwrap()
    };
    let expected = replay("100000");
    assert_ne!(expected, json!({}));
    for chunk_size in ["1", "23"] {
        assert_eq!(replay(chunk_size), expected, "chunks of {chunk_size}: {row}");
    }
}

#[test]
fn repeated_key_takes_its_last_value() {
    let text = r#"{"id":"root","component":"Text","text":"first""#;
    let updates = [
        format!(r#""updateComponents":{{"surfaceId":"s","components":[{text},"text":"last"}}]}}"#),
        format!(
            r#""updateComponents":{{"surfaceId":"s","components":[{{"id":"x","component":"Divider"}},{{"id":"y","component":"Nope"}}],"components":[{text}}}]}}"#
        ),
        r#""updateDataModel":{"surfaceId":"s","path":"/a","value":{"text":"one"},"path":"/b"}"#
            .to_owned(),
    ];
    for protocol in [Protocol::V0_9, Protocol::V1_0] {
        let catalog_id = protocol.basic_catalog_id();
        let create = format!(r#""createSurface":{{"surfaceId":"s","catalogId":"{catalog_id}"}}"#);
        let root = format!(r#""updateComponents":{{"surfaceId":"s","components":[{text}}}]}}"#);
        for update in &updates {
            assert_valid_at_any_chunk_size(&[&build_block(protocol, &[&create, &root, update])]);
            assert_valid_at_any_chunk_size(&[
                &build_block(protocol, &[&create, &root]),
                &build_block(protocol, &[update]),
            ]);
        }
    }
}

#[test]
fn reassigned_express_variable_takes_its_last_value() {
    assert_valid_at_any_chunk_size(&["<a2ui>\nroot = Txt(\"a\")\nroot = Text(\"b\")\n</a2ui>"]);
    assert_valid_at_any_chunk_size(&[
        "<a2ui>\nroot = Column([a])\na = Text(\"a\")\n</a2ui>",
        "<a2ui>\na = Card(Text(\"b\"))\na = Text(\"c\")\n</a2ui>",
    ]);
}
