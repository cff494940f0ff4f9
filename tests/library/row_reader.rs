//! The reader of rows against `serde_json`, on seeded valid and malformed JSON.

use crate::support::row_properties;
use fastrand::Rng;
use row_properties::assert_matches_serde_json;

const STRING_FRAGMENTS: [&str; 14] = [
    "a",
    "n",
    "\\\"",
    "\\\\",
    "\\n",
    "some words of plain text ",
    "é",
    "🙂",
    "\\t",
    "\\/",
    "\\b",
    "\\u0041",
    "\\u6771",
    "\\ud83d\\ude42",
];

fn generate_string(rng: &mut Rng) -> String {
    let kind_count = rng.usize(1..=STRING_FRAGMENTS.len());
    let content: String =
        (0..rng.usize(..80)).map(|_| STRING_FRAGMENTS[rng.usize(..kind_count)]).collect();
    format!("\"{content}\"")
}

fn generate_json(rng: &mut Rng, depth: usize) -> String {
    let count = rng.usize(..4);
    match rng.usize(..if depth < 3 { 5 } else { 3 }) {
        0 => ["null", "true", "false", "0", "-12", "1.5e3", "18446744073709551615"][rng.usize(..7)]
            .into(),
        1 | 2 => generate_string(rng),
        3 => format!(
            "[{}]",
            (0..count).map(|_| generate_json(rng, depth + 1)).collect::<Vec<_>>().join(", ")
        ),
        _ => {
            let members = (0..count)
                .map(|_| format!("{}:{}", generate_string(rng), generate_json(rng, depth + 1)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(",\n"))
        }
    }
}

#[test]
fn valid_and_mutated_json_is_read_as_serde_json_reads_it() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..4000 {
        let text = generate_json(&mut rng, 0);
        assert_matches_serde_json(&text);
        let offset = text.floor_char_boundary(rng.usize(..text.len()));
        let insertion = ["\\", "\"", ",", "\t", "]", "\\u12", "0", "<"][rng.usize(..8)];
        assert_matches_serde_json(&text[..offset]);
        assert_matches_serde_json(&[&text[..offset], insertion, &text[offset..]].concat());
    }
}

#[test]
fn lone_surrogates_are_replacement_characters() {
    let document: a2ui_batch::Document = r#""\ud800\u0041\udc00\ud800""#.parse().unwrap();
    assert_eq!(document.value().as_str(), Some("\u{fffd}A\u{fffd}\u{fffd}"));
}
