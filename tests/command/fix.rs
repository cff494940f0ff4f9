//! `fix`: the exact text after each kind of fix, what is left alone, and the command's outputs.

use crate::{
    Json, build_assistant_message, build_text_surface, format_response, format_row, get_verdict,
    join_path, json, read_file, run_with_stdin,
};
use a2ui_batch::fix::Fixer;
use a2ui_batch::{Catalog, Catalogs, Checker, Protocol, Safety, Status};

fn fix_response(response: &str, safety: Safety) -> String {
    Fixer::new(Checker::new(Catalogs::basic()), safety).fix(response).0
}

/// Splits `template` into a response and its fixed form. `«a→b»` is `a` in one and `b` in the other.
fn split_template(template: &str) -> [String; 2] {
    let mut parts = template.split(['«', '»']);
    let mut texts = [String::new(), String::new()];
    while let Some(common) = parts.next() {
        let (before, after) = parts.next().map_or(("", ""), |it| it.split_once('→').unwrap());
        texts[0].extend([common, before]);
        texts[1].extend([common, after]);
    }
    texts
}

/// Asserts that each of `templates` is fixed with `safety`, and with no less.
fn assert_fixed(safety: Safety, templates: &[String]) {
    let mut failures = String::new();
    for template in templates {
        let [response, expected] = split_template(template);
        let actual = fix_response(&response, safety);
        if actual != expected {
            failures += &format!("\n{template}\ngave\n{actual}\n");
        }
        assert_eq!(fix_response(&expected, Safety::Unsafe), expected);
        if safety == Safety::Unsafe {
            assert_eq!(fix_response(&response, Safety::Safe), response);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

fn format_messages(protocol: Protocol, components: &str) -> [String; 2] {
    let catalog_id = protocol.basic_catalog_id();
    if protocol == Protocol::V0_8 {
        return [
            format!(r#"{{"surfaceUpdate": {{"surfaceId": "s", "components": [{components}]}}}}"#),
            r#"{"beginRendering": {"surfaceId": "s", "root": "root"}}"#.into(),
        ];
    }
    [
        format!(
            r#"{{"version": "{protocol}", "createSurface": {{"surfaceId": "s", "catalogId": "{catalog_id}"}}}}"#
        ),
        format!(
            r#"{{"version": "{protocol}", "updateComponents": {{"surfaceId": "s", "components": [{components}]}}}}"#
        ),
    ]
}

fn format_block(protocol: Protocol, components: &str) -> String {
    format!(
        "Prose é.\n<a2ui-json>[{}]</a2ui-json> More.",
        format_messages(protocol, components).join(",\n  ")
    )
}

fn format_root(protocol: Protocol, properties: &str) -> String {
    format_block(protocol, &format!(r#"{{"id": "root", {properties}}}"#))
}

fn format_v0_9(properties: &str) -> String {
    format_root(Protocol::V0_9, properties)
}

/// Returns a column whose `children` are as given, and a text for each of `ids`.
fn format_column(children: &str, ids: &[&str]) -> String {
    let texts: String = ids
        .iter()
        .map(|id| format!(r#", {{"id": "{id}", "component": "Text", "text": "{id}"}}"#))
        .collect();
    format_block(
        Protocol::V0_9,
        &format!(r#"{{"id": "root", "component": "Column", "children": {children}}}{texts}"#),
    )
}

const DIVIDER: &str = r#"{"id": "root", "component": "Divider"}"#;

#[test]
fn json_repairs_are_written_into_the_text() {
    let [create, update] = format_messages(Protocol::V0_9, DIVIDER);
    assert_fixed(
        Safety::Safe,
        &[
            format_v0_9(
                r#""component": "Row", "children": [], "accessibility": {"label": "a,]"«,→» }«,→»"#,
            ),
            format_v0_9("\"component\": «“Text”→\"Text\"», \"text\": \"a«\n→\\n»b “c” 1.50\""),
            format!("<a2ui-json>\n«→[»{create}«→,»\n{update}«→]»\n</a2ui-json>"),
            format!("<a2ui-json>[{create}«] [→, »{update}]</a2ui-json>"),
        ],
    );
}

#[test]
fn tags_are_added_or_corrected() {
    let list = format!("[{}]", format_messages(Protocol::V0_9, DIVIDER).join(", "));
    assert_fixed(
        Safety::Safe,
        &[
            format!("Here:\n«```json→<a2ui-json>»\n{list}\n«```→</a2ui-json>»\nDone."),
            format!("Here: «→<a2ui-json>\n»{list}«→\n</a2ui-json>» Done."),
            format!("«<a2ui_json>→<a2ui-json>»{list}«</a2ui_json>→</a2ui-json>»"),
            format!("«→<a2ui-json>\n»{list}</a2ui-json>"),
            format!("<a2ui-json>{list}«</a2ui>→</a2ui-json>» Done."),
            format!("<a2ui-json>{list}«→</a2ui-json>»"),
            format!("<a2ui-json>{list}«→</a2ui-json>»\nDone."),
            format!("<a2ui-json>{list}\n</a2ui-«js→json>»"),
            "«<a2ui_express>→<a2ui>»\nroot = Divider()\n«</a2ui_express>→</a2ui>»".into(),
            "<a2ui>\nroot = Divider()\n«</a2ui-json>→</a2ui>»".into(),
            "Here:\n«```a2ui→<a2ui>»\nroot = Divider()\n«```→</a2ui>»\n".into(),
        ],
    );
}

#[test]
fn envelopes_are_corrected() {
    let block = format_v0_9(r#""component": "Text", "text": {"path": "/a"}"#);
    let version = r#""version": "v0.9", "#;
    assert_fixed(
        Safety::Safe,
        &[
            block.replace(version, &format!("«→{version}»")),
            block.replace("v0.9", "v0.9.1").replacen(
                r#""version": "v0.9.1", "#,
                r#"«→"version": "v0.9.1", »"#,
                1,
            ),
            block.replace("v0.9", "«0.9→v0.9»"),
            block.replace("catalogs/basic/catalog", "«standard_catalog→catalogs/basic/catalog»"),
            block.replace("createSurface", "«CreateSurface→createSurface»"),
            block.replace("updateComponents", "«surfaceUpdate→updateComponents»"),
            block.replace("surfaceId", "«surface_id→surfaceId»"),
            block.replace(r#""root""#, r#""«Root→root»""#),
        ],
    );
}

#[test]
fn names_are_corrected_in_every_format() {
    assert_fixed(Safety::Safe, &[
        format_v0_9(r#""component": "«Txet→Text»", "«Text→text»": "Txet", "«varient→variant»": "«Caption→caption»""#),
        format_v0_9(r#""component": "Text", "text": {"call": "«formatStrng→formatString»", "args": {"«valeu→value»": "a"}}"#),
        format_column(r#"["«titel→title»", "«Body_Text→bodyText»"]"#, &["title", "bodyText"]),
        format_root(Protocol::V0_8, r#""component": {"«text→Text»": {"text": {"«literalstring→literalString»": "a"}}}"#),
        "<a2ui>\nroot = «Colum→Column»([«titel→title»]) # Colum\ntitle = Text(«Word→word», «varient→variant»=\"«captoin→caption»\")\nword = \"a\"\n</a2ui>".into(),
        r#"<a2ui><body><ui-«colum→column» id="root"><ui-text text="<ui-colum>" «varient→variant»="«captoin→caption»" /></ui-«colum→column»></body></a2ui>"#.into(),
        r#"<a2ui>(«Colum→Column» (Text :text "a" :variant "«captoin→caption»"))</a2ui>"#.into(),
    ]);
}

#[test]
fn names_of_other_versions_are_translated() {
    assert_fixed(
        Safety::Safe,
        &[
            format_v0_9(
                r#""component": "Text", "text": «{"literalString": →»"a"«}→», "«usageHint→variant»": "h1""#,
            ),
            format_v0_9(
                r#""component": "Image", "url": {"«@path→path»": "/a"}, "fit": "«scale-down→scaleDown»""#,
            ),
            format_column(r#"«{"explicitList": →»["a"]«}→»"#, &["a"]),
            format_column(
                r#"«{"template": →»{"componentId": "a", "«dataBinding→path»": "/l"}«}→»"#,
                &["a"],
            ),
            format_root(
                Protocol::V0_8,
                r#""component": {"Slider": {"value": {"path": "/a"}, "«max→maxValue»": 5}}"#,
            ),
            // The binding in the context is valid as it is, but would be literal data.
            format_block(
                Protocol::V1_0,
                r#"{"id": "root", "component": "Button", "child": "a", "action": {"event": {"name": "go", "context": {"k": {"«→@»path": "/k"}}}}},
            {"id": "a", "component": "Text", "text": {"«→@»call": "formatString", "args": {"value": {"«→@»path": "/a"}}«, "returnType": "string"→»}}"#,
            ),
        ],
    );
}

#[test]
fn content_is_dropped_only_by_unsafe_fixes() {
    let [create, update] = format_messages(Protocol::V0_9, DIVIDER);
    assert_fixed(
        Safety::Unsafe,
        &[
            format_v0_9(
                r#""component": "Image", «"height": 200, →»"url": "a"«, "x": [1], "y": {}→»"#,
            ),
            format_v0_9(r#""component": "Text", "text": "a"«, "txet": "b"→»"#),
            format_root(
                Protocol::V1_0,
                r#""component": "Slider", "max": 9, "value": 1«, "step": 3→»"#,
            ),
            format_block(
                Protocol::V0_9,
                &format!(
                    r#"{DIVIDER}«, {{"id": "a", "component": "Card", "child": "b"}}, {{"id": "b", "component": "Divider"}}→»"#
                ),
            ),
            format!(
                r#"<a2ui-json>[{create}, {update}«, {{"version": "v0.9", "updateDataModel": {{"surfaceId": "s", "val→]</a2ui-json>»"#
            ),
            format!(
                r#"<a2ui-json>[{create}, {}«, {{"id": "a", "compo→]}}}}]</a2ui-json>»"#,
                update.strip_suffix("]}}").unwrap()
            ),
            format_root(
                Protocol::V0_8,
                r#""component": {"Text": {"text": «→{"literalString": »"a"«→}»}}"#,
            ),
            "<a2ui>\nroot = Text(\"a\"«, color=\"red\"→»)\n«extra = Card(Text(\"b\"))\n→»</a2ui>"
                .into(),
            "<a2ui>\nroot = Text($/a)\n«$/a = \"cut he→</a2ui>»".into(),
            r#"<a2ui><body><ui-text id="root"« color="red" size="{2}"→» text="a" /></body></a2ui>"#
                .into(),
            r#"<a2ui>(Text :text "a" :variant "body" :weight 1« :color "red"→»)</a2ui>"#.into(),
        ],
    );
}

#[test]
fn ambiguous_or_incomplete_responses_are_left_alone() {
    for response in [
        format_v0_9(r#""component": "Text""#),
        format_v0_9(r#""component": "Text", "text": "a", "variant": "h6""#),
        format_v0_9(r#""component": "Icon", "name": "clock""#),
        format_v0_9(r#""component": "Icon", "name": "shop""#),
        format_v0_9(r#""component": "Txet", "text": "a", "variant": "huge""#),
        format_column(r#"["item"]"#, &["item1", "item2"]),
        format_column(r#"["item", "itemx"]"#, &["item1", "item2"]),
        format_column(r#"["row1"]"#, &["row2"]),
        format_column(r#"["submit_btn"]"#, &["submit_txt"]),
        format_v0_9(r#""component": "Divider""#).replace("root", "main"),
        "No UI here.".into(),
    ] {
        assert_eq!(fix_response(&response, Safety::Unsafe), response);
    }
    let competing_keys = format_v0_9(r#""component": "Text", "txet": "a", "tetx": "b""#);
    assert_eq!(fix_response(&competing_keys, Safety::Safe), competing_keys);
}

#[test]
fn catalog_of_several_versions_does_not_determine_the_version() {
    let catalog =
        Catalog::from_json(r#"{"catalogId": "any", "components": {"Divider": {}}}"#).unwrap();
    let catalogs = Catalogs::with_basic([catalog]).unwrap();
    let expected =
        format_block(Protocol::V0_9, DIVIDER).replace(Protocol::V0_9.basic_catalog_id(), "any");
    let response = expected.replace(r#""version": "v0.9", "#, "");
    let fix = |catalogs| Fixer::new(Checker::new(catalogs), Safety::Unsafe).fix(&response);
    assert_eq!(fix(catalogs.clone()).1.verdict.status, Status::Invalid);
    assert_eq!(fix(catalogs.demand(Protocol::V0_9)).0, expected);
}

#[test]
fn check_reports_each_edit_and_counts_the_fixes() {
    let response = format_response("Body");
    let start = response.find("Body").unwrap();
    let verdict = get_verdict(&json!({"response": response}));
    let expected =
        json!({"safety": "safe", "edits": [{"start": start, "end": start + 4, "text": "body"}]});
    assert_eq!(verdict["errors"][0]["fix"], expected);

    let rows = [
        format_row("a", "Body"),
        format_row("b", "huge"),
        format_row("c", "body").replace("variant", "color"),
    ];
    let output = run_with_stdin(&["check"], rows.concat());
    assert!(
        output.stdout.contains("1 with `a2ui-batch fix`, 1 more with --unsafe"),
        "{}",
        output.stdout
    );
}

#[test]
fn rows_keep_their_other_bytes_and_every_edit_is_recorded() {
    let build_input = |variant: &str| {
        let chat = json!({"id": "chat", "messages": [{"role": "user", "content": "Body"}, build_assistant_message("Hi."), {"role": "user", "content": "More"}, build_assistant_message(&format_response(variant))]});
        let stored = format!(
            r#"{{"id":"stored", "n": 1.50, "response": {}}}"#,
            build_text_surface(variant)
                .to_string()
                .replace(r#""text":"#, r#""weight": 1.50, "text":"#)
        );
        format!(
            "{chat}\r\n{stored}\n{}not JSON\n{}",
            format_row("invalid", "huge"),
            format_row("valid", "body")
        )
    };
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "changes.jsonl");
    let output = run_with_stdin(&["fix", "--changes", &path], build_input("Caption"));
    assert_eq!((output.status, &output.stdout), (1, &build_input("caption")));
    assert!(output.stderr.contains("invalid: not fixed: bad_value"), "{}", output.stderr);
    assert!(output.stderr.contains(
        "2 row(s) fixed, 0 valid and edited for warnings, 1 valid and unchanged, 2 not fixed"
    ));
    let summarize_change = |line: &str| {
        let change: Json = serde_json::from_str(line).unwrap();
        json!(["id", "turn", "code", "safety", "old", "new"].map(|key| &change[key]))
    };
    let changes: Vec<_> =
        String::from_utf8(read_file(&path)).unwrap().lines().map(summarize_change).collect();
    assert_eq!(
        changes,
        [
            json!(["chat", 1, "bad_value", "safe", "Caption", "caption"]),
            json!(["stored", 0, "bad_value", "safe", "Caption", "caption"]),
        ]
    );

    let second = run_with_stdin(&["fix", "--changes", &path], &output.stdout);
    assert_eq!((second.stdout, read_file(&path)), (output.stdout, Vec::new()));
    assert_eq!(run_with_stdin(&["fix"], format_row("a", "Body")).status, 0);
    assert_eq!(run_with_stdin(&["fix", "--changes", &path, &path], "").status, 2);
}

#[test]
fn other_short_word_is_not_a_typo() {
    let is_fixed = |written: &str, id: &str| {
        let mut messages = build_text_surface("body");
        messages[1]["updateComponents"]["components"] = json!([
            {"id": "root", "component": "Card", "child": written},
            {"id": id, "component": "Divider"},
        ]);
        let row = json!({"response": format!("<a2ui-json>{messages}</a2ui-json>")});
        run_with_stdin(&["fix"], format!("{row}\n")).status == 0
    };
    for (written, id) in
        [("option_b", "option_c"), ("priceMin", "priceMid"), ("any", "and"), ("item", "item_a")]
    {
        assert!(!is_fixed(written, id), "{written}");
    }
    for (written, id) in [("price_lable", "price_label"), ("txt", "text"), ("headar", "header")] {
        assert!(is_fixed(written, id), "{written}");
    }
}

#[test]
fn lower_case_component_of_an_express_variable_is_corrected() {
    let format_row = |name: &str| {
        let response = format!("<a2ui>root = {name}(\"a\")</a2ui>");
        format!("{}\n", json!({"response": response}))
    };
    let output = run_with_stdin(&["fix"], format_row("text"));
    assert_eq!((output.status, output.stdout), (0, format_row("Text")));
}
