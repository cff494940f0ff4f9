//! The command line of a run, as a page shows it.

use std::ffi::OsString;

/// How many arguments are shown. A shell pattern can expand to thousands.
const MAX_ARGUMENT_COUNT: usize = 200;

/// Returns `arguments`, quoted for a POSIX shell, with the program's name for the first.
pub fn format_command_line(arguments: &[OsString]) -> String {
    let mut words = vec!["a2ui-batch".to_owned()];
    let shown = arguments.iter().skip(1).take(MAX_ARGUMENT_COUNT);
    words.extend(shown.map(|argument| quote_argument(&argument.to_string_lossy())));
    if arguments.len() > MAX_ARGUMENT_COUNT + 1 {
        words.push("…".into());
    }
    words.join(" ")
}

fn quote_argument(argument: &str) -> String {
    let is_literal =
        |character: char| character.is_alphanumeric() || "-_./=:,%+@".contains(character);
    if !argument.is_empty() && argument.chars().all(is_literal) {
        return argument.into();
    }
    format!("'{}'", argument.replace('\'', r"'\''"))
}
