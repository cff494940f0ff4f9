//! Suggests the declared name that a misspelled one was meant to be.

use super::escape::{MAX_QUOTED_CHARS, escape_and_truncate, quote_text};

/// How many names a help text lists.
pub(super) const MAX_LISTED_NAMES: usize = 24;

/// Two names are not compared if their first and last differences are further apart than this.
const MAX_DIFFERENCE_SPAN_BYTES: usize = 32;

const MAX_EDIT_DISTANCE: usize = 3;

/// A shorter name is one edit away from too many others.
const MIN_TYPO_BYTES: usize = 3;

/// In a shorter word, another letter is more likely to be meant than mistyped.
const MIN_SUBSTITUTED_WORD_BYTES: usize = 5;

/// How many bytes of a name's length may be separators, which `normalize_name` removes.
const SEPARATOR_TOLERANCE_BYTES: usize = 3;

/// Returns the one of `names` that `misspelled` is nearest to, if any is near enough.
pub(crate) fn find_nearest_name<'n>(
    misspelled: &str,
    names: impl IntoIterator<Item = &'n str>,
) -> Option<&'n str> {
    if misspelled.len() > MAX_QUOTED_CHARS {
        return None;
    }
    let misspelled = normalize_name(misspelled);
    let length = misspelled.len();
    let max_distance = (length / 4).clamp(usize::from(length > 2), MAX_EDIT_DISTANCE);
    let signature = NameSignature::new(&misspelled);
    names
        .into_iter()
        .filter(|name| name.len().abs_diff(length) <= max_distance + SEPARATOR_TOLERANCE_BYTES)
        .filter(|name| compute_min_distance(signature, name) <= max_distance)
        .filter_map(|name| Some((compute_edit_distance(&misspelled, &normalize_name(name))?, name)))
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Returns the one of `names` that `misspelled` was certainly meant to be: the only one with the
/// same letters, or else the only one that is one typo away.
pub(crate) fn find_intended_name<'n>(
    misspelled: &str,
    names: impl IntoIterator<Item = &'n str>,
) -> Option<&'n str> {
    if misspelled.len() > MAX_QUOTED_CHARS {
        return None;
    }
    let written = normalize_name(misspelled);
    let mut same_names = Vec::new();
    let mut near_names = Vec::new();
    let signature = NameSignature::new(&written);
    for name in names.into_iter().filter(|name| compute_min_distance(signature, name) <= 1) {
        let normalized = normalize_name(name);
        if normalized.is_empty() || normalized.len().abs_diff(written.len()) > 1 {
            continue;
        }
        match compute_edit_distance(&written, &normalized) {
            Some(0) => same_names.push(name),
            Some(1) => near_names.push(name),
            _ => {}
        }
    }
    match (&same_names[..], &near_names[..]) {
        ([name], _) => Some(name),
        ([], [name])
            if is_typo(&written, &normalize_name(name))
                && !changes_short_word(misspelled, name) =>
        {
            Some(name)
        }
        _ => None,
    }
}

/// Returns whether two names that are one edit apart are unlikely to be different names, as
/// `height` and `weight` are, or `row1` and `row2`.
fn is_typo(written: &str, name: &str) -> bool {
    let [written_digits, digits] =
        [written, name].map(|text| text.matches(char::is_numeric).collect::<String>());
    written.len().min(name.len()) >= MIN_TYPO_BYTES
        && written.chars().next() == name.chars().next()
        && (written_digits == digits || written_digits.is_empty() || digits.is_empty())
}

/// Returns whether `written` has another letter in a word of `name` that is so short that this
/// makes it another word, as in `any` for `and`, `price_min` for `price_mid` or `optionB` for
/// `optionC`. The two are one edit apart.
fn changes_short_word(written: &str, name: &str) -> bool {
    let [written_words, words] = [written, name].map(split_words);
    let Some((written_word, word)) = std::iter::zip(&written_words, &words).find(|(a, b)| a != b)
    else {
        // One name is the other with a word of one letter added.
        return true;
    };
    let is_substitution = strsim::hamming(written_word, word) == Ok(1);
    let min_length = if is_substitution { MIN_SUBSTITUTED_WORD_BYTES } else { MIN_TYPO_BYTES };
    written_word.len().max(word.len()) < min_length
}

