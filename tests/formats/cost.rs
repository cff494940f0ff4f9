//! The cost of checking, replaying and converting a response in any format, on any catalog.
//!
//! A quadratic case is one long thing that is used many times. So a generated response gets one long
//! word and many copies of one range, and its work and output must stay within linear bounds.

use super::generate::random::{Draw, Unstructured};
use super::generate::{MessageGenerator, generate_express};
use super::{FORMATS, generate_decompiled_block};
use a2ui_batch::convert::Converter;
use a2ui_batch::replay::{Emit, Replayer};
use a2ui_batch::{Arena, Catalog, Catalogs, Checker, Code, Format, Record, Turn, work_done};
use serde_json::{Value as Json, json};
use std::ops::Range;

const FIXED_WORK: usize = 4 << 20;
const WORK_PER_BYTE: usize = 3000;
const FIXED_OUTPUT_BYTES: usize = 2 << 20;
/// A block may expand to 128 times its size, and a stream can emit a value twice.
const OUTPUT_BYTES_PER_BYTE: usize = 300;
const FIXED_MEMORY_BYTES: usize = 64 << 20;
const MEMORY_BYTES_PER_BYTE: usize = 8000;

/// Returns a schema that refers to the catalog's definitions. It does so only below a property or an
/// item, which makes a recursive schema well-founded.
fn generate_schema(rng: &mut Unstructured<'_>, depth: usize) -> Json {
    let reference = json!({"$ref": format!("#/$defs/d{}", rng.draw_index(3))});
    match rng.draw_index(if depth < 2 { 7 } else { 4 }) {
        0 => json!({"type": rng.draw_item(&["string", "number", "object"])}),
        1 => json!({"type": "array", "items": reference}),
        2 => json!({"properties": {"child": reference}, "required": [rng.draw_item(&["a", "b"])]}),
        3 => json!({"properties": {"a": {"const": rng.draw_index(2)}, "child": reference}}),
        _ => {
            let keyword = rng.draw_item(&["anyOf", "oneOf", "allOf"]);
            let branches: Json = (0..3).map(|_| generate_schema(rng, depth + 1)).collect();
            json!({keyword: branches})
        }
    }
}

