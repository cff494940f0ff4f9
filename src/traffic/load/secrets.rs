//! The values of a plan that a log must not show, also where a reply repeats them.

use super::url_encoding::URL_ENCODE_SET;
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde_json::Value as Json;

pub(super) const REDACTED: &str = "REDACTED";

/// Replacing a shorter value wherever it occurs would make a reply unreadable.
const MIN_SECRET_BYTES: usize = 4;

/// Parts of the JSON keys whose values are secret.
const SECRET_KEY_PARTS: [&str; 8] =
    ["password", "passwd", "secret", "token", "key", "auth", "credential", "cookie"];

/// Words that name a scheme in a header, and are not part of its secret.
const SCHEME_NAMES: [&str; 3] = ["bearer", "basic", "token"];

#[derive(Clone, Default)]
pub(super) struct Secrets {
    /// Each secret in every encoding, the longest first.
    encoded_values: Vec<String>,
}

impl Secrets {
    pub fn add_value(&mut self, value: &str) {
        if value.len() < MIN_SECRET_BYTES {
            return;
        }
        let quoted = Json::from(value).to_string();
        self.encoded_values.extend([
            value.to_owned(),
            quoted[1..quoted.len() - 1].to_owned(),
            utf8_percent_encode(value, URL_ENCODE_SET).to_string(),
            percent_decode_str(value).decode_utf8_lossy().into_owned(),
        ]);
        self.encoded_values
            .sort_by(|left, right| right.len().cmp(&left.len()).then(left.cmp(right)));
        self.encoded_values.dedup();
    }

    /// Adds each word of a header's `value`, and the value of each `name=value` in it.
    pub fn add_header_value(&mut self, value: &str) {
        for word in value.split([' ', ';', ',']) {
            if !SCHEME_NAMES.iter().any(|name| word.eq_ignore_ascii_case(name)) {
                self.add_value(word);
                self.add_value(word.split_once('=').map_or("", |(_, value)| value));
            }
        }
    }

    /// Adds the strings of `json` that are below a key such as `password`, or with `is_secret` all.
    pub fn add_json(&mut self, json: &Json, is_secret: bool) {
        match json {
            Json::String(text) if is_secret => self.add_value(text),
            Json::Array(items) => {
                for item in items {
                    self.add_json(item, is_secret);
                }
            }
            Json::Object(members) => {
                for (key, value) in members {
                    let key = key.to_lowercase();
                    self.add_json(
                        value,
                        is_secret || SECRET_KEY_PARTS.iter().any(|it| key.contains(it)),
                    );
                }
            }
            _ => {}
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.encoded_values
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
    }

    /// Like `redact`, for a `text` that has been cut off, perhaps within a secret.
    pub fn redact_truncated(&self, text: &str) -> String {
        let mut text = self.redact(text);
        let max_length = self.encoded_values.first().map_or(0, String::len);
        text.truncate(text.floor_char_boundary(text.len().saturating_sub(max_length)));
        text
    }
}
