//! The memory limit of a record, the expansion budget in bytes, and panics in a job.

use super::*;
use a2ui_batch::{
    Catalogs, Checker, Code, Format, Input, Parser, Part, RendererState, Source, Status,
    StreamOptions,
};

const LIMIT_FLAGS: [&str; 2] = ["--max-record-memory", "1M"];

/// Returns a valid response that needs about 100 bytes of memory for each of `item_count`.
fn build_dense_response(item_count: usize) -> String {
    let mut messages = build_text_surface("body");
    let body = json!({"surfaceId": "s", "value": {"a": vec![0; item_count]}});
    messages.as_array_mut().unwrap().push(json!({"version": "v0.9", "updateDataModel": body}));
    format!("<a2ui-json>{messages}</a2ui-json>")
}

/// Returns rows that fit a thread's budget, that need the whole limit, that exceed it, and that
/// exceed it before their id is read. Also returns the outcome of each.
fn build_mixed_rows() -> (Vec<Json>, Vec<&'static str>) {
    let small = (json!({"response": VALID_RESPONSE}), "valid");
    let medium = (json!({"response": build_dense_response(12_000)}), "valid");
    let large = (json!({"response": build_dense_response(40_000)}), "unreadable limit");
    let dense_row = (json!({"response": "a", "b": vec![0; 40_000]}), "unreadable limit");
    let rows = [&small, &small, &medium, &small, &large, &large, &small, &dense_row, &small];
    rows.map(Clone::clone).into_iter().unzip()
}

fn join_lines(rows: &[Json]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

#[test]
fn only_the_record_over_the_limit_is_rejected() {
    let (rows, expected) = build_mixed_rows();
    for flags in [&["-j1"][..], &["-j8"], &["--stream"], &["--lint"]] {
        let arguments = [&["check", "--json"], flags, &LIMIT_FLAGS].concat();
        let output = run_with_stdin(&arguments, join_lines(&rows));
        assert_eq!(output.collect_outcomes(), expected, "{flags:?}");
        assert_eq!((output.status, &*output.stderr), (1, ""));
    }
    assert_eq!(check_outcomes(json!(rows).to_string(), &LIMIT_FLAGS), expected);
    assert!(!check_outcomes(join_lines(&rows), &[]).contains(&"unreadable limit".into()));
}

#[test]
fn small_files_keep_one_verdict_each() {
    let directory = tempfile::tempdir().unwrap();
    let responses = [0, 0, 8000, 0, 30_000, 0].map(build_dense_response);
    for (index, response) in responses.iter().enumerate() {
        std::fs::write(join_path(&directory, &format!("{index}.txt")), response).unwrap();
    }
    let path = join_path(&directory, "");
    let output = run_command(&["check", "--json", "--max-record-memory", "600k", &path]);
    let expected = ["valid", "valid", "valid", "valid", "unreadable limit", "valid"];
    assert_eq!(output.collect_outcomes(), expected);
}

#[test]
fn grouped_rows_keep_one_verdict_each() {
    let (mut rows, expected) = build_mixed_rows();
    for (index, row) in rows.iter_mut().enumerate() {
        row["session"] = index.into();
    }
    let flags = [&["--session-field", "session"], &LIMIT_FLAGS[..]].concat();
    assert_eq!(check_outcomes(join_lines(&rows), &flags), expected);
}

#[test]
fn record_over_the_limit_keeps_its_id() {
    let row = json!({"id": "large", "response": build_dense_response(40_000)});
    for command in ["check", "render", "replay"] {
        let arguments = [&[command, "--json"], &LIMIT_FLAGS[..]].concat();
        let lines = run_with_stdin(&arguments, format!("{row}\n")).parse_json_lines();
        let last = lines.last().unwrap();
        let error = last.get("error").unwrap_or(&last["errors"][0]);
        assert_eq!((&last["id"], &error["code"]), (&json!("large"), &json!("limit")), "{command}");
    }
}

#[test]
fn convert_prints_a_row_over_the_limit_unchanged() {
    let rows = &build_mixed_rows().0[4..];
    for input in [join_lines(rows), json!(rows).to_string()] {
        let arguments = [&["convert", "--to", "atom"], &LIMIT_FLAGS[..]].concat();
        let output = run_with_stdin(&arguments, input);
        let printed = output.parse_json_lines();
        let is_unchanged: Vec<_> = printed.iter().zip(rows).map(|(new, old)| new == old).collect();
        assert_eq!(is_unchanged, [true, true, false, true, false]);
        assert_eq!(output.stderr.matches("bytes of memory").count(), 3, "{}", output.stderr);
        assert_eq!(output.status, 1);
    }
}

#[test]
fn panic_in_a_job_makes_one_record_unreadable() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ["a", "b", "c"].map(|id| format_row(id, "body")).concat()).unwrap();
    let checker = Checker::new(Catalogs::basic());
    let mut text = String::new();
    a2ui_batch::run(
        &Input::new(vec![Source::File(file.path().into())]),
        None,
        |arena, record, text: &mut String| {
            *text += &record.name();
            let verdict = checker.check_record(arena, record);
            assert!(record.name() != "b" || verdict.status == Status::Unreadable, "a bug");
            *text += &format!(" {}", verdict.status.name());
            for error in verdict.errors {
                *text += &format!(" {} {}", error.code, error.message);
            }
            text.push('\n');
        },
        |batch| {
            text += &batch.output;
            Ok::<_, std::io::Error>(())
        },
    )
    .unwrap();
    let expected =
        "a valid\nb unreadable internal_error checking the record panicked: a bug\nc valid\n";
    assert_eq!(text, expected);
}

