//! Diagnostics of a response's text: its tags, its JSON syntax and its stream.

use super::case::{Case, format_block};
use a2ui_batch::Code::*;

const DELETE: &str = r#"{"deleteSurface": {"surfaceId": "s"}}"#;

fn wrap_in_tags(content: &str) -> String {
    format!("<a2ui-json>{content}</a2ui-json>")
}

#[rustfmt::skip]
pub fn build_cases() -> Vec<Case> {
    let token_limit = r#"{"choices": [{"message": {"role": "assistant", "content": "Here is"}, "finish_reason": "length"}]}"#;
    vec![
        Case::new("empty block", Syntax, wrap_in_tags(" ")),
        Case::new("unclosed bracket", Syntax, wrap_in_tags("[{}")),
        Case::new("unclosed string", Syntax, wrap_in_tags(r#"[{"a": "b}]"#)),
        Case::new("no list or object", Syntax, wrap_in_tags("42")),
        Case::new("missing value", Syntax, wrap_in_tags(r#"[{"a": }]"#)),
        Case::new("unquoted key", Syntax, wrap_in_tags("[{a: 1}]")),
        Case::new("missing colon", Syntax, wrap_in_tags(r#"[{"a" 1}]"#)),
        Case::new("missing comma", Syntax, wrap_in_tags("[{} {}]")),
        Case::new("wrong bracket", Syntax, wrap_in_tags(r#"[{"a": 1]}"#)),
        Case::new("trailing text", Syntax, wrap_in_tags("[] done")),
        Case::new("bad escape", Syntax, wrap_in_tags(r#"[{"a": "\d"}]"#)),
        Case::new("unquoted word", Syntax, wrap_in_tags(r#"[{"a": None}]"#)),
        Case::new("control character", Syntax, wrap_in_tags("[{\"a\": \"\u{1}\"}]")),
        Case::new("JSON nests too deeply", Limit, wrap_in_tags(&"[\n".repeat(300))),
        Case::new("wrong close tag", Syntax, format!("<a2ui-json>[{DELETE}]</a2ui>")),
        Case::new("truncated block", Truncated, r#"<a2ui-json>[{"deleteSurface": {"surf"#),
        Case::new("truncated tag", Truncated, "Here it is. <a2ui-js"),
        Case::new("truncated reasoning", Truncated, "<think>First, I"),
        Case::new("token limit", Truncated, token_limit),
        Case::new("empty response", EmptyResponse, r#"{"response": ""}"#),
        Case::new("A2UI in no block", UnknownMessage, "Try this.\nsurface(\"s\")\nand so on"),
        Case::new("other format", Syntax, "<a2ui>root = Divider()</a2ui>").with_flags("--format json"),
        Case::new("trailing comma", Repaired, format_block(&format!("{DELETE},"))),
        Case::new("no list", Repaired, wrap_in_tags(&format!("{DELETE}\n{DELETE}"))),
        Case::new("raw tab", Repaired, format_block("{\"deleteSurface\": {\"surfaceId\": \"a\tb\"}}")),
        Case::new("curly quotes", Repaired, format_block("{“deleteSurface”: {“surfaceId”: “s”}}")),
        Case::new("untagged", Untagged, format!("Done.\n```json\n[{DELETE}]\n```")),
        Case::new("number too large", Syntax, format_block("1e400")),
        Case::new("no open tag", Untagged, "Done.\n```\nroot = Text(\"a\")\n</a2ui>"),
        Case::new("denied warning", Repaired, format_block(&format!("{DELETE},"))).with_flags("--deny repaired"),
    ]
}
