//! Finds what the user asked in a row. Only pages show it, and no verdict depends on it.

use super::fields::TRANSCRIPT_FIELDS;
use super::speaker::{Speaker, find_speaker, unwrap_message};
use crate::json::cursor::JsonRef;

/// Fields that hold the prompt as text or as messages, in order of preference.
pub(in crate::input) const PROMPT_FIELDS: [&str; 7] =
    ["prompt", "user_prompt", "question", "instruction", "query", "input", "inputs"];

/// Fields under which a log or a batch file keeps the request.
const REQUEST_FIELDS: [&str; 3] = ["request", "body", "modelInput"];

/// How many levels of request fields and turns are searched.
const MAX_NESTING_DEPTH: usize = 3;

/// Appends the text of each message of the user in `row` to `prompts`.
pub(in crate::input) fn extract_prompts<'a>(row: JsonRef<'a>, prompts: &mut Vec<&'a str>) {
    let first_index = prompts.len();
    add_prompts(row, 0, prompts);
    // Inspect stores long strings once, and refers to them.
    for prompt in &mut prompts[first_index..] {
        if let Some(key) = prompt.strip_prefix("attachment://") {
            *prompt = row.get("attachments").get(key).as_str().unwrap_or(prompt);
        }
    }
}

fn add_prompts<'a>(value: JsonRef<'a>, depth: usize, prompts: &mut Vec<&'a str>) {
    if depth > MAX_NESTING_DEPTH {
        return;
    }
    for item in value.as_list() {
        match find_speaker(item) {
            Some(Speaker::User) => add_message_text(unwrap_message(item), prompts),
            Some(_) => {}
            None => add_first_field(item, depth, prompts),
        }
    }
}

/// Adds the prompts of the first field of `row` that has any.
fn add_first_field<'a>(row: JsonRef<'a>, depth: usize, prompts: &mut Vec<&'a str>) {
    let previous_count = prompts.len();
    for key in TRANSCRIPT_FIELDS.iter().chain(&PROMPT_FIELDS).chain(&REQUEST_FIELDS) {
        let field = row.get(key);
        if field.is_list() || field.is_object() {
            add_prompts(field, depth + 1, prompts);
        } else if PROMPT_FIELDS.contains(key) && !field.text().is_empty() {
            prompts.push(field.text());
        }
        if prompts.len() > previous_count {
            return;
        }
    }
}

fn add_message_text<'a>(message: JsonRef<'a>, prompts: &mut Vec<&'a str>) {
    let parts = message.get_any(&["content", "value", "parts", "text"]).as_list();
    let texts = parts.iter().map(|part| part.as_str().unwrap_or_else(|| part.get("text").text()));
    prompts.extend(texts.filter(|text| !text.is_empty()));
}

#[cfg(test)]
mod tests {
    use crate::input::Record;
    use serde_json::json;

    #[test]
    fn prompt_is_found_in_each_layout() {
        let user = json!({"role": "user", "content": "Hi"});
        let system = json!({"role": "system", "content": "Rules"});
        for row in [
            json!({"prompt": "Hi", "response": "a"}).to_string(),
            json!({"messages": [system, user], "input": "Hi"}).to_string(),
            json!({"conversations": [{"from": "human", "value": "Hi"}]}).to_string(),
            json!({"request": {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}}).to_string(),
            json!({"messages": [{"role": "user", "content": "attachment://k"}], "attachments": {"k": "Hi"}}).to_string(),
            json!({"turns": [{"prompt": "Hi", "raw_output": "a"}]}).to_string(),
            format!("{system}\n{user}\n"),
            format!("{:#}", json!([system, user])),
        ] {
            let arena = bumpalo::Bump::new();
            let record = Record { raw: row.as_bytes(), ..Record::new(&[]) };
            assert_eq!(record.extract_prompts(&arena), ["Hi"], "{row}");
        }
    }
}
