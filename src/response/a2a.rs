//! Converts parts to A2A parts: a text part for text, and one data part for each message.

use super::parser::Part;
use super::stream::{ResponseStream, StreamError};
use crate::json::{Document, Value};
use crate::protocol::extension::Extension;
use bumpalo::Bump;

pub(crate) fn build_a2a_text_part<'a>(arena: &'a Bump, text: &'a str) -> Value<'a> {
    Value::from_pairs(arena, [("kind", Value::Str("text")), ("text", Value::Str(text))])
}

pub(crate) fn build_a2a_data_part<'a>(arena: &'a Bump, message: Value<'a>) -> Value<'a> {
    let mime_type = Extension::from_message(&message).mime_type();
    let metadata = Value::from_pairs(arena, [("mimeType", Value::Str(mime_type))]);
    Value::from_pairs(
        arena,
        [("kind", Value::Str("data")), ("data", message), ("metadata", metadata)],
    )
}

/// Converts `parts` to A2A parts. An error part has no counterpart, and is omitted.
///
/// ```
/// let parts = a2ui_batch::to_a2a_parts(&[a2ui_batch::Part::Text("Hi".into())]);
/// assert_eq!(parts[0].to_string(), r#"{"kind":"text","text":"Hi"}"#);
/// ```
pub fn to_a2a_parts(parts: &[Part]) -> Vec<Document> {
    let mut a2a_parts = Vec::new();
    for part in parts {
        match part {
            Part::Text(text) => a2a_parts
                .push(Document::build(|arena| build_a2a_text_part(arena, arena.alloc_str(text)))),
            Part::Messages(messages) => {
                a2a_parts.extend(messages.value().items().iter().map(|message| {
                    Document::build(|arena| build_a2a_data_part(arena, message.copy_to(arena)))
                }))
            }
            Part::Error(_) => {}
        }
    }
    a2a_parts
}

/// Feeds `chunks` to `stream`, closes it, and yields A2A parts as they become ready.
///
/// # Errors
///
/// If the stream fails, its error is the last item, after the parts that preceded it.
pub fn stream_response_to_parts<C: AsRef<[u8]>>(
    stream: &mut ResponseStream,
    chunks: impl IntoIterator<Item = C>,
) -> impl Iterator<Item = Result<Document, StreamError>> {
    let mut chunks = chunks.into_iter();
    let chunk_outputs = std::iter::from_fn(move || {
        if stream.has_ended() {
            return None;
        }
        let result = match chunks.next() {
            Some(chunk) => stream.feed(chunk),
            None => stream.close(),
        };
        Some(match result {
            Ok(emissions) => (to_a2a_parts(&emissions.into_parts()), None),
            Err(error) => (to_a2a_parts(&error.partial), Some(error)),
        })
    });
    chunk_outputs.flat_map(|(parts, error)| parts.into_iter().map(Ok).chain(error.map(Err)))
}
