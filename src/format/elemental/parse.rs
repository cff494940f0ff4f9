//! Parses the elements of a block.
//!
//! This is the subset of HTML that Elemental uses, parsed without copying. It differs from HTML
//! where the format does: any element may be self-closing, `</script>` inside a JSON string does
//! not end the script, and a truncated tag is an error. `html5gum` decodes character references.

use crate::ascii::SPACE;
use crate::diagnostic::{ParseErrorKind, RepairKind};
use crate::format::compiler::ast::Span;
use crate::format::compiler::byte_set::ByteSet;
use crate::format::compiler::cursor::{Backslash, Cursor, ParseResult, new_stack, pop_slice};
use crate::json::{ArenaVec, keys_equal};
use bumpalo::Bump;
use std::ops::Range;

const NAME_BYTES: ByteSet = ByteSet::from_word_bytes(b"-:.@");
const INDENTATION_BYTES: ByteSet = ByteSet::from_bytes(b" \t\r\n");
/// The bytes that neither end a quoted attribute value nor start a character reference.
const PLAIN_VALUE_BYTES: ByteSet = ByteSet::from_bytes(b"\"'&").complement();
const MAX_ATTRIBUTE_COUNT: usize = 256;
const VOID_TAGS: [&str; 6] = ["link", "meta", "br", "hr", "img", "input"];
const SCRIPT_END_TAG: &[u8] = b"</script";

#[derive(Clone, Copy, Debug)]
pub(super) struct Attribute<'a> {
    /// In its original letter case.
    pub name: &'a str,
    pub name_span: Span,
    pub value: &'a str,
    pub value_span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node<'a> {
    /// In lower case.
    pub tag: &'a str,
    /// The span of the `<` and the tag name.
    pub span: Span,
    pub attributes: &'a [Attribute<'a>],
    pub children: &'a [Node<'a>],
    /// The content of a script, or the first text directly inside any other element.
    pub text: Option<(&'a str, Span)>,
}

impl<'a> Node<'a> {
    /// Returns the last attribute called `name`, ignoring ASCII case.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&'a Attribute<'a>> {
        self.attributes.iter().rfind(|attribute| attribute.name.eq_ignore_ascii_case(name))
    }

    #[inline]
    pub fn catalog_id(&self) -> Option<&'a str> {
        self.get("catalog-id").or_else(|| self.get("catalogid")).map(|attribute| attribute.value)
    }

    #[inline]
    pub fn is_component(&self) -> bool {
        self.tag.starts_with("ui-")
    }
}

struct MarkupParser<'c, 'a, F> {
    cursor: &'c mut Cursor<'a>,
    /// Each open element, followed by its children so far.
    nodes: ArenaVec<'a, Node<'a>>,
    /// The indices in `nodes` of the open elements.
    open_indices: ArenaVec<'a, usize>,
    /// The attributes of the current start tag.
    attributes: ArenaVec<'a, Attribute<'a>>,
    is_leaf: F,
}

/// Parses all the text of `cursor`, and returns the top-level elements. An element for which
/// `is_leaf` returns true is closed implicitly by the next component.
pub(super) fn parse_block<'a>(
    cursor: &mut Cursor<'a>,
    is_leaf: impl FnMut(&Node<'a>) -> bool,
) -> ParseResult<&'a [Node<'a>]> {
    let arena = cursor.arena;
    let text_length = cursor.text.len();
    let mut parser = MarkupParser {
        cursor,
        nodes: new_stack(arena, text_length, 32),
        open_indices: new_stack(arena, text_length, 16),
        attributes: new_stack(arena, text_length, 8),
        is_leaf,
    };
    loop {
        parser.cursor.skip_run(&INDENTATION_BYTES);
        match parser.cursor.remaining_bytes() {
            [] => break,
            [b'<', b'/', ..] => parser.parse_end_tag()?,
            [b'<', b'!', b'-', b'-', rest @ ..] => match memchr::memmem::find(rest, b"-->") {
                Some(content_length) => parser.cursor.offset += content_length + "<!---->".len(),
                None => return Err(parser.cursor.error(ParseErrorKind::UnclosedComment)),
            },
            [b'<', first, ..] if first.is_ascii_alphabetic() => parser.parse_start_tag()?,
            _ => parser.parse_text(),
        }
    }
    if let Some(&innermost) = parser.open_indices.last() {
        let offset = parser.cursor.offset_of(parser.nodes[innermost].span);
        parser.cursor.record_repair(offset, RepairKind::UnclosedElement);
    }
    parser.close_elements_to_depth(0);
    Ok(parser.nodes.into_bump_slice())
}