/// Returns the words of `name` in lower case. A separator or an initial capital starts a word.
fn split_words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for character in name.chars() {
        if !character.is_alphanumeric() || (character.is_uppercase() && previous.is_lowercase()) {
            words.push(String::new());
        }
        if character.is_alphanumeric()
            && let Some(word) = words.last_mut()
        {
            word.extend(character.to_lowercase());
        }
        previous = character;
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Returns whether two names differ at most in letter case and separators.
pub(crate) fn is_same_name(left: &str, right: &str) -> bool {
    iter_normalized(left).eq(iter_normalized(right))
}

/// Returns help for `misspelled`, which is not one of `names`: the nearest name, or else the list.
/// Returns `None` if `names` is empty.
pub(crate) fn suggest_name<'n>(
    misspelled: &str,
    names: impl Iterator<Item = &'n str> + Clone,
) -> Option<String> {
    if let Some(name) = find_nearest_name(misspelled, names.clone()) {
        return Some(format_suggestion(name));
    }
    let has_names = names.clone().next().is_some();
    has_names.then(|| format!("use one of: {}", format_name_list(names)))
}

pub(crate) fn format_suggestion(name: &str) -> String {
    format!("did you mean {}?", quote_text(name))
}

/// Returns the first `MAX_LISTED_NAMES` of `names`, escaped, and the count of any others.
pub(crate) fn format_name_list<'n>(mut names: impl Iterator<Item = &'n str>) -> String {
    let listed: Vec<_> = names.by_ref().take(MAX_LISTED_NAMES).map(escape_and_truncate).collect();
    match names.count() {
        0 => listed.join(", "),
        omitted_count => format!("{}, and {omitted_count} more", listed.join(", ")),
    }
}

fn normalize_name(name: &str) -> String {
    iter_normalized(name).collect()
}

fn iter_normalized(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&it| !is_separator(it)).flat_map(char::to_lowercase)
}

fn is_separator(character: char) -> bool {
    matches!(character, '_' | '-' | '@' | ' ')
}

/// The length and the set of characters of a normalized name. They rule out most candidates
/// without an allocation or an edit distance.
#[derive(Clone, Copy)]
struct NameSignature {
    length: usize,
    /// One bit for each character. Different characters may share a bit.
    characters: u64,
}

impl NameSignature {
    /// Returns `None` if `name` is not ASCII.
    fn new(name: &str) -> Option<Self> {
        let mut signature = NameSignature { length: 0, characters: 0 };
        for byte in name.bytes() {
            if !byte.is_ascii() {
                return None;
            }
            if !is_separator(char::from(byte)) {
                signature.length += 1;
                signature.characters |= 1 << (byte.to_ascii_lowercase() % 64);
            }
        }
        Some(signature)
    }
}

/// Returns a lower bound on the edit distance between the name of `signature` and `name`, both
/// normalized. One edit adds at most one character and removes at most one.
fn compute_min_distance(signature: Option<NameSignature>, name: &str) -> usize {
    let Some((left, right)) = signature.zip(NameSignature::new(name)) else { return 0 };
    let removed_count = (left.characters & !right.characters).count_ones();
    let added_count = (right.characters & !left.characters).count_ones();
    left.length.abs_diff(right.length).max(removed_count.max(added_count) as usize)
}

/// Returns the edit distance. It takes quadratic time in what is left without the common prefix
/// and suffix, so this returns `None` if that exceeds `MAX_DIFFERENCE_SPAN_BYTES`.
fn compute_edit_distance(left: &str, right: &str) -> Option<usize> {
    let prefix_bytes = count_common_bytes(left.chars(), right.chars());
    let left = &left[prefix_bytes..];
    let right = &right[prefix_bytes..];
    let suffix_bytes = count_common_bytes(left.chars().rev(), right.chars().rev());
    let left = &left[..left.len() - suffix_bytes];
    let right = &right[..right.len() - suffix_bytes];
    (left.len() <= MAX_DIFFERENCE_SPAN_BYTES).then(|| strsim::osa_distance(left, right))
}

/// Returns the UTF-8 length of the characters that `left` and `right` both start with.
fn count_common_bytes(
    left: impl Iterator<Item = char>,
    right: impl Iterator<Item = char>,
) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).map(|(it, _)| it.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn min_distance_never_exceeds_the_edit_distance() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut generate_name = || -> String {
            (0..rng.usize(..7))
                .map(|_| {
                    *rng.choice(&['a', 'A', 'b', 'c', '!', '1', '_', 'İ', '\u{212a}', 'k']).unwrap()
                })
                .collect()
        };
        for _ in 0..5000 {
            let left = normalize_name(&generate_name());
            let right = generate_name();
            let distance = strsim::osa_distance(&left, &normalize_name(&right));
            let min_distance = compute_min_distance(NameSignature::new(&left), &right);
            assert!(min_distance <= distance, "{left} {right}");
        }
        assert_eq!(compute_min_distance(NameSignature::new("label"), "Row"), 4);
    }
}
