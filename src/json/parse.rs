//! Parses blocks to values with simd-json. Text that it rejects is rewritten by
//! [`repair`](super::repair) and parsed again.
//!
//! simd-json unescapes in place, so it works on a copy in the arena, and strings are views of
//! that copy. The caller's text stays as it was.

use super::cursor;
use super::error::{JsonError, Repairs, SyntaxError, SyntaxErrorKind};
use super::memory_limit::{raise_out_of_memory, with_charged_memory};
use super::repair::rewrite_as_strict;
use super::scan::MAX_NESTING;
use super::value::KeyFilter;
use super::{ArenaVec, Member, Value};
use bumpalo::Bump;
use simd_json::{Buffers, INPUT_PADDING, Node, StaticNode, Tape};
use std::cell::RefCell;

/// For a longer text than this, simd-json's buffers are charged to the arena, and freed afterwards.
const MAX_RETAINED_TEXT_BYTES: usize = 64 << 10;

/// The bytes that simd-json takes for each token: a tape node, and an index in a list that doubles.
const BYTES_PER_TOKEN: usize = size_of::<Node<'_>>() + 2 * size_of::<u32>();

thread_local! {
    static BUFFERS: RefCell<(Buffers, Tape<'static>)> = RefCell::new(create_buffers());
}

fn create_buffers() -> (Buffers, Tape<'static>) {
    (Buffers::with_max_depth(0, MAX_NESTING), Tape(Vec::new()))
}

/// Parses `segments`, joined, if they are one strictly valid value.
pub(crate) fn parse_value<'a>(arena: &'a Bump, segments: &[&[u8]]) -> Option<Value<'a>> {
    parse_strict(arena, segments).map(|parsed| parsed.value)
}

/// A value, and whether any object in it had a duplicate key.
pub(crate) struct ParsedValue<'a> {
    pub value: Value<'a>,
    pub has_duplicate_key: bool,
}

/// Parses `segments` of a block, joined into one list or object that the scanner has accepted.
pub(crate) fn parse_fragment<'a>(arena: &'a Bump, segments: &[&[u8]]) -> Option<ParsedValue<'a>> {
    parse_strict(arena, segments).or_else(|| {
        let text = String::from_utf8(segments.concat()).ok()?;
        let parsed = parse_repaired(arena, &text).ok()?.0;
        Some(if text.starts_with('[') {
            parsed
        } else {
            ParsedValue { value: *parsed.value.items().first()?, ..parsed }
        })
    })
}

fn parse_strict<'a>(arena: &'a Bump, segments: &[&[u8]]) -> Option<ParsedValue<'a>> {
    let length = segments.iter().map(|segment| segment.len()).sum::<usize>();
    crate::work_counter::add_work(length);
    let mut copy = ArenaVec::with_capacity_in(length + INPUT_PADDING, arena);
    for segment in segments.iter().filter(|segment| !segment.is_empty()) {
        copy.extend_from_slice_copy(segment);
    }
    copy.extend_from_slice_copy(&[b' '; INPUT_PADDING]);
    let copy = copy.into_bump_slice_mut();
    if length > MAX_RETAINED_TEXT_BYTES {
        return parse_long_text(arena, copy, length);
    }
    BUFFERS.with_borrow_mut(|(buffers, spare_tape)| {
        let mut tape = Tape(std::mem::take(&mut spare_tape.0)).reset();
        let value = parse_padded(arena, copy, length, buffers, &mut tape);
        *spare_tape = tape.reset();
        value
    })
}

#[cold]
fn parse_long_text<'a>(
    arena: &'a Bump,
    padded: &'a mut [u8],
    length: usize,
) -> Option<ParsedValue<'a>> {
    let token_count = estimate_token_count(&padded[..length]);
    with_charged_memory(arena, 2 * length + BYTES_PER_TOKEN * token_count, || {
        let mut tape = Tape(Vec::new());
        // simd-json would abort the process if the system refused its largest allocation.
        if tape.0.try_reserve_exact(token_count).is_err() {
            raise_out_of_memory();
        }
        parse_padded(arena, padded, length, &mut create_buffers().0, &mut tape)
    })
}

/// Returns an upper bound on the number of tokens in `json`, if it is valid. Each bracket, comma and
/// colon is a token, and one scalar can follow it. Of invalid text the tape is not filled.
fn estimate_token_count(json: &[u8]) -> usize {
    // Setting this bit makes a square bracket a brace.
    let is_punctuation =
        |byte: u8| (byte | 0x20 == b'{') | (byte | 0x20 == b'}') | (byte == b',') | (byte == b':');
    // A count that fits a byte is vectorized.
    let count_in_chunk = |chunk: &[u8]| {
        usize::from(chunk.iter().map(|&byte| u8::from(is_punctuation(byte))).sum::<u8>())
    };
    json.len().min(1 + 2 * json.chunks(128).map(count_in_chunk).sum::<usize>())
}

/// Parses the first `length` bytes of `padded`.
#[inline]
fn parse_padded<'a>(
    arena: &'a Bump,
    padded: &'a mut [u8],
    length: usize,
    buffers: &mut Buffers,
    tape: &mut Tape<'a>,
) -> Option<ParsedValue<'a>> {
    simd_json::fill_tape_padded(padded, length, buffers, tape).ok()?;
    Some(TapeConverter::convert_tape(arena, &tape.0))
}

