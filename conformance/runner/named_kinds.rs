//! The kind of error that a case expects, where only its name states it.
//!
//! The entries are model-labelled, from the names and descriptions of the cases.

use a2ui_batch::{Code, Code::*};

/// The codes of which we must report one, and the parts of names that expect them, separated by
/// `|`. The first entry that matches is used. A case whose steps expect different kinds lists all.
#[rustfmt::skip]
const KINDS_BY_NAME: &[(&[Code], &str)] = &[
    (&[BadValue], "decompile_express"),
    (&[UnknownFunction], "unknown_system_function|system_function_before_v1|call_with_empty_name"),
    (&[UnknownComponent], "without_catalog_id_uses_surface_default"),
    // Its call is not under `functionCall`, so no function is looked up.
    (&[UnknownProperty], "v09_unknown_nested_function"),
    (&[BadValue, WrongType, UnknownProperty], "component_is_surface|component_metadata_only_holds"),
    (&[UnknownCatalog],
        "catalog_not_held|unknown_component_catalog_override|on_surface_without_catalog|\
        catalog_of_other_protocol"),
    (&[Truncated], "cutoff_block|closed_inside_a_block"),
    (&[Syntax],
        "parse_error|compile_failure|unreadable_payload|error_carries|\
        invalid_json_fails|not_joined|syntax_error|number_out_of_range"),
    (&[BadVersion],
        "other_protocol_version|missing_version|without_version|\
        without_the_catalogs_version"),
    (&[UnknownMessage], "unknown_message|multiple_action"),
    (&[DuplicateSurface], "recreate_existing|creating_an_assumed"),
    (&[UnknownSurface],
        "before_create_surface|uncreated_surface|unknown_surface|does_not_assume|\
        given_catalog_is_not_active|on_deleted_surface"),
    (&[Cycle], "circular|self_reference|variable_cycle"),
    (&[DuplicateId], "id_collision|duplicate_id|duplicate_component_id"),
    (&[DanglingChild],
        "dangling_child|dangling_forward|dangling_reference|rolls_back"),
    (&[Unreachable], "orphan|not_treated_as_child_ref"),
    (&[BadPlacement],
        "renderer_only|standalone|index_at_root|index_call|outside_loop"),
    (&[UnknownFunction],
        "unknown_function|unknown_nested_function|function_call_missing_from|\
        function_call_naming_unknown|undefined_system_function|does_not_declare|\
        nested object in a single|under_non_string_call_key"),
    (&[UnknownComponent],
        "unknown_component_type|unknown_type|non_ui_element|outside_pinned|\
        not_in_overridden|uses_surface_catalog|forgets_a_delete|catalog_it_guessed|\
        outside_the_active|against_that_catalog|astral_non_identifier|named Surface|\
        validation_failure_surfaces"),
    (&[BadPath], "json_pointer|prototype_pollution"),
    (&[Limit], "excessive_list_index"),
    (&[UnknownProperty],
        "unknown_component_property|unknown_directive|extra_field|extra_argument|\
        with_catalog_id|unknown_keyword|before_v1|undeclared_|uncheckable|non_checkable|\
        call_like_keys|other_keys|extensions_on_update|override_rejected_below|\
        only_holds_extensions|unknown_keys|extra_forbidden|rejects_at_|theme_rejected|\
        disallowed_|envelope_conflict|deprecated|extra propert|extra fields|too many|\
        Too many|unexpected propert|unrecognized property|pre-v1.0 theme|\
        cannot have catalogId|single-@"),
    (&[UnknownComponent], "unknown_component"),
    (&[MissingProperty],
        "missing_catalog_id|missing_required|missing_call_function|missing_surface_id|\
        missing_path|missing_id|without_catalog_id|without_key|_entry_fails|without_type|\
        multiple_component_validation|(missing|Missing|missing id|(empty"),
    (&[BadValue],
        "duplicate_context|duplicate_property|duplicate_function_parameter|\
        outside_an_enum|targeting_unknown_catalog|non_identifier_id|skip_required_enum|\
        target_in_kwargs|skipped_outside|unassigned_variable|dangling_value|\
        express_extensions|must_be_identifier|uax31|invalid_extension_key|\
        extensions_keys|theme_schema|theme_validation|(negative)|\
        not a URI|single value|empty tabs|variant|invalid hex|less than 1|empty array|\
        UAX #31|invalid key name"),
    (&[WrongType],
        "null_|non_string|non_object|not_a_dynamic_string|static_property|\
        positional_number|non_map|invalid_theme_property|invalid_property_type|\
        invalid_argument_schema|invalid_args|schema_validation_failure|atomic_validation|\
        invalid_child_type|schema_mismatch|explicit_null| type (|wrong type|instead of|\
        (string|type mismatch|null element"),
    (&[BadValue, WrongType, UnknownProperty], "returnType"),
    (&[BadValue, WrongType], "id_is_unicode"),
    (&[MissingProperty, BadValue, WrongType, UnknownProperty],
        "exactly_one_outcome|requires_call|branches_are_exclusive|ids_or_template|\
        event_or_function_call"),
];

/// Parts of the names of cases that expect a catalog to be refused, and a part of our reason.
const CATALOG_REASONS: &[(&str, &str)] = &[
    ("no_catalog_in_common|no_registered|empty_supported|inline_catalog_alone", "supports none"),
    ("catalog_id|missing catalogId|malformed inline", r#"no "catalogId""#),
    ("not_an_object", r#"neither "components""#),
    ("not_an_array|inlineCatalogs raises", r#""inlineCatalogs" must be"#),
    ("unresolvable", "#/$defs/CatalogComponentCommon"),
    ("holding a string|absent_capabilities", "not an object"),
    ("supportedCatalogIds", r#""supportedCatalogIds" must be"#),
    ("unknown property", "unknown key"),
    ("inline catalog raises", "another protocol version"),
    ("protocolVersion", "not a string"),
    ("other_catalogs", "differ in id"),
    ("activation", r#""requiresUserActivation""#),
    ("uax31|at_prefixed", "not an identifier"),
    ("_ref", "external reference"),
    ("unrecognized|unknown root", "key is not allowed"),
    ("inside $defs", "cannot be defined in"),
    ("Of at root", "cannot be a union"),
    ("reserved Surface", "is reserved"),
    ("allowedParents|allowedChildren", "list of component names"),
    ("allowedCallers value", "allowedCallers is"),
];

fn contains_any(name: &str, parts: &str) -> bool {
    parts.split('|').any(|part| name.contains(part))
}

pub fn find_codes_by_name(name: &str) -> Option<&'static [Code]> {
    KINDS_BY_NAME.iter().find(|(_, parts)| contains_any(name, parts)).map(|(codes, _)| *codes)
}

/// Returns whether `reason` is why the case `name` expects its catalog to be refused.
pub fn is_expected_catalog_reason(name: &str, reason: &str) -> bool {
    CATALOG_REASONS.iter().any(|(parts, ours)| contains_any(name, parts) && reason.contains(ours))
}
