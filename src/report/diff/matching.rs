//! Pairs the records of two runs. Each record is in at most one pair.

use super::StoredVerdict;
use super::relative_paths::{RelativePaths, find_relative_paths};
use crate::batch::Status;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

/// The verdicts of one record: one, or one for each of its turns. It is never empty.
pub(super) type RecordVerdicts<'s> = &'s [StoredVerdict];

/// A record of either run or of both. The side that lacks it is empty.
pub(super) struct RecordPair<'s> {
    pub old: &'s [StoredVerdict],
    pub new: &'s [StoredVerdict],
}

/// What a record is matched by.
#[derive(Clone, Copy)]
struct Identity<'k> {
    /// `None` if the id was generated.
    id: Option<&'k str>,
    path: &'k [&'k str],
    row: Option<u64>,
    is_unreadable: bool,
}

/// Returns the records of `new` in order, each with its match in `old`, followed by the unmatched
/// records of `old`.
pub(super) fn pair_records<'s>(
    old: &'s [StoredVerdict],
    new: &'s [StoredVerdict],
) -> Vec<RecordPair<'s>> {
    let [old_paths, new_paths] = find_relative_paths(old, new);
    let [old, new] = [old, new]
        .map(|verdicts| verdicts.chunk_by(StoredVerdict::is_continued_by).collect::<Vec<_>>());
    let mut matcher = Matcher {
        old: list_identities(&old, &old_paths),
        new: list_identities(&new, &new_paths),
        old_indices: vec![None; new.len()],
        is_old_matched: vec![false; old.len()],
    };
    matcher.match_all();

    let mut pairs = Vec::with_capacity(new.len());
    for (new, old_index) in new.into_iter().zip(matcher.old_indices) {
        pairs.push(RecordPair { old: old_index.map_or(&[], |index| old[index]), new });
    }
    for (old, is_matched) in old.into_iter().zip(matcher.is_old_matched) {
        if !is_matched {
            pairs.push(RecordPair { old, new: &[] });
        }
    }
    pairs
}

fn list_identities<'k>(
    records: &[RecordVerdicts<'k>],
    paths: &'k RelativePaths<'k>,
) -> Vec<Identity<'k>> {
    let identities = records.iter().map(|verdicts| {
        let first = &verdicts[0];
        Identity {
            id: first.has_own_id.then_some(&first.id_json),
            path: &paths[first.source.as_str()],
            row: first.row,
            is_unreadable: first.status == Status::Unreadable,
        }
    });
    identities.collect()
}

struct Matcher<'k> {
    old: Vec<Identity<'k>>,
    new: Vec<Identity<'k>>,
    /// For each new record, the index of the matching old one.
    old_indices: Vec<Option<usize>>,
    is_old_matched: Vec<bool>,
}

impl<'k> Matcher<'k> {
    fn match_all(&mut self) {
        let get_id_in_file = |record: Identity<'k>| Some((record.id?, record.path));
        self.match_by(get_id_in_file, get_id_in_file);

        // A record may have moved to another file. But an id that has a match in its own file and
        // also occurs elsewhere is only unique within a file.
        let matched = self.new.iter().zip(&self.old_indices).filter(|(_, index)| index.is_some());
        let matched_ids: HashSet<_> = matched.filter_map(|(record, _)| record.id).collect();
        let get_id = |record: Identity<'k>| record.id.filter(|id| !matched_ids.contains(id));
        self.match_by(get_id, get_id);

        // The id of a malformed row cannot be read, so only its position identifies it.
        let get_position_with_id =
            |record: Identity<'k>| record.id.is_some().then_some((record.path, record.row?));
        let get_malformed_position = |record: Identity<'k>| {
            (record.id.is_none() && record.is_unreadable).then_some((record.path, record.row?))
        };
        self.match_by(get_position_with_id, get_malformed_position);
        self.match_by(get_malformed_position, get_position_with_id);

        let get_file_without_id = |record: Identity<'k>| record.id.is_none().then_some(record.path);
        self.match_by(get_file_without_id, get_file_without_id);
    }

    /// Matches the unmatched records that have equal keys, in their order.
    fn match_by<Key: Eq + Hash>(
        &mut self,
        get_old_key: impl Fn(Identity<'k>) -> Option<Key>,
        get_new_key: impl Fn(Identity<'k>) -> Option<Key>,
    ) {
        // In reverse order, so that `pop` returns the first.
        let mut candidates = HashMap::<_, Vec<usize>>::new();
        for (index, record) in self.old.iter().enumerate().rev() {
            if !self.is_old_matched[index]
                && let Some(key) = get_old_key(*record)
            {
                candidates.entry(key).or_default().push(index);
            }
        }
        for (record, old_index) in self.new.iter().zip(&mut self.old_indices) {
            if old_index.is_none()
                && let Some(key) = get_new_key(*record)
                && let Some(index) = candidates.get_mut(&key).and_then(Vec::pop)
            {
                *old_index = Some(index);
                self.is_old_matched[index] = true;
            }
        }
    }
}
