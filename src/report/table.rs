//! Tables of text, aligned for a terminal or written as Markdown.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Alignment {
    Left,
    Right,
}

/// Its text must have no control characters. Every row has a cell for each column.
#[derive(Default, serde::Serialize)]
pub(super) struct Table {
    pub columns: Vec<(String, Alignment)>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn add_column(&mut self, heading: impl Into<String>, alignment: Alignment) {
        self.columns.push((heading.into(), alignment));
    }

    /// Appends the heading and the rows, indented, with the columns padded to equal widths.
    pub fn write_aligned(&self, out: &mut String) {
        let headings: Vec<_> = self.columns.iter().map(|(heading, _)| heading.clone()).collect();
        let lines = || std::iter::once(&headings).chain(&self.rows);
        let measure_column = |index: usize| lines().map(|it| it[index].chars().count()).max();
        let widths: Vec<_> = (0..headings.len()).filter_map(measure_column).collect();
        for cells in lines() {
            for ((cell, &width), (_, alignment)) in cells.iter().zip(&widths).zip(&self.columns) {
                _ = match alignment {
                    Alignment::Left => write!(out, "  {cell:<width$}"),
                    Alignment::Right => write!(out, "  {cell:>width$}"),
                };
            }
            out.truncate(out.trim_end_matches(' ').len());
            out.push('\n');
        }
    }

    /// Appends a table of GitHub Flavored Markdown.
    pub fn write_markdown(&self, out: &mut String) {
        write_markdown_row(self.columns.iter().map(|(heading, _)| heading), out);
        for (_, alignment) in &self.columns {
            out.push_str(if *alignment == Alignment::Left { "|---" } else { "|--:" });
        }
        out.push_str("|\n");
        for cells in &self.rows {
            write_markdown_row(cells.iter(), out);
        }
    }
}

fn write_markdown_row<'t>(cells: impl Iterator<Item = &'t String>, out: &mut String) {
    for cell in cells {
        _ = write!(out, "| {} ", escape_markdown(cell));
    }
    out.push_str("|\n");
}

/// Returns `text` so that a table cell shows it literally: unchanged if it has no markup, or else
/// as a code span, in which GitHub also makes no link, mention or emoji.
fn escape_markdown(text: &str) -> String {
    if is_plain_text(text) {
        return text.into();
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    // Parsers disagree on whether a backslash before `\|` ends the cell, so a space separates them.
    let text = text.replace("\\|", "\\ |").replace('|', "\\|");
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn is_plain_text(text: &str) -> bool {
    let is_alphanumeric = |character: Option<char>| character.is_some_and(char::is_alphanumeric);
    let is_plain = |(index, character): (usize, char)| match character {
        // Inside a word an underscore is not emphasis.
        '_' => {
            is_alphanumeric(text[..index].chars().next_back())
                && is_alphanumeric(text[index + 1..].chars().next())
        }
        '@' => text[..index].ends_with("pass"),
        _ => character.is_alphanumeric() || " .,%()/-–+".contains(character),
    };
    text.char_indices().all(is_plain) && !text.to_lowercase().contains("www.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    #[test]
    fn markdown_cell_parses_as_its_text() {
        for text in ["a|b", "<img src=x>", "![a](b)", "``a`", "_a_ *b*", "@team #1", "a\\", "a_b"] {
            let mut table = Table { rows: vec![vec![text.into(), "1".into()]], ..Table::default() };
            table.add_column("model", Alignment::Left);
            table.add_column("pass@4", Alignment::Right);
            let mut markdown = String::new();
            table.write_markdown(&mut markdown);
            let mut cells = Vec::<String>::new();
            for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
                match event {
                    Event::Start(Tag::TableCell) => cells.push(String::new()),
                    Event::Text(text) | Event::Code(text) => *cells.last_mut().unwrap() += &text,
                    _ => {}
                }
            }
            assert_eq!(cells, ["model", "pass@4", text, "1"], "{markdown}");
        }
    }
}
