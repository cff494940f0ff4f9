//! The official cases that are not run, each with its reason.

use crate::case::Case;

const PROMPT: &str = "it is about prompts";
const TRANSFORMER: &str = "it transforms a catalog";
const SCHEMA_OUTPUT: &str =
    "it generates a schema from an SDK's own classes, for prompts and tools";
const LIVE_RENDERER: &str = "it needs a live renderer";
const RENDERER_MESSAGE: &str = "it is a message that a live renderer sends";
const AGENT_RUNTIME: &str = "it is about a running agent, and not about its responses";

/// The start of the path of a suite, in a full checkout, of which no case is run.
const SKIPPED_SUITES: &[(&str, &str)] = &[
    ("agent/legacy/", "the protocol's repository excludes it for new implementations"),
    ("agent/builder/", "it builds messages in an SDK's own language"),
    ("agent/macros/", "it builds messages in an SDK's own language"),
    ("agent/skill.yaml", PROMPT),
    ("agent/direct_json/prompt_generator.yaml", PROMPT),
    ("agent/express/prompt_generator.yaml", PROMPT),
    ("agent/catalog_transformer.yaml", TRANSFORMER),
    ("agent/agent_functions.yaml", AGENT_RUNTIME),
    ("agent/renderer_function_calls.yaml", AGENT_RUNTIME),
    ("core/actions.yaml", LIVE_RENDERER),
    ("core/adapter_conformance.yaml", LIVE_RENDERER),
    ("core/agent_function_routing.yaml", LIVE_RENDERER),
    ("core/agent_to_renderer.yaml", SCHEMA_OUTPUT),
];

const ALWAYS_VALIDATES: &str = "it applies an invalid component, which a state always rejects";
const HOST_TEMPLATE: &str = "a function of a live renderer makes the call, from a template";
const STALE_COMPONENT: &str =
    "it leaves a healed component in the renderer, so its state differs from a whole parse";
const ONE_V0_9: &str = "v0.9 and v0.9.1 are one protocol";

const SKIPPED_CASES: &[(&str, &str)] = &[
    ("test_composition_dropped_child_is_reported_as_orphan", "a later turn may detach a component"),
    ("test_v10_call_to_undeclared_function_without_strict_mode_accepted", ALWAYS_VALIDATES),
    ("unknown_component_type_placeholder", ALWAYS_VALIDATES),
    ("cyclic_component_reference_same_scope", ALWAYS_VALIDATES),
    ("test_rpc_call_renderer_function_nested_template_renderer_only_rejected", HOST_TEMPLATE),
    ("test_rpc_call_renderer_function_nested_template_user_activation_rejected", HOST_TEMPLATE),
    (
        "test_rpc_call_renderer_function_nested_template_mixed_error_prioritizes_boundary",
        HOST_TEMPLATE,
    ),
    ("test_express_stream_progressive_heal_followed_by_explicit_id_override", STALE_COMPONENT),
    (
        "test_express_stream_update_surface_heals_reassigned_custom_id_without_dropping_baseline",
        STALE_COMPONENT,
    ),
    (
        "test_express_compile_unannotated_call_not_in_surface_catalog_fails",
        "an SDK's prompt for several catalogs has no `surface(catalogId=)`, but its messages are valid",
    ),
    (
        "test_absent_capabilities_without_catalogs_activate_nothing",
        "a parser needs at least one catalog; only a prompt can have none",
    ),
    ("Capabilities with only a v0.9 entry", ONE_V0_9),
    (
        "Invalid: component with bare legacy metadata on envelope",
        "the suites, unlike the schema, require that 1.0 reads `metadata` without its `@`",
    ),
];

pub fn find_suite_skip_reason(suite: &str) -> Option<&'static str> {
    SKIPPED_SUITES.iter().find(|(start, _)| suite.starts_with(start)).map(|(_, reason)| *reason)
}

/// Returns why `case` is skipped, or `None` if it runs.
pub fn find_skip_reason(case: &Case) -> Option<&'static str> {
    if let Some((_, reason)) = SKIPPED_CASES.iter().find(|(name, _)| *name == case.get_str("name"))
    {
        return Some(reason);
    }
    let args = &case.json["args"];
    match case.get_str("action") {
        _ if case.suite.starts_with("extensions/") => Some(AGENT_RUNTIME),
        _ if args["catalogs"].to_string().contains("\"transformers\":") => Some(TRANSFORMER),
        "derive" => Some(TRANSFORMER),
        "to_json" | "validation_schema" | "common_types_schema" => Some(SCHEMA_OUTPUT),
        "create_format" if args.get("probe_chunks").is_none() => Some(PROMPT),
        "create_processor" if args.get("examples").is_some() => Some(PROMPT),
        "accessibility_check" => Some(LIVE_RENDERER),
        "handle_rpc" if args.get("message").is_none() => Some(LIVE_RENDERER),
        "get_renderer_capabilities" | "get_renderer_data_model" => Some(RENDERER_MESSAGE),
        "measure_growth" | "measure_overhead" => {
            Some("it measures cost, so scripts/bench.py runs it")
        }
        _ => match case.get_str("schema") {
            "renderer_to_agent.json" | "client_to_server.json" | "client_to_server_list.json" => {
                Some(RENDERER_MESSAGE)
            }
            "agent_capabilities.json" | "server_capabilities.json" => Some(AGENT_RUNTIME),
            _ => None,
        },
    }
}