impl<'a, F: FnMut(&Node<'a>) -> bool> MarkupParser<'_, 'a, F> {
    fn parse_text(&mut self) {
        let cursor = &mut *self.cursor;
        let start = cursor.offset;
        // The first byte may be a `<` that starts no tag.
        let rest = &cursor.remaining_bytes()[1..];
        cursor.offset += 1 + memchr::memchr(b'<', rest).unwrap_or(rest.len());
        if let Some(&parent) = self.open_indices.last() {
            let text = &cursor.text[start..cursor.offset];
            self.nodes[parent].text.get_or_insert((text, cursor.span_from(start)));
        }
    }

    /// Closes the innermost elements until `depth` remain open.
    #[inline]
    fn close_elements_to_depth(&mut self, depth: usize) {
        while self.open_indices.len() > depth
            && let Some(index) = self.open_indices.pop()
        {
            let children = pop_slice(&mut self.nodes, index + 1);
            self.nodes[index].children = children;
            self.cursor.exit_nesting();
        }
    }

    #[inline(always)]
    fn parse_tag_name(&mut self) -> &'a str {
        let name = self.cursor.consume_word(&NAME_BYTES);
        if !name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return name;
        }
        let lowercase = self.cursor.arena.alloc_str(name);
        lowercase.make_ascii_lowercase();
        lowercase
    }

    fn parse_end_tag(&mut self) -> ParseResult<()> {
        let start = self.cursor.offset;
        self.cursor.offset += "</".len();
        let tag = self.parse_tag_name();
        self.cursor.skip_bytes(&SPACE);
        if !self.cursor.consume_byte(b'>') {
            return Err(self.cursor.error_at(start, ParseErrorKind::UnterminatedEndTag));
        }
        match self.open_indices.iter().rposition(|&index| keys_equal(self.nodes[index].tag, tag)) {
            Some(depth) => self.close_elements_to_depth(depth),
            None => self.cursor.record_repair(start, RepairKind::UnmatchedEndTag),
        }
        Ok(())
    }

    fn parse_start_tag(&mut self) -> ParseResult<()> {
        let start = self.cursor.offset;
        self.cursor.offset += 1;
        let tag = self.parse_tag_name();
        let span = self.cursor.span_from(start);
        self.attributes.clear();
        let is_self_closing = loop {
            self.cursor.skip_bytes(&SPACE);
            match self.cursor.remaining_bytes() {
                [b'>', ..] => break false,
                [b'/', b'>', ..] => break true,
                [] => {
                    return Err(self.cursor.error_at(start, ParseErrorKind::UnterminatedStartTag));
                }
                _ if self.attributes.len() == MAX_ATTRIBUTE_COUNT => {
                    return Err(self.cursor.error(ParseErrorKind::TooManyAttributes));
                }
                _ => self.attributes.push(parse_attribute(self.cursor)?),
            }
        };
        self.cursor.offset += if is_self_closing { "/>".len() } else { ">".len() };
        let attributes = self.cursor.arena.alloc_slice_copy(&self.attributes);
        let mut node = Node { tag, span, attributes, children: &[], text: None };
        if let Some(&parent) = self.open_indices.last()
            // If the parent already contains a component, `is_leaf` has returned false for it.
            && self.nodes[parent + 1..].last().is_none_or(|sibling| sibling.tag == "script")
            && node.is_component()
            && (self.is_leaf)(&self.nodes[parent])
        {
            self.close_elements_to_depth(self.open_indices.len() - 1);
        }
        if tag == "script" && !is_self_closing {
            node.text = Some(parse_script_content(self.cursor, start)?);
        } else if !is_self_closing && !VOID_TAGS.contains(&tag) {
            self.cursor.enter_nesting()?;
            self.open_indices.push(self.nodes.len());
        }
        self.nodes.push(node);
        Ok(())
    }
}

