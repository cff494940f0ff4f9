//! The properties of Direct JSON that hold for any input.
//!
//! The seeded tests and the fuzz targets share this module.

use super::generate::Generator;
use super::random::{Draw, Unstructured};
use a2ui_batch::fix::Fixer;
use a2ui_batch::{
    AfterRejection, Catalogs, Category, Checker, Code, Diagnostic, Document, Error, Format, Parser,
    Part, Protocol, RawPart, RendererState, Safety, Stage, StreamOptions, work_done,
};

/// The work that any response may take, however short. It covers the state's initial budget, which
/// one path such as `/9999/9999` draws on.
const FIXED_WORK: usize = 2 << 20;
/// A stream may parse a small incomplete component again on every chunk.
const WORK_PER_CHUNK: usize = 600;
const WORK_PER_BYTE: usize = 100;

const FIXED_ARENA_BYTES: usize = 24 << 20;
const ARENA_BYTES_PER_BYTE: usize = 2000;

/// The most that the work may grow by when the input grows tenfold.
pub const MAX_WORK_RATIO: usize = 12;

const TOPOLOGY_CODES: [Code; 4] =
    [Code::MissingRoot, Code::DanglingChild, Code::Unreachable, Code::UnknownSurface];

/// Returns whether a stream reports `error` at the end of each block, and a whole parse only at the
/// end of the response.
fn is_topology_error(error: &Diagnostic) -> bool {
    let is_tree_limit = error.code == Code::Limit && error.message.starts_with("the tree ");
    is_tree_limit || TOPOLOGY_CODES.contains(&error.code)
}

fn create_parser() -> Parser {
    Parser::new(Format::Json, Catalogs::basic())
}

fn create_state() -> RendererState {
    RendererState::new(Catalogs::basic())
}

fn draw_stream_options(rng: &mut Unstructured<'_>) -> StreamOptions {
    let keys: &[&str] = rng.draw_item(&[
        &["text"][..],
        &["text", "literalString", "valueString", "value", "a", "id", "path"],
        &[],
    ]);
    let mut options = StreamOptions::default();
    options.progressive_keys = keys.iter().map(|key| key.to_string()).collect();
    options.sparse = rng.draw_one_in(2);
    options
}

/// Returns the most work that streaming `byte_count` bytes in `chunk_count` chunks may take.
pub fn compute_work_limit(byte_count: usize, chunk_count: usize) -> usize {
    FIXED_WORK + WORK_PER_CHUNK * chunk_count + WORK_PER_BYTE * byte_count
}

/// Streams `response` into `state` in chunks of random size, and returns the new state and the
/// result.
///
/// Asserts that the work is within `compute_work_limit`, and that the state equals those of two
/// renderers: one that receives each emission whole, and one that receives the deltas.
fn stream_response(
    state: RendererState,
    response: &[u8],
    options: StreamOptions,
    rng: &mut Unstructured<'_>,
) -> (RendererState, Result<(), Error>) {
    let mut renderers = [state.clone(), state.clone()];
    let mut stream = create_parser().open_stream_with(state, options);
    let max_chunk_size = rng.draw_item(&[1, 7, 40, 256]);
    let mut remaining = response;
    let mut result = Ok(());
    let mut chunk_count = 0;
    let mut work = 0;
    while !stream.has_ended() {
        let chunk_size = remaining.len().min(max_chunk_size - rng.draw_index(max_chunk_size));
        let chunk = remaining.split_off(..chunk_size).unwrap();
        let work_before = work_done();
        let output = if chunk.is_empty() { stream.close() } else { stream.feed(chunk) };
        work += work_done() - work_before;
        chunk_count += 1;
        let parts = match output {
            Ok(emissions) => [emissions.clone().into_parts(), emissions.into_deltas()],
            Err(failure) => {
                result = Err(failure.error);
                [failure.partial.clone(), failure.partial]
            }
        };
        for (renderer, parts) in renderers.iter_mut().zip(parts) {
            apply_parts(renderer, &parts);
        }
        if rng.draw_one_in(16) {
            let snapshot = stream.state().snapshot();
            assert_eq!(snapshot, renderers[0].snapshot(), "{} bytes remain", remaining.len());
        }
    }
    assert!(
        work <= compute_work_limit(response.len(), chunk_count),
        "{work} units of work for {} bytes in {chunk_count} chunks",
        response.len()
    );
    let state = stream.into_state();
    for renderer in renderers {
        assert_eq!(state.snapshot(), renderer.snapshot(), "the state differs from the emissions");
    }
    (state, result)
}

fn apply_parts(renderer: &mut RendererState, parts: &[Part]) {
    for part in parts {
        if let Part::Messages(messages) = part {
            renderer
                .apply(messages.value())
                .unwrap_or_else(|error| panic!("a renderer rejects {messages}: {error}"));
        }
    }
}

