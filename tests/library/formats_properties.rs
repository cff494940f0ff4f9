//! The properties of the compact formats on seeded input, and the cost of the scaling cases.

use crate::format_support as properties;
use a2ui_batch::{Catalogs, Checker, Code, Format, Parser, StreamOptions, work_done};
use properties::FORMATS;

/// Calls `property` with the choices of each seed. Returns the fraction for which it returns `true`.
fn for_each_seed(count: u64, mut property: impl FnMut(&[u8]) -> bool) -> f64 {
    let count = std::env::var("A2UI_SEEDS").map_or(count, |count| count.parse().unwrap());
    let run_seed = |seed: &u64| {
        let mut choices = vec![0; 600];
        fastrand::Rng::with_seed(*seed).fill(&mut choices);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| property(&choices)));
        result.unwrap_or_else(|_| panic!("seed {seed} fails"))
    };
    (0..count).filter(run_seed).count() as f64 / count as f64
}

#[test]
fn decompile_then_compile_preserves_state() {
    assert!(for_each_seed(100, properties::check_round_trip) > 0.8);
}

#[test]
fn express_stream_agrees_with_whole_parse() {
    assert!(for_each_seed(300, properties::check_express_stream) > 0.15);
}

#[test]
fn emitted_component_is_compiled_again_if_a_later_statement_changes_it() {
    for (content, expected) in [
        ("root = Card(a)\na = Text(\"x\", id=\"b\")", true),
        ("root = Card(a)\na = Text(\"x\")\na = Text(\"y\", id=\"b\")", true),
        ("a = Text(\"x\")\nroot = Card(b)\nb = a", true),
        ("word = \"x\"\nroot = Text(word)\nword = \"y\"", true),
        ("root = Card(Text(\"x\"))\nroot_child = 1", false),
        ("<a2ui>\nroot = Text(\"x\")\nother = Text(\"y\")", false),
        ("<a2ui>\n41\")\nroot\"\"\" = Text", false),
    ] {
        assert_eq!(properties::check_express_block(content), expected, "{content}");
    }
}

#[test]
fn stream_matches_whole_parse_up_to_a_block_without_an_open_tag() {
    let content = b"(surface \"s\") (Text :text \"a\")</a2ui>\n(Column (Text :id \"b\"))\n";
    properties::assert_handles_any_bytes(a2ui_batch::Format::Atom, content);
}

#[test]
fn commands_are_linear_in_inflated_responses() {
    for_each_seed(30, |choices| {
        properties::cost::assert_commands_are_linear(choices, 20_000);
        true
    });
}

#[test]
fn mutated_blocks_cause_no_panic() {
    let valid_fraction = for_each_seed(60, |choices| {
        FORMATS.into_iter().all(|format| {
            let Some((_, content)) = properties::generate_decompiled_block(format, choices) else {
                return false;
            };
            let mut bytes = content.into_bytes();
            for mutation in choices.rchunks(2).take(1 + usize::from(choices[0] % 3)) {
                let offset = usize::from(mutation[0]) * (bytes.len() - 1) / 255;
                let replacements = b"\"'\\{}[]()<>,:;=#$/ \n\xff";
                bytes[offset] = replacements[usize::from(mutation[1]) % replacements.len()];
            }
            properties::assert_handles_any_bytes(format, &bytes);
            true
        })
    });
    assert!(valid_fraction > 0.8);
}

fn concat_items(count: usize, format_item: impl Fn(usize) -> String) -> String {
    (0..count).map(format_item).collect()
}

type ScalingCase = (Format, fn(usize) -> String);

/// Blocks that are quadratic for a stream that reads or sends again what it has seen.
const SCALING_CASES: [ScalingCase; 10] = [
    (Format::Express, |n| format!("root = Text(\"{}\")", "word ".repeat(4 * n))),
    (Format::Express, |n| {
        format!(
            "root = Row([{}])\n{}",
            concat_items(n, |i| format!("c{i}, ")),
            concat_items(n, |i| format!("c{i} = Text(\"x\")\n"))
        )
    }),
    (Format::Express, |n| {
        format!(
            "root = Row([{}])\n{}",
            concat_items(n, |i| format!("c{i}, ")),
            concat_items(n, |i| format!("c{i} = Divider(id=\"d{i}\")\n"))
        )
    }),
    (Format::Express, |n| {
        format!(
            "root = Row([{}])\n{}",
            concat_items(n, |i| format!("Text(v{i}), ")),
            concat_items(n, |i| format!("v{i} = \"x\"\n"))
        )
    }),
    (Format::Express, |n| {
        format!(
            "{}root = Row([{}])",
            concat_items(n, |i| format!("c{i} = Text(\"x\")\n")),
            concat_items(n, |i| format!("c{i}, "))
        )
    }),
    (Format::Express, |n| format!("root =\n{}Text(\"x\")", "# (\n\n".repeat(3 * n))),
    (Format::Express, |n| concat_items(n, |i| format!("surface(\"s{i}\") root = Text(\"x\")\n"))),
    (Format::Express, |n| {
        format!("root = Text(\"x\")\n{}", concat_items(n, |i| format!("$/list/{i} = null\n")))
    }),
    (Format::Atom, |n| format!("(Row {})", "(Text \"</a2ui>\") ".repeat(n))),
    (Format::Elemental, |n| {
        format!(
            "<body><ui-row id=\"root\">{}</ui-row></body>",
            "<ui-text text=\"</a2ui>\"/>".repeat(n)
        )
    }),
];

#[test]
fn work_and_memory_are_linear_in_scaling_cases() {
    for (index, (format, format_block)) in SCALING_CASES.into_iter().enumerate() {
        let [small, large] = [250, 1000].map(|size| {
            let response = format!("<a2ui>{}</a2ui>", format_block(size));
            let work_before = work_done();
            let parser = Parser::new(format, Catalogs::basic());
            let mut stream = parser.open_stream_with(
                a2ui_batch::RendererState::new(Catalogs::basic()),
                StreamOptions::default(),
            );
            for chunk in response.as_bytes().chunks(3) {
                _ = stream.feed(chunk).unwrap();
            }
            stream.close().unwrap();
            (work_done() - work_before, stream.arena_bytes())
        });
        // An arena grows by doubling.
        assert!(
            large.0 < 6 * small.0 && large.1 < 9 * small.1,
            "case {index}: {small:?}, {large:?}"
        );
    }
}

#[test]
fn input_over_limit_is_rejected_with_bounded_work() {
    let doubling = concat_items(60, |i| format!("v{} = [v{i}, v{i}]\n", i + 1));
    let chain = concat_items(5000, |i| format!("v{} = v{i}\n", i + 1));
    for content in [
        format!("v0 = 1\n{doubling}$/x = v60"),
        format!("v0 = 1\n{doubling}root = Text(\"unused\")"),
        format!("v0 = 1\n{chain}$/x = v5000"),
        format!("root = Row({}", "[".repeat(100_000)),
        "(Row ".repeat(100_000),
        format!("<body>{}", "<ui-row>".repeat(100_000)),
        format!("<body><ui-text text=\"{{{}}}\" /></body>", "${".repeat(100_000)),
    ] {
        let work_before = work_done();
        let verdict = Checker::new(Catalogs::basic()).check(&format!("<a2ui>{content}</a2ui>"));
        assert_eq!(verdict.errors[0].code, Code::Limit, "{}", &content[..40]);
        assert!(work_done() - work_before < 10_000 + 12 * content.len());
    }
}
