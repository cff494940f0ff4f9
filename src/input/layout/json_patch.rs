//! Applies JSON Patches (RFC 6902) within limits on size and depth.

use crate::json::Value;
use crate::json::cursor::JsonRef;
use crate::json::memory_limit::charge_memory;
use crate::json::scan::MAX_NESTING;
use bumpalo::Bump;
use json_patch::PatchOperation;
use serde_json::Value as OwnedJson;

/// What a value is counted as, besides the bytes of its strings.
const BYTES_PER_VALUE: usize = size_of::<OwnedJson>();

/// The heap of a member, at most: an object with one member takes a whole B-tree node.
const BYTES_PER_MEMBER: usize = 640;

/// The most heap that a copy takes for each byte that `measure_json` counts.
const HEAP_BYTES_PER_COPIED_BYTE: usize = BYTES_PER_MEMBER / BYTES_PER_VALUE;

pub(super) enum PatchError {
    Invalid(String),
    /// Patches have copied more than the budget allows.
    TooLarge,
}

pub(super) fn to_owned_json<'a>(arena: &'a Bump, value: JsonRef<'a>) -> OwnedJson {
    let value = value.to_value(arena);
    charge_memory(arena, estimate_owned_bytes(&value));
    serde_json::to_value(value).unwrap_or_default()
}

/// Returns about how much heap `value` takes as an [`OwnedJson`].
fn estimate_owned_bytes(value: &Value<'_>) -> usize {
    let item_bytes: usize = value.items().iter().map(estimate_owned_bytes).sum();
    let members = value.members().iter();
    let member_bytes: usize =
        members.map(|it| BYTES_PER_MEMBER + it.key.len() + estimate_owned_bytes(&it.value)).sum();
    BYTES_PER_VALUE + value.as_str().map_or(0, str::len) + item_bytes + member_bytes
}

/// Returns the size in bytes and the depth of `value`.
pub(super) fn measure_json(value: &OwnedJson) -> (usize, usize) {
    let items = value.as_array().into_iter().flatten().map(|item| ("", item));
    let members = value.as_object().into_iter().flatten().map(|(key, it)| (key.as_str(), it));
    let mut size = BYTES_PER_VALUE + value.as_str().map_or(0, str::len);
    let mut depth = 1;
    for (key, child) in items.chain(members) {
        let (child_size, child_depth) = measure_json(child);
        size += key.len() + child_size;
        depth = depth.max(child_depth + 1);
    }
    (size, depth)
}

/// Applies `patch` to `document`. What it copies or moves is subtracted from `budget_bytes`,
/// and charged to `arena`.
///
/// # Errors
///
/// Fails if the patch is malformed, does not apply, or exceeds a limit. `document` is then partly
/// patched.
pub(super) fn apply_patch(
    arena: &Bump,
    document: &mut OwnedJson,
    patch: OwnedJson,
    budget_bytes: &mut usize,
) -> Result<(), PatchError> {
    let operations: Vec<PatchOperation> =
        serde_json::from_value(patch).map_err(|error| PatchError::Invalid(error.to_string()))?;
    for operation in operations {
        let (copied, added) = match &operation {
            PatchOperation::Copy(copy) => (document.pointer(copy.from.as_str()), None),
            PatchOperation::Move(moved) => (document.pointer(moved.from.as_str()), None),
            PatchOperation::Add(add) => (None, Some(&add.value)),
            PatchOperation::Replace(replace) => (None, Some(&replace.value)),
            PatchOperation::Remove(_) | PatchOperation::Test(_) => (None, None),
        };
        let (size, depth) = copied.or(added).map_or((0, 0), measure_json);
        if copied.is_some() {
            *budget_bytes = budget_bytes.checked_sub(size).ok_or(PatchError::TooLarge)?;
            charge_memory(arena, HEAP_BYTES_PER_COPIED_BYTE * size);
        }
        if operation.path().count() + depth >= MAX_NESTING {
            return Err(PatchError::Invalid("the result nests too deeply".into()));
        }
        json_patch::patch_unsafe(document, &[operation])
            .map_err(|error| PatchError::Invalid(error.to_string()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn repeated_copies_exhaust_the_budget() {
        let patch = json!(vec![json!({"op": "copy", "from": "/a", "path": "/a/-"}); 60]);
        let result = apply_patch(&Bump::new(), &mut json!({"a": []}), patch, &mut (1 << 20));
        assert!(matches!(result, Err(PatchError::TooLarge)));
    }
}