#[inline(always)]
fn parse_attribute<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Attribute<'a>> {
    let start = cursor.offset;
    let name = cursor.consume_word(&NAME_BYTES);
    if name.is_empty() {
        return Err(cursor.error(ParseErrorKind::ExpectedAttribute));
    }
    let name_span = cursor.span_from(start);
    cursor.skip_bytes(&SPACE);
    if !cursor.consume_byte(b'=') {
        return Ok(Attribute { name, name_span, value: "", value_span: name_span });
    }
    cursor.skip_bytes(&SPACE);
    let (range, may_have_reference) = parse_attribute_value(cursor)?;
    let value_span = Span::new(cursor.base_offset + range.start..cursor.base_offset + range.end);
    let mut value = &cursor.text[range];
    if may_have_reference {
        value = decode_character_references(cursor.arena, value);
    }
    Ok(Attribute { name, name_span, value, value_span })
}

/// Consumes a quoted or unquoted attribute value. Returns its range without the quotes, and false
/// if it is known to have no `&`.
#[inline(always)]
fn parse_attribute_value(cursor: &mut Cursor<'_>) -> ParseResult<(Range<usize>, bool)> {
    let start = cursor.offset;
    let rest = cursor.remaining_bytes();
    if let quote @ (b'"' | b'\'') = cursor.peek() {
        let mut has_ampersand = false;
        loop {
            cursor.offset += 1;
            cursor.skip_run(&PLAIN_VALUE_BYTES);
            if cursor.consume_byte(quote) {
                return Ok((start + 1..cursor.offset - 1, has_ampersand));
            }
            if cursor.is_at_end() {
                cursor.offset = start;
                return Err(cursor.error(ParseErrorKind::UnclosedAttributeValue));
            }
            has_ampersand |= cursor.peek() == b'&';
        }
    }
    let is_terminator = |offset: &usize| {
        matches!(rest[*offset..], [b'/', b'>', ..] | [b'>' | b'"' | b'\'' | ..=b' ', ..])
    };
    cursor.offset += (0..rest.len()).find(is_terminator).unwrap_or(rest.len());
    Ok((start..cursor.offset, true))
}

/// Consumes the content and the end tag of the script whose start tag is at `tag_offset`, and
/// returns the content.
fn parse_script_content<'a>(
    cursor: &mut Cursor<'a>,
    tag_offset: usize,
) -> ParseResult<(&'a str, Span)> {
    let start = cursor.offset;
    while let Some(distance) = memchr::memchr2(b'"', b'<', cursor.remaining_bytes()) {
        cursor.offset += distance;
        if cursor.peek() == b'"' {
            cursor.parse_quoted(b"\"", Backslash::Escape)?;
        } else if let Some(tag) = cursor.remaining_bytes().get(..SCRIPT_END_TAG.len())
            && tag.eq_ignore_ascii_case(SCRIPT_END_TAG)
        {
            let content = (&cursor.text[start..cursor.offset], cursor.span_from(start));
            cursor.offset += SCRIPT_END_TAG.len();
            cursor.skip_bytes(&SPACE);
            cursor.expect_byte(b'>')?;
            return Ok(content);
        } else {
            cursor.offset += 1;
        }
    }
    Err(cursor.error_at(tag_offset, ParseErrorKind::UnclosedScript))
}

#[inline(never)]
fn decode_character_references<'a>(arena: &'a Bump, value: &'a str) -> &'a str {
    // Requiring a `;` keeps the query strings of most URLs unchanged.
    if !value.contains('&') || !value.contains(';') {
        return value;
    }
    let tag = format!("<a b=\"{}\">", value.replace('"', "&quot;"));
    match html5gum::Tokenizer::new(tag.as_str()).next() {
        Some(Ok(html5gum::Token::StartTag(tag))) => {
            let bytes = tag.attributes.values().next().map_or(&[][..], |value| value);
            arena.alloc_str(&String::from_utf8_lossy(bytes))
        }
        _ => value,
    }
}
