//! The printing code that the writers of the compact formats share.

use crate::catalog::validate::is_identifier;
use crate::format::compiler::ast::{Expr, ExprKind};
use crate::format::compiler::cursor::parse_literal_keyword;
use crate::json::{ByteClass, Value, write};

/// Appends `open`, then `entries` with `separator` between them, then `close`.
#[inline(always)]
pub(crate) fn write_delimited<T>(
    out: &mut String,
    [open, separator, close]: [&str; 3],
    entries: impl IntoIterator<Item = T>,
    mut write_entry: impl FnMut(&mut String, T),
) {
    out.push_str(open);
    for (index, entry) in entries.into_iter().enumerate() {
        if index > 0 {
            out.push_str(separator);
        }
        write_entry(out, entry);
    }
    out.push_str(close);
}

/// Appends `text` between two `quote` characters, using only escapes that every format parses.
pub(crate) fn write_quoted(out: &mut String, quote: u8, mut text: &str) {
    let needs_escape = |byte| byte == quote || matches!(byte, b'\\' | b'\n' | b'\r' | b'\t');
    out.push(char::from(quote));
    while (ByteClass { limit: b' ', listed: [quote, b'\\'] }).occurs_in(text)
        && let Some(offset) = text.bytes().position(needs_escape)
    {
        out.push_str(&text[..offset]);
        out.push('\\');
        out.push(match text.as_bytes()[offset] {
            b'\n' => 'n',
            b'\r' => 'r',
            b'\t' => 't',
            byte => char::from(byte),
        });
        text = &text[offset + 1..];
    }
    out.push_str(text);
    out.push(char::from(quote));
}

pub(crate) fn write_indent(out: &mut String, depth: usize) {
    for _ in 0..depth {
        out.push_str("  ");
    }
}

/// Prints expressions whose lists and maps are comma-separated: the inverse of the compiler's
/// `ExpressionGrammar`.
pub(crate) trait Printer<'a> {
    fn write_string(&self, out: &mut String, text: &str);

    /// Appends an expression that is not a literal, a list or a map.
    fn write_special_form(&self, out: &mut String, expr: &Expr<'a>);

    fn write_expression(&self, out: &mut String, expr: &Expr<'a>) {
        match expr.kind {
            ExprKind::Literal(value) => self.write_literal(out, &value),
            ExprKind::List(items) => write_delimited(out, ["[", ", ", "]"], items, |out, item| {
                self.write_expression(out, &item.value);
            }),
            ExprKind::Map(members) => {
                write_delimited(out, ["{", ", ", "}"], members, |out, member| {
                    self.write_key(out, member.key.unwrap_or_default());
                    self.write_expression(out, &member.value);
                });
            }
            _ => self.write_special_form(out, expr),
        }
    }

    fn write_literal(&self, out: &mut String, value: &Value<'_>) {
        match *value {
            Value::Str(text) => self.write_string(out, text),
            Value::List(items) => write_delimited(out, ["[", ", ", "]"], items, |out, item| {
                self.write_literal(out, item);
            }),
            Value::Object(members) => {
                write_delimited(out, ["{", ", ", "}"], members, |out, member| {
                    self.write_key(out, member.key);
                    self.write_literal(out, &member.value);
                });
            }
            _ => write::write_compact(out, value),
        }
    }

    /// Appends the key of a map entry, and the colon after it.
    fn write_key(&self, out: &mut String, key: &str) {
        if is_identifier(key) && parse_literal_keyword(key).is_none() {
            out.push_str(key);
        } else {
            self.write_string(out, key);
        }
        out.push_str(": ");
    }

    /// Appends a binding as a map, for a `path` that has no short form.
    fn write_binding(&self, out: &mut String, path_key: &str, path: &str) {
        out.push('{');
        self.write_key(out, path_key);
        self.write_string(out, path);
        out.push('}');
    }
}