/// Asserts that no entry point panics on `bytes`, that every span is within the text, and that a
/// stream's state equals what it emitted.
pub fn assert_no_panic(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let verdict = Checker::new(Catalogs::basic()).check(&text);
    assert!(verdict.errors.iter().all(|error| error.code != Code::InternalError), "{verdict:?}");
    let diagnostics = verdict.errors.iter().chain(&verdict.warnings);
    for span in diagnostics.filter_map(|diagnostic| diagnostic.span.clone()) {
        assert!(text.get(span.clone()).is_some(), "{span:?} is not in the text");
    }
    let fixer = Fixer::new(Checker::new(Catalogs::basic()), Safety::Unsafe);
    let (fixed, outcome) = fixer.fix(&text);
    assert!(fixed == text || (outcome.verdict.errors.is_empty() && fixer.fix(&fixed).0 == fixed));
    _ = create_parser().unwrap(&text);
    _ = create_parser().compile(&text);
    _ = text.parse::<Document>();
    let mut rng = Unstructured::new(bytes);
    let mut options = draw_stream_options(&mut rng);
    options.after_rejection = rng.draw_item(&[AfterRejection::Stop, AfterRejection::Continue]);
    _ = stream_response(create_state(), bytes, options, &mut rng);
}

/// Asserts that any chunking gives the errors and the state of `parse_response`, apart from the
/// exceptions in `docs/streaming.md`. Returns the number of valid turns, at most 3.
pub fn assert_stream_equals_whole(choices: &[u8]) -> usize {
    let (stream_choices, response_choices) = choices.split_at(choices.len() / 8);
    let mut generator = Generator::new(response_choices);
    let mut rng = Unstructured::new(stream_choices);
    let mut whole_state = create_state();
    let mut stream_state = create_state();
    for turn_index in 0..3 {
        let response = generator.generate_response();
        let whole_result =
            create_parser().parse_response_with(&mut whole_state, &response).map(drop);
        let options = draw_stream_options(&mut rng);
        let (next_state, stream_result) =
            stream_response(stream_state, response.as_bytes(), options, &mut rng);
        stream_state = next_state;
        if whole_result.is_ok() && stream_result.is_ok() {
            assert_eq!(stream_state.snapshot(), whole_state.snapshot(), "{response}");
            continue;
        }
        let [whole_errors, stream_errors] = [&whole_result, &stream_result].map(get_errors);
        if !is_early_rejection(&generator, whole_errors, stream_errors) {
            assert_same_errors(&response, whole_errors, stream_errors);
        }
        return turn_index;
    }
    3
}

fn get_errors(result: &Result<(), Error>) -> &[Diagnostic] {
    result.as_ref().err().map_or(&[], Error::diagnostics)
}

/// Returns whether `stream_errors` are those of a component update, which from v1.0 a stream rejects
/// before the end of its block. `whole_errors` must include them, unless the block cannot be parsed
/// or a repeated key overrides the update.
fn is_early_rejection(
    generator: &Generator,
    whole_errors: &[Diagnostic],
    stream_errors: &[Diagnostic],
) -> bool {
    let is_in_update = |error: &Diagnostic| {
        let has_update_path =
            error.path.as_ref().is_some_and(|path| path.contains("/updateComponents"));
        has_update_path && !is_topology_error(error)
    };
    let is_confirmed = |error: &Diagnostic| {
        whole_errors.iter().any(|whole| {
            (whole.code == error.code && whole.span == error.span)
                || whole.code.category() == Category::Parse
                || whole.stage == Stage::Syntax
        })
    };
    generator.protocol >= Protocol::V1_0Candidate
        && stream_errors.iter().any(is_in_update)
        && (generator.has_repeated_key || stream_errors.iter().all(is_confirmed))
}

/// Asserts that the codes of `stream_errors`, which come from the first block that a stream
/// rejected, are those of `whole_errors` up to the end of that block.
fn assert_same_errors(response: &str, whole_errors: &[Diagnostic], stream_errors: &[Diagnostic]) {
    let get_offset = |error: &Diagnostic| error.span.as_ref().map(|span| span.start);
    let block_offsets = find_block_offsets(response);
    let rejection_offset = stream_errors.iter().filter_map(get_offset).max().unwrap_or(usize::MAX);
    let next_block_offset = block_offsets.iter().copied().find(|offset| *offset > rejection_offset);
    let is_comparable = |error: &&Diagnostic| {
        let is_in_later_block =
            get_offset(error).zip(next_block_offset).is_some_and(|(offset, next)| offset >= next);
        let may_span_blocks = block_offsets.len() > 1 && is_topology_error(error);
        !is_in_later_block && !may_span_blocks
    };
    let [whole_codes, stream_codes] = [whole_errors, stream_errors].map(|errors| {
        errors.iter().filter(is_comparable).map(|error| error.code).collect::<Vec<_>>()
    });
    assert_eq!(
        stream_codes, whole_codes,
        "streamed {stream_errors:?}, whole {whole_errors:?}: {response}"
    );
}

/// Returns the offset in `response` of the content of each block.
fn find_block_offsets(response: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    for part in create_parser().unwrap(response) {
        if let RawPart::Block { content, .. } = part {
            offsets.push(response.substr_range(content).unwrap().start);
        }
    }
    offsets
}

