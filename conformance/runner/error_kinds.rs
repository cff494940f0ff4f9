//! Compares an error with the one that a case expects: its category, and its kind.
//!
//! A case states the kind in an SDK's wording, or only in its name. Tables translate both
//! to our codes, and a case that no table covers fails. Our own cases give the code as `kind`.

use crate::case::{Case, CaseResult, ensure, get_category_name};
use crate::named_kinds::{find_codes_by_name, is_expected_catalog_reason};
use a2ui_batch::{CatalogError, Category, Code, Code::*, Error};
use serde_json::Value as Json;

/// A part of an SDK's message or error code, and the codes of which we must report one.
const KINDS_BY_MESSAGE: &[(&str, &[Code])] = &[
    ("UNALLOWED_", &[BadPlacement]),
    ("rendererOnly", &[BadPlacement]),
    ("agentOnly", &[BadPlacement]),
    ("CATALOG_NOT_FOUND", &[UnknownCatalog]),
    ("Catalog not found", &[UnknownCatalog]),
    ("Circular", &[Cycle]),
    ("Self-reference", &[Cycle]),
    ("limit exceeded", &[Limit]),
    ("Dangling reference", &[DanglingChild]),
    ("references non-existent component", &[DanglingChild]),
    ("is not reachable from", &[Unreachable]),
    ("Orphaned component", &[Unreachable]),
    ("Missing root component", &[MissingRoot]),
    ("Duplicate component ID", &[DuplicateId]),
    ("already exists", &[DuplicateSurface]),
    ("Surface not found", &[UnknownSurface]),
    ("Invalid path syntax", &[BadPath]),
    ("Cannot set path", &[BadPath]),
    ("Forbidden path segment", &[BadPath]),
    ("non-numeric segment", &[BadPath]),
    ("Unrecognized function", &[UnknownFunction]),
    ("Function not found", &[UnknownFunction]),
    ("conflicting update actions", &[UnknownMessage]),
    ("is not supported in protocol version", &[UnknownMessage, BadVersion]),
    ("Missing required version", &[BadVersion]),
    ("Unsupported protocol version", &[BadVersion]),
    ("is a required property", &[MissingProperty]),
    ("missing_field", &[MissingProperty, BadVersion]),
    ("is not of type", &[WrongType]),
    ("must be a string", &[WrongType]),
    ("type_mismatch", &[WrongType]),
    ("is not one of", &[BadValue]),
    ("invalid_value", &[BadValue, BadVersion, WrongType, UnknownComponent]),
    ("does not exist", &[UnknownSurface]),
    ("unknown_surface", &[UnknownSurface]),
    ("does not match message protocol version", &[UnknownCatalog]),
    ("Protocol version mismatch", &[UnknownCatalog]),
    ("is not supported by surface", &[UnknownCatalog]),
    ("default catalog", &[UnknownCatalog]),
    ("was unexpected", &[UnknownComponent]),
    ("@index", &[BadPlacement]),
    ("Additional properties", &[UnknownProperty]),
];

/// Returns whether `error` is an instance of the SDK's exception class `category`. The subclasses
/// of `ValidationError` follow any `limit` or else the first code, and an unknown catalog is one too, as in `python/a2ui_batch/_errors.py`.
fn is_in_category(error: &Error, category: &str) -> bool {
    let codes: &[Code] = match category {
        "IntegrityError" => &[
            DuplicateId,
            MissingRoot,
            DanglingChild,
            Unreachable,
            Cycle,
            DuplicateSurface,
            UnknownSurface,
        ],
        "RecursionError" if error.diagnostics().iter().any(|it| it.code == Limit) => return true,
        "RecursionError" => &[Cycle],
        "DataError" => &[BadPath, Limit],
        "ValidationError" => return error.category() != Category::Parse,
        _ => return category == get_category_name(error.category()),
    };
    error.category() == Category::Validation && codes.contains(&error.diagnostics()[0].code)
}

