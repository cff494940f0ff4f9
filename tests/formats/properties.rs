//! The properties of the compact formats for any input, shared by seeded tests and fuzz targets.

#[path = "block_errors.rs"]
mod block_errors;
#[path = "cost.rs"]
pub mod cost;
#[path = "generate.rs"]
pub mod generate;
#[path = "normalize.rs"]
pub mod normalize;

use a2ui_batch::fix::Fixer;
use a2ui_batch::{
    Catalogs, Checker, Document, Error, Format, Parser, Part, RawPart, RendererState, Safety,
    work_done,
};
use generate::MessageGenerator;
use generate::random::{Draw, Unstructured};

pub const FORMATS: [Format; 3] = [Format::Express, Format::Elemental, Format::Atom];

/// The same cost limits as for Direct JSON: a factor per input byte, plus a constant.
const WORK_PER_BYTE: usize = 3000;
const ARENA_PER_BYTE: usize = 2000;
const FIXED_WORK: usize = 3 << 20;
const FIXED_ARENA: usize = 24 << 20;

/// Streams `response` in chunks of `chunk_size` bytes. Asserts that the cost is within the limits,
/// and that the stream's state equals that of a renderer that receives the emitted messages.
fn stream_response(
    parser: &Parser,
    response: &str,
    chunk_size: usize,
) -> (RendererState, Result<(), Error>) {
    let mut renderer = RendererState::new(parser.catalogs().clone());
    let mut stream = parser.open_stream_with(renderer.clone(), Default::default());
    let mut chunks = response.as_bytes().chunks(chunk_size);
    let mut result = Ok(());
    let mut work = 0;
    while !stream.has_ended() {
        let before = work_done();
        let fed = match chunks.next() {
            Some(chunk) => stream.feed(chunk),
            None => stream.close(),
        };
        work += work_done() - before;
        let parts = fed.map(|emissions| emissions.into_parts()).unwrap_or_else(|failure| {
            result = Err(failure.error);
            failure.partial
        });
        for part in parts {
            if let Part::Messages(messages) = part {
                renderer
                    .apply(messages.value())
                    .unwrap_or_else(|error| panic!("a renderer rejects {messages}: {error}"));
            }
        }
    }
    assert!(work <= FIXED_WORK + WORK_PER_BYTE * response.len(), "{work} units of work");
    assert!(stream.arena_bytes() <= FIXED_ARENA + ARENA_PER_BYTE * response.len());
    let state = stream.into_state();
    assert_eq!(
        state.snapshot(),
        renderer.snapshot(),
        "the state differs from the emitted messages: {response}"
    );
    (state, result)
}

/// Asserts that a stream has the errors of the first block that `parse_response` rejects, and the
/// same state if it rejects none. Returns whether the response is valid.
fn assert_stream_matches_whole(parser: &Parser, response: &str, chunk_size: usize) -> bool {
    let mut whole = RendererState::new(parser.catalogs().clone());
    let is_valid = parser.parse_response_with(&mut whole, response).is_ok();
    let (streamed, result) = stream_response(parser, response, chunk_size);
    if let Some(prefix) = block_errors::find_prefix_before_unopened_block(parser, response) {
        assert_stream_matches_whole(parser, prefix, chunk_size);
        return is_valid;
    }
    block_errors::assert_same_errors(parser, response, result.as_ref().err());
    if result.is_ok() {
        assert_eq!(
            normalize::normalize_state(&streamed),
            normalize::normalize_state(&whole),
            "{response}"
        );
    }
    is_valid
}

/// Asserts, for any `bytes` as a block of `format`, that nothing panics, every diagnostic span is
/// in the text, the cost is bounded, a stream agrees with a whole parse, and the compiled messages
/// are either decompiled or rejected in each format.
pub fn assert_handles_any_bytes(format: Format, bytes: &[u8]) {
    let content = String::from_utf8_lossy(bytes);
    let parser = Parser::new(format, Catalogs::basic());
    let response = format!("<a2ui>{content}</a2ui>");
    let before = work_done();
    let verdict = Checker::new(Catalogs::basic()).check(&response);
    assert!(work_done() - before <= FIXED_WORK + WORK_PER_BYTE * response.len());
    for diagnostic in verdict.errors.iter().chain(&verdict.warnings) {
        assert!(
            diagnostic.span.clone().is_none_or(|span| response.get(span).is_some()),
            "{diagnostic:?}"
        );
    }
    let fixer = Fixer::new(Checker::new(Catalogs::basic()), Safety::Unsafe);
    let (fixed, outcome) = fixer.fix(&response);
    assert!(
        fixed == response || (outcome.verdict.errors.is_empty() && fixer.fix(&fixed).0 == fixed)
    );
    assert_stream_matches_whole(&parser, &response, [1, 7, 40][bytes.len() % 3]);
    if let Ok(messages) = parser.compile(&content) {
        for target in FORMATS {
            _ = Parser::new(target, Catalogs::basic()).decompile(messages.value());
        }
    }
}

/// Generates messages from `choices`, and returns them decompiled to `format`, or `None` if they are
/// invalid. Asserts that compiling the result produces the same renderer state.
pub fn generate_decompiled_block(format: Format, choices: &[u8]) -> Option<(Parser, String)> {
    let mut generator = MessageGenerator::new(choices);
    let messages: Document = generator.generate_messages().to_string().parse().unwrap();
    let parser = Parser::new(format, Catalogs::basic().demand(generator.protocol));
    let mut states = [(); 2].map(|()| RendererState::new(parser.catalogs().clone()));
    states[0].apply(messages.value()).ok()?;
    let content =
        parser.decompile(messages.value()).unwrap_or_else(|error| panic!("{error}: {messages}"));
    states[1].apply(parser.compile(&content).unwrap().value()).unwrap();
    assert_eq!(
        normalize::normalize_state(&states[0]),
        normalize::normalize_state(&states[1]),
        "{content}"
    );
    Some((parser, content))
}

/// Asserts that decompiling and compiling preserves the renderer state, also between tags and
/// through a stream. Returns whether the generated messages are valid.
pub fn check_round_trip(choices: &[u8]) -> bool {
    FORMATS.into_iter().all(|format| {
        generate_decompiled_block(format, choices).is_some_and(|(parser, content)| {
            let block = RawPart::Block { content: &content, is_final: true };
            let response = parser.wrap(&[block]);
            assert_eq!(parser.unwrap(&response), [block]);
            assert_stream_matches_whole(
                &parser,
                &response,
                Unstructured::new(choices).draw_item(&[40, 1, 7]),
            );
            true
        })
    })
}

/// Asserts that a stream and a whole parse agree on Express statements in any order. Returns
/// whether the generated response is valid.
pub fn check_express_stream(choices: &[u8]) -> bool {
    let mut rng = Unstructured::new(choices);
    let parser = Parser::new(
        Format::Express,
        Catalogs::basic().demand(rng.draw_item(&a2ui_batch::Protocol::ALL[1..])),
    );
    assert_stream_matches_whole(
        &parser,
        &generate::generate_express(&mut rng),
        rng.draw_item(&[1, 5, 16, 60]),
    )
}

/// Asserts that a stream of the Express block `content` agrees with a whole parse at several chunk
/// sizes. Returns whether the block is valid.
pub fn check_express_block(content: &str) -> bool {
    let parser = Parser::new(Format::Express, Catalogs::basic());
    let response = format!("<a2ui>\n{content}\n</a2ui>");
    [1, 7, 40].map(|size| assert_stream_matches_whole(&parser, &response, size)) == [true; 3]
}