fn generate_documents(generator: &mut Generator<'_>) -> Vec<Document> {
    generator.generate_message_texts().iter().filter_map(|text| text.parse().ok()).collect()
}

fn collect_codes(result: Result<(), Error>) -> Vec<Code> {
    get_errors(&result).iter().map(|error| error.code).collect()
}

/// Applies up to four generated messages to `state`, each in a transaction of its own.
fn apply_generated_messages(state: &mut RendererState, generator: &mut Generator<'_>) {
    for message in generate_documents(generator).iter().take(4) {
        _ = state.transaction(|state| {
            state.apply(message.value())?;
            if generator.rng.draw_one_in(3) { state.check_topology() } else { Ok(()) }
        });
        if generator.rng.draw_one_in(4) {
            state.mark_checked();
        }
    }
}

/// Asserts that after a failed transaction a state behaves exactly as one that never ran it.
pub fn assert_rollback_restores_state(choices: &[u8]) {
    let (discarded_choices, committed_choices) = choices.split_at(choices.len() / 2);
    let mut committed = Generator::new(committed_choices);
    let mut discarded = Generator::new(discarded_choices);
    discarded.protocol = committed.protocol;
    let mut state = create_state();
    let mut reference = create_state();
    for _ in 0..3 {
        for message in generate_documents(&mut committed) {
            let snapshot = state.snapshot();
            let result: Result<(), ()> = state.transaction(|state| {
                apply_generated_messages(state, &mut discarded);
                Err(())
            });
            assert!(result.is_err());
            assert_eq!(state.snapshot(), snapshot);
            let codes = collect_codes(state.apply(message.value()));
            // Padding a list draws on a budget that a rollback does not refund.
            if codes == [Code::Limit] {
                return;
            }
            assert_eq!(codes, collect_codes(reference.apply(message.value())), "{message}");
        }
        assert_eq!(
            collect_codes(state.check_topology()),
            collect_codes(reference.check_topology())
        );
        assert_eq!(state.snapshot(), reference.snapshot());
        assert_eq!(state.snapshot(), state.clone().snapshot());
    }
}

/// Returns the work of streaming `response` and that of parsing it whole. Asserts that both, and
/// the stream's arena, are within their limits.
fn measure_work(response: &[u8], chunk_size: usize, options: &StreamOptions) -> [usize; 2] {
    let byte_count = response.len();
    let work_before = work_done();
    let mut stream = create_parser().open_stream_with(create_state(), options.clone());
    if response.chunks(chunk_size).all(|chunk| stream.feed(chunk).is_ok()) {
        _ = stream.close();
    }
    let stream_work = work_done() - work_before;
    _ = create_parser().parse_response(&String::from_utf8_lossy(response));
    let whole_work = work_done() - work_before - stream_work;
    for (work, chunk_count) in [(stream_work, byte_count.div_ceil(chunk_size)), (whole_work, 1)] {
        assert!(
            work <= compute_work_limit(byte_count, chunk_count),
            "{work} units of work for {byte_count} bytes in {chunk_count} chunks"
        );
    }
    let arena_bytes = stream.arena_bytes();
    assert!(
        arena_bytes <= FIXED_ARENA_BYTES + ARENA_BYTES_PER_BYTE * byte_count,
        "{arena_bytes} bytes of arena for {byte_count} bytes"
    );
    [stream_work, whole_work]
}

/// Repeats a random range of a generated response, which is how quadratic cases arise. Asserts
/// that ten times the repetitions take at most `MAX_WORK_RATIO` times the work.
pub fn assert_cost_is_linear(choices: &[u8]) {
    let (range_choices, response_choices) = choices.split_at(choices.len().min(12));
    let mut rng = Unstructured::new(range_choices);
    let response = Generator::new(response_choices).generate_response().into_bytes();
    let (prefix, rest) = response.split_at(rng.draw_index(response.len() + 1));
    let (segment, suffix) = rest.split_at(rest.len().min(rng.draw_index(200)));
    let mut options = draw_stream_options(&mut rng);
    options.after_rejection = rng.draw_item(&[AfterRejection::Stop, AfterRejection::Continue]);
    let chunk_size = rng.draw_item(&[1, 16, 1 << 20]);
    // Both counts are multiples of 16, so that `suffix` starts in the same lexer state and at the same
    // offset in a chunk. Whether a chunk ends inside a component decides how often it is parsed.
    let small_count = 16 * (200 / segment.len().max(1));
    let [_, small, large] = [1, small_count, 10 * small_count].map(|count| {
        measure_work(&[prefix, &segment.repeat(count), suffix].concat(), chunk_size, &options)
    });
    for (small_work, large_work) in small.into_iter().zip(large) {
        assert!(
            large_work <= MAX_WORK_RATIO * small_work,
            "{small_work} then {large_work} units of work for {small_count} then ten times as many \
             copies of {:?}, in chunks of {chunk_size}",
            String::from_utf8_lossy(segment)
        );
    }
}