#[test]
fn checker_applies_its_own_limit() {
    let mut checker = Checker::new(Catalogs::basic());
    checker.max_record_memory = 1 << 20;
    assert_eq!(checker.check(&build_dense_response(12_000)).status, Status::Valid);
    let response = build_dense_response(40_000);
    let verdict = checker.check(&response);
    assert_eq!((verdict.status, verdict.errors[0].code), (Status::Unreadable, Code::Limit));
    let turns = [a2ui_batch::Turn::Text(&response)];
    let arena = a2ui_batch::Arena::new();
    assert_eq!(checker.check_record(&arena, &a2ui_batch::Record::new(&turns)), verdict);
    assert_eq!(arena.allocation_limit(), None);
}

/// Returns a response that replaces components, extends lists and maps, and adds surfaces.
fn build_update_response(count: usize) -> String {
    let build_message = |kind: &str, body: Json| json!({"version": "v0.9", kind: body});
    let ids: Vec<_> = (0..count).map(|index| format!("c{index}")).collect();
    let root = json!({"id": "root", "component": "Column", "children": ids});
    let texts = ids.iter().map(|id| json!({"id": id, "component": "Text", "text": "a"}));
    let mut messages = Vec::new();
    for (index, component) in [root].into_iter().chain(texts).enumerate() {
        let catalog_id = a2ui_batch::Protocol::V0_9.basic_catalog_id();
        let path = format!("/k{}/{}", index % 7, index * 3);
        messages.extend([
            build_message("updateComponents", json!({"surfaceId": "s", "components": [component]})),
            build_message("updateDataModel", json!({"surfaceId": "s", "path": path, "value": 1})),
            build_message(
                "createSurface",
                json!({"surfaceId": index.to_string(), "catalogId": catalog_id}),
            ),
        ]);
    }
    format!("<a2ui-json>{}</a2ui-json>", json!(messages))
}

/// Each limit interrupts the response at another allocation.
#[test]
fn state_is_consistent_after_the_limit() {
    let parser = Parser::new(Format::Json, Catalogs::basic());
    let mut initial = RendererState::new(Catalogs::basic());
    parser.parse_response_with(&mut initial, &format_response("body")).unwrap();
    let mut failure_count = 0;
    for step in 0..150 {
        let response = build_update_response(5 + step % 23);
        let mut complete = initial.clone();
        parser.parse_response_with(&mut complete, &response).unwrap();
        let limited = parser.clone().with_max_record_memory(1200 * step);

        // An open transaction keeps the state from being rebuilt.
        let mut state = initial.clone();
        state.begin();
        if let Err(error) = limited.parse_response_with(&mut state, &response) {
            failure_count += 1;
            assert_eq!(error.diagnostics()[0].code, Code::Limit);
            assert_eq!(state.snapshot(), initial.snapshot(), "step {step}");
            parser.parse_response_with(&mut state, &response).unwrap();
        }
        assert_eq!(state.snapshot(), complete.snapshot(), "step {step}");

        let mut renderer = initial.clone();
        let mut stream = limited.open_stream_with(initial.clone(), StreamOptions::default());
        for chunk in response.as_bytes().chunks(200) {
            let parts = stream.feed(chunk).map_or_else(|error| error.partial, |it| it.into_parts());
            for part in parts {
                if let Part::Messages(messages) = part {
                    renderer.apply(messages.value()).unwrap();
                }
            }
        }
        assert_eq!(stream.into_state().snapshot(), renderer.snapshot(), "step {step}");
    }
    assert!((30..140).contains(&failure_count), "{failure_count} limits were too low");
}

#[test]
fn deltas_do_not_repeat_a_long_surface_id_for_each_component() {
    let ids: Vec<_> = (0..500).map(|index| format!("c{index}")).collect();
    let mut components = vec![json!({"id": "root", "component": "Column", "children": ids})];
    components.extend(ids.iter().map(|id| json!({"id": id, "component": "Text", "text": "a"})));
    let surface_id = "x".repeat(5000);
    let catalog_id = a2ui_batch::Protocol::V0_9.basic_catalog_id();
    let response = format!(
        r#"<a2ui-json>[{{"version":"v0.9","createSurface":{{"surfaceId":"{surface_id}","catalogId":"{catalog_id}"}}}},
        {{"version":"v0.9","updateComponents":{{"surfaceId":"{surface_id}","components":{}}}}}]</a2ui-json>"#,
        json!(components)
    );
    let output = run_with_stdin(&["replay", "--json"], json!({"response": response}).to_string());
    assert_eq!(output.status, 0);
    assert!(output.stdout.len() < 12 * response.len(), "{} bytes", output.stdout.len());
}

#[test]
fn expansion_budget_counts_repeated_bytes() {
    let long = "x".repeat(5000);
    let assignments: String = (0..500).map(|index| format!("$/k{index} = 1\n")).collect();
    let existing_surface = format!("surface(\"{long}\")\nroot = Text(\"a\")");
    let blocks = [
        format!("root = TextField(\"a\", $/{long}, {})", "?required,".repeat(500)),
        format!("(TextField :label \"a\" :value $/{long} :checks [{}])", "(required)".repeat(500)),
        format!(
            r#"<body><ui-text-field id="root" label="a" value="{{$/{long}}}" checks="{{[{}]}}"/></body>"#,
            "required(),".repeat(500)
        ),
        format!("{existing_surface}</a2ui><a2ui>surface(\"{long}\")\n{assignments}"),
    ];
    for block in blocks {
        let row = json!({"response": format!("<a2ui>{block}</a2ui>")}).to_string();
        for flags in [&[][..], &["--stream"]] {
            assert_eq!(check_outcomes(&row, flags), ["invalid limit"], "{}", &block[..30]);
        }
    }
}
