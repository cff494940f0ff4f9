//! Files and rows that are unreadable.

use super::case::Case;
use a2ui_batch::Code::*;

const VALID_ROW: &str = "{\"response\": \"Hello.\"}\n";

#[rustfmt::skip]
pub fn build_cases() -> Vec<Case> {
    let choices = [r#"{"message": {"role": "assistant", "content": "Hi."}}"#; 3].join(", ");
    let long_transcript = format!(r#"{{"messages": [{{"role": "assistant", "content": "{}"}}], "choices": [{choices}]}}"#, "x".repeat(500));
    let bad_patch = r#"{"type": "ACTIVITY_SNAPSHOT", "messageId": "m", "content": {"a2ui_operations": []}}
{"type": "ACTIVITY_DELTA", "messageId": "m", "patch": [{"op": "remove", "path": "/a2ui_operations/3"}]}"#;
    vec![
        Case::new("record too large", Limit, VALID_ROW).with_flags("--max-record-size 10"),
        Case::new("record needs too much memory", Limit, VALID_ROW).with_flags("--max-record-memory 100"),
        Case::new("choices too large", Limit, long_transcript).with_flags("--max-record-size 1000"),
        Case::new("truncated gzip", Truncated, b"\x1f\x8b\x08\0"),
        Case::new("corrupt gzip", Syntax, b"\x1f\x8b\x07\0\0\0\0\0\0\0\0\0"),
        Case::new("list item is not JSON", Syntax, "[{\"response\": \"a\"},\n{\"response\": tru}]"),
        Case::new("line is not JSON", Syntax, format!("{VALID_ROW}{{\"response\": }}\n")),
        Case::new("line has a carriage return", Syntax, format!("{VALID_ROW}{{\"id\": 1}}\r{{\"id\": 2}}\n")),
        Case::new("line has a control character", Syntax, format!("{VALID_ROW}{{\"response\": \"\u{1}\"}}\n")),
        Case::new("row nests too deeply", Limit, format!("{VALID_ROW}{{\"a\": {}\n", "[".repeat(2000))),
        Case::new("not UTF-8", Syntax, b"caf\xe9 au lait"),
        Case::new("bzip2", Syntax, "BZh91AY&SY"),
        Case::new("Arrow", Syntax, "ARROW1\0\0"),
        Case::new("tar", Syntax, format!("{:257}ustar\0", "rows.jsonl")),
        Case::new("CSV", Syntax, "id,response\n1,Hello.\n"),
        Case::new("table by columns", WrongType, r#"{"response": {"0": "Hi.", "1": "Bye."}}"#),
        Case::new("provider error", RequestFailed, r#"{"custom_id": "a", "response": null, "error": {"message": "rate limit"}}"#),
        Case::new("HTTP error", RequestFailed, "HTTP/2 503\r\n\r\nservice unavailable"),
        Case::new("null answer", MissingProperty, r#"{"messages": [{"role": "assistant", "content": null}]}"#),
        Case::new("unknown layout", MissingProperty, r#"{"question": 1, "score": 2}"#),
        Case::new("unknown layout with A2UI", MissingProperty, r#"{"steps": [{"ui": "<a2ui>root = Divider()</a2ui>"}]}"#),
        Case::new("missing field", MissingProperty, r#"{"run": {"log": "Hi."}}"#).with_flags("--field run.output"),
        Case::new("missing field of a scalar", MissingProperty, r#"{"run": 1}"#).with_flags("--field run.output"),
        Case::new("unexpected shape", WrongType, r#"{"response": 42}"#),
        Case::new("unknown speaker", BadValue, r#"{"messages": [{"role": "user", "content": "Hi."}, {"role": "narrator", "content": "Hello."}]}"#),
        Case::new("A2UI outside the layout", UnknownMessage, r#"{"messages": [{"role": "assistant", "content": "Hi.", "extra": "<a2ui>root = Divider()</a2ui>"}]}"#),
        Case::new("bad JSON Patch", BadValue, bad_patch),
        Case::new("failed assertions", AssertionFailed, r#"{"response": "<a2ui>root = Text(\"a\")</a2ui>", "expected": {"required_components": ["Card"], "requires_action": true, "required_text": ["Total"]}}"#).with_flags("--assertions-field=expected"),
        Case::new("unknown assertion", BadValue, r#"{"response": "Hello", "expected": {"text": []}}"#).with_flags("--assertions-field=expected"),
    ]
}