fn find_codes(table: &[(&str, &'static [Code])], text: &str) -> Option<&'static [Code]> {
    table.iter().find(|(part, _)| text.contains(part)).map(|(_, codes)| *codes)
}

fn get_expected_error(step: &Json) -> Option<&Json> {
    step.get("expectError").or(step.get("expect_error"))
}

/// Compares `result` with the error that `step` of `case` expects, if any. Returns the value of a
/// success.
pub fn check_expected_error<T>(
    case: &Case,
    step: &Json,
    result: Result<T, Error>,
) -> Result<Option<T>, String> {
    let (expected, error) = match (get_expected_error(step), result) {
        (None, Ok(value)) => return Ok(Some(value)),
        (None, Err(error)) => return Err(format!("unexpected {error}")),
        (Some(expected), Ok(_)) => return Err(format!("no error, expected {expected}")),
        (Some(expected), Err(error)) => (expected, error),
    };
    if let Some(code) = expected["kind"].as_str() {
        let first = error.diagnostics()[0].code;
        return ensure(first.name() == code, || format!("expected {code}, got {error}"))
            .map(|()| None);
    }
    if let Some(category) = expected["category"].as_str() {
        ensure(is_in_category(&error, category), || format!("expected {category}, got {error}"))?;
    }
    let Some(codes) = find_codes(KINDS_BY_MESSAGE, &expected.to_string())
        .or_else(|| find_codes_by_name(case.get_str("name")))
    else {
        return Err(format!("no table has the kind of {expected}; got {error}"));
    };
    let has_code = error.diagnostics().iter().any(|diagnostic| codes.contains(&diagnostic.code));
    ensure(has_code, || format!("expected one of {codes:?}, got {error}"))?;
    Ok(None)
}

/// A part of an SDK's message about an expression, and a part of ours for the same defect.
const EXPRESSION_MESSAGES: &[(&str, &str)] = &[
    ("argument name", "an argument written as"),
    ("after function arguments", "`)` after the arguments"),
    ("Invalid function name", "a function's name"),
    ("Invalid number literal", "a number is malformed"),
    ("out of range", "out of range"),
    ("Max recursion depth", "nest more than"),
    ("Unclosed interpolation", "is never closed"),
    ("Unexpected characters", "expected `}`"),
    ("UNSUPPORTED_SYNTAX", "not allowed"),
    ("NESTED_QUANTIFIER", "holds a repetition"),
    ("OVERLAPPING_ALTERNATION", "can start alike"),
    ("ADJACENT_OVERLAP", "neighbouring repetitions"),
    ("PATTERN_TOO_LONG", "longer than"),
    ("has no default catalogId", "nor its surface names a catalog"),
    ("Catalog not found", "has the id"),
    ("noSuchFn", "no function \"noSuchFn\""),
    ("@index function", "only inside a list's template"),
    ("cannot be called by renderer", "only the agent may call"),
];

/// Checks that our message `actual` about an expression means what an SDK's `expected` does, which
/// is empty if the case has none. All such errors share one code.
pub fn check_error_message(expected: &str, actual: &str) -> CaseResult {
    let is_same_kind =
        |(theirs, ours): &(&str, &str)| expected.contains(theirs) && actual.contains(ours);
    ensure(expected.is_empty() || EXPRESSION_MESSAGES.iter().any(is_same_kind), || {
        format!("expected {expected:?}, got {actual:?}")
    })
}

/// As [`check_expected_error`], for the result of loading or negotiating catalogs.
pub fn check_catalog_error<T>(
    case: &Case,
    result: Result<T, CatalogError>,
) -> Result<Option<T>, String> {
    match (get_expected_error(&case.json), result) {
        (None, Ok(value)) => Ok(Some(value)),
        (None, Err(error)) => Err(format!("unexpected {error}")),
        (Some(expected), Ok(_)) => Err(format!("no error, expected {expected}")),
        (Some(expected), Err(error)) => {
            let reason = error.to_string();
            let is_same_kind = is_expected_catalog_reason(case.get_str("name"), &reason);
            ensure(expected["category"] == "CatalogError" && is_same_kind, || {
                format!("no entry of CATALOG_REASONS has this name and {reason:?}")
            })?;
            Ok(None)
        }
    }
}