/// Returns a catalog of recursive unions, and a response with a deeply nested value for it.
fn generate_custom_case(rng: &mut Unstructured<'_>) -> Option<(Catalogs, String)> {
    let definitions: Json =
        (0..3).map(|index| (format!("d{index}"), generate_schema(rng, 0))).collect();
    let table = json!({"properties": {"filter": {"$ref": "#/$defs/d0"}}});
    let document = json!({"catalogId": "c", "components": {"Table": table}, "$defs": definitions});
    let catalogs = Catalogs::with_basic([Catalog::from_json(&document.to_string()).ok()?]).ok()?;
    let mut filter = json!(1);
    for _ in 0..rng.draw_index(40) {
        filter = match rng.draw_index(4) {
            0 => json!([filter]),
            index => json!({"child": filter, rng.draw_item(&["a", "b"]): index % 2}),
        };
    }
    let components = json!([{"id": "root", "component": "Table", "filter": filter}]);
    let messages = json!([
        {"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "c"}},
        {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": components}},
    ]);
    Some((catalogs, format!("<a2ui-json>{messages}</a2ui-json>")))
}

fn generate_case(kind: usize, choices: &[u8]) -> Option<(Catalogs, String)> {
    let mut rng = Unstructured::new(choices);
    match kind {
        0 => generate_custom_case(&mut rng),
        1 => Some((Catalogs::basic(), generate_express(&mut rng))),
        2 => {
            let messages = MessageGenerator::new(choices).generate_messages();
            Some((Catalogs::basic(), format!("<a2ui-json>{messages}</a2ui-json>")))
        }
        _ => {
            let (parser, content) = generate_decompiled_block(FORMATS[kind - 3], choices)?;
            Some((parser.catalogs().clone(), format!("<a2ui>{content}</a2ui>")))
        }
    }
}

/// Splits `text` into words and single other characters.
fn split_tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word_length = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let (token, after) = rest.split_at(word_length.max(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// Returns a range of `tokens` that ends with the same token as precedes it, if there is one, because
/// copies of such a range often keep the syntax valid.
fn draw_range(tokens: &[&str], rng: &mut Unstructured<'_>) -> Range<usize> {
    let start = rng.draw_index(tokens.len());
    let ends = (start + 1..tokens.len()).filter(|&index| tokens[index] == tokens[start]);
    let end = ends.take(1 + rng.draw_index(6)).last().unwrap_or(start);
    start + 1..end + 1
}

/// Returns `response` with about `byte_count` bytes added to one word, and as many of copies of one
/// range. One word of each copy may get a number, so that ids and keys differ.
fn inflate_response(response: &str, byte_count: usize, rng: &mut Unstructured<'_>) -> String {
    let tokens = split_tokens(response);
    let is_word = |token: &&str| token.starts_with(|first: char| first.is_ascii_alphanumeric());
    let words: Vec<_> = tokens.iter().copied().filter(is_word).collect();
    let long_word = rng.draw_item(&words);
    let padding = "x".repeat(byte_count / words.iter().filter(|word| **word == long_word).count());
    let range = draw_range(&tokens, rng);
    let numbered_index = range.start + rng.draw_index(range.len() + 1);
    let mut inflated = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if index == range.start && !range.is_empty() {
            let end = inflated.len() + byte_count;
            while inflated.len() < end {
                let number = inflated.len().to_string();
                for index in range.clone() {
                    inflated += tokens[index];
                    if index == numbered_index && is_word(&tokens[index]) {
                        inflated += &number;
                    }
                }
            }
        }
        inflated += token;
        if *token == long_word {
            inflated += &padding;
        }
    }
    inflated
}

/// Runs `operation`, which returns the number of bytes that it wrote, and asserts its cost.
fn assert_within_bounds(name: &str, response: &str, operation: impl FnOnce() -> usize) {
    let work_before = work_done();
    let output_bytes = operation();
    let work = work_done() - work_before;
    let length = response.len();
    assert!(
        work <= FIXED_WORK + WORK_PER_BYTE * length
            && output_bytes <= FIXED_OUTPUT_BYTES + OUTPUT_BYTES_PER_BYTE * length,
        "{name}: {work} units of work and {output_bytes} bytes of output for {length} bytes"
    );
}

/// Asserts that the work, the memory and the output of `check`, `replay` and `convert` are linear in
/// a generated response that has been inflated by twice `byte_count`.
pub fn assert_commands_are_linear(choices: &[u8], byte_count: usize) {
    let (inflation_choices, response_choices) = choices.split_at(choices.len().min(12));
    let mut rng = Unstructured::new(inflation_choices);
    let Some((catalogs, response)) = generate_case(rng.draw_index(6), response_choices) else {
        return;
    };
    let response = inflate_response(&response, byte_count, &mut rng);
    let turns = [Turn::Text(&response)];
    let record = Record::new(&turns);
    let mut checker = Checker::new(catalogs);
    checker.max_record_memory = FIXED_MEMORY_BYTES + MEMORY_BYTES_PER_BYTE * response.len();

    assert_within_bounds("check", &response, || {
        let verdict = checker.check(&response);
        let is_abandoned = |error: &a2ui_batch::Diagnostic| {
            error.code == Code::InternalError || error.message.ends_with("bytes of memory")
        };
        assert!(!verdict.errors.iter().any(is_abandoned), "{verdict:?}");
        let mut json = String::new();
        verdict.write_json(&record, &mut json);
        json.len()
    });

    let mut replayer = Replayer::new(checker.clone());
    replayer.chunk_size = rng.draw_item(&[40, 7, 1000]).try_into().ok();
    replayer.options.sparse = true;
    assert_within_bounds("replay", &response, || {
        let mut scratch = Arena::new();
        let mut lines = String::new();
        let mut output_bytes = 0;
        replayer.replay(&Arena::new(), &record, |step| {
            lines.clear();
            step.write_json(&record, Emit::Delta, &mut scratch, &mut lines);
            output_bytes += lines.len();
        });
        output_bytes
    });

    let converter = Converter::new(checker, rng.draw_item(Format::ALL));
    assert_within_bounds("convert", &response, || {
        converter.convert(&response).map_or(0, |converted| converted.len())
    });
}