/// Parses one value, with no repairs. Accepts what browsers and Python's `json` module accept beyond
/// RFC 8259: lone surrogates, huge numbers, `NaN` and `Infinity`.
pub(crate) fn parse_document<'a>(arena: &'a Bump, bytes: &[u8]) -> Result<Value<'a>, JsonError> {
    let bytes = arena.alloc_slice_copy(bytes);
    Ok(cursor::parse_bytes(arena, bytes, None)?.to_value(arena))
}

/// Parses what a model wrote: the messages of a block, and the repairs that it needed.
pub(crate) fn parse_messages<'a>(
    arena: &'a Bump,
    text: &str,
) -> Result<(&'a [Value<'a>], Repairs), SyntaxError> {
    match parse_value(arena, &[text.as_bytes()]) {
        Some(Value::List(messages)) => Ok((messages, Repairs::default())),
        Some(message @ Value::Object(_)) => Ok((arena.alloc([message]), Repairs::default())),
        _ => parse_repaired(arena, text).map(|(list, repairs)| (list.value.items(), repairs)),
    }
}

fn parse_repaired<'a>(
    arena: &'a Bump,
    text: &str,
) -> Result<(ParsedValue<'a>, Repairs), SyntaxError> {
    let mut json = ArenaVec::with_capacity_in(text.len() + 2, arena);
    let repairs = rewrite_as_strict(text, &mut json)?;
    // The scanner has accepted every token, so only the added list can make this too deep.
    Ok((
        parse_strict(arena, &[&json])
            .ok_or(SyntaxError { kind: SyntaxErrorKind::TooDeep, offset: 0 })?,
        repairs,
    ))
}

/// Converts a tape to values.
struct TapeConverter<'a> {
    arena: &'a Bump,
    has_duplicate_key: bool,
}

impl<'a> TapeConverter<'a> {
    fn convert_tape(arena: &'a Bump, mut tape: &[Node<'a>]) -> ParsedValue<'a> {
        let mut converter = TapeConverter { arena, has_duplicate_key: false };
        let value = converter.convert_next_value(&mut tape);
        ParsedValue { value, has_duplicate_key: converter.has_duplicate_key }
    }

    /// Converts the value that `tape` starts with, and advances `tape` past it.
    #[inline(always)]
    fn convert_next_value(&mut self, tape: &mut &[Node<'a>]) -> Value<'a> {
        let (node, rest) = tape.split_first().expect("a tape has every value of its containers");
        *tape = rest;
        if let Node::String(text) = *node {
            return Value::Str(text);
        }
        // Most values are strings. Without this barrier the compiler joins the tests into one jump
        // table, which predicts badly.
        match *std::hint::black_box(node) {
            Node::Object { len, count } => {
                *tape = &rest[count..];
                Value::Object(self.convert_members(len, rest))
            }
            Node::Array { len, count } => {
                *tape = &rest[count..];
                Value::List(self.convert_items(len, rest))
            }
            // This barrier gives the result a variable of its own. In a shared one, every string would
            // be stored as words and loaded as a vector, which waits for those stores to finish.
            _ => *std::hint::black_box(&convert_scalar(node)),
        }
    }

    /// Converts the `member_count` members that `tape` starts with.
    #[inline(never)]
    fn convert_members(&mut self, member_count: usize, mut tape: &[Node<'a>]) -> &'a [Member<'a>] {
        let arena = self.arena;
        let mut keys = KeyFilter::default();
        let members = arena.alloc_slice_fill_with(
            member_count,
            #[inline(always)]
            |_| {
                let [Node::String(key), _, ..] = *tape else {
                    unreachable!("a member on a tape is a string and a value")
                };
                tape = &tape[1..];
                keys.insert(key);
                Member { key, value: self.convert_next_value(&mut tape) }
            },
        );
        let members = keys.remove_duplicates(arena, members);
        if members.len() < member_count {
            self.has_duplicate_key = true;
        }
        members
    }

    /// Converts the `item_count` values that `tape` starts with.
    #[inline(never)]
    fn convert_items(&mut self, item_count: usize, mut tape: &[Node<'a>]) -> &'a [Value<'a>] {
        let arena = self.arena;
        arena.alloc_slice_fill_with(
            item_count,
            #[inline(always)]
            |_| self.convert_next_value(&mut tape),
        )
    }
}

// Inlined, its one-byte `bool` makes the compiler assemble every value from pieces.
#[inline(never)]
fn convert_scalar(node: &Node<'_>) -> Value<'static> {
    match *node {
        Node::Static(StaticNode::Bool(value)) => Value::Bool(value),
        Node::Static(StaticNode::I64(number)) => Value::Int(number),
        Node::Static(StaticNode::U64(number)) => {
            i64::try_from(number).map_or(Value::Float(number as f64), Value::Int)
        }
        Node::Static(StaticNode::F64(number)) => Value::Float(number),
        _ => Value::Null,
    }
}
