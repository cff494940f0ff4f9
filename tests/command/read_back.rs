//! `convert` reads each new row back, and refuses to lose content.

use super::*;
use a2ui_batch::convert::Converter;
use a2ui_batch::{Catalogs, Checker, Format, Status};

const COMPACT_FORMATS: [&str; 3] = ["express", "elemental", "atom"];

fn format_response_row(response: &str) -> String {
    format!("{}\n", json!({"id": "row", "response": response}))
}

fn format_block(messages: &Json) -> String {
    format!("<a2ui-json>{messages}</a2ui-json>")
}

/// Returns the rows that `convert` prints, which must all be converted.
fn convert_rows(format: &str, rows: &str) -> String {
    let output = run_with_stdin(&["convert", "--to", format], rows);
    assert_eq!(output.status, 0, "{format}: {}", output.stderr);
    output.stdout
}

fn render_surfaces(rows: &str) -> Json {
    run_with_stdin(&["render", "--json"], rows).parse_json_lines()[0]["surfaces"].clone()
}

#[test]
fn catalog_id_carries_v0_9_whole_and_streamed() {
    let mut messages = build_text_surface("h1");
    messages[0]["createSurface"]["theme"] = json!({"primaryColor": "#102030"});
    let row = format_response_row(&format_block(&messages));
    for format in COMPACT_FORMATS {
        let converted = convert_rows(format, &row);
        for flags in [&[][..], &["--stream", "--chunk-size", "1"]] {
            let output = run_with_stdin(&[&["check", "--json"], flags].concat(), &converted);
            let verdict = &output.parse_json_lines()[0];
            assert_eq!(
                (&verdict["status"], &verdict["protocol"]),
                (&json!("valid"), &json!("v0.9"))
            );
        }
        assert_eq!(render_surfaces(&converted), render_surfaces(&row));
    }
}

#[test]
fn row_that_relies_on_the_protocol_flag_is_rewritten_in_its_own_format() {
    let row = format_response_row(r#"<a2ui>root = Text("a", "h1")</a2ui>"#);
    assert_eq!(check_outcomes(&row, &[]), ["invalid bad_value"]);
    let output = run_with_stdin(&["convert", "--to", "express", "--protocol", "v0.9"], &row);
    assert_eq!(check_outcomes(&output.stdout, &[]), ["valid"]);
}

#[test]
fn surface_that_is_created_in_a_block_of_its_own_is_converted() {
    let messages = build_text_surface("body");
    let [creation, update] = [0, 1].map(|index| format_block(&messages[index]));
    for separator in ["\n\n", "\nThe text:\n"] {
        let row = format_response_row(&format!("Hi.\n{creation}{separator}{update}\nBye."));
        for format in COMPACT_FORMATS {
            let converted = convert_rows(format, &row);
            assert_eq!(converted.matches("<a2ui>").count(), 1, "{converted}");
            assert!(converted.contains(separator.trim()) && converted.contains("Bye."));
            assert_eq!(render_surfaces(&converted), render_surfaces(&row));
        }
    }
}

#[test]
fn reasoning_tag_in_a_text_stays_text() {
    let mut messages = build_text_surface("body");
    messages[1]["updateComponents"]["components"][0]["text"] = json!("a\\b </think>\nc");
    let row = format_response_row(&format_block(&messages));
    for format in COMPACT_FORMATS {
        assert_eq!(render_surfaces(&convert_rows(format, &row)), render_surfaces(&row));
    }
    let raw = format_response_row("<a2ui>root = Text(\"\"\"a </think>\nb\"\"\")</a2ui>");
    assert_eq!(check_outcomes(raw, &[]), ["valid"]);
    let draft = format!("<a2ui>root = Txt(</think>\n{VALID_RESPONSE}");
    assert_eq!(check_outcomes(format_response_row(&draft), &[]), ["valid"]);
}

#[test]
fn loss_is_rejected_unless_it_is_allowed() {
    let large = "123456789012345678901234567890";
    let cases = [
        (r#"<a2ui>root = Divider("vertical", 1, "extra")</a2ui>"#.into(), "an argument too many"),
        (
            r#"<a2ui><body>words<ui-text id="root" text="a" /></body></a2ui>"#.into(),
            "text between elements",
        ),
        (format!("<a2ui>$/n = {large}\nroot = Text($/n)</a2ui>"), large),
        (format_block(&build_text_surface("body")).replace('é', "\\ud800"), "lone surrogate"),
    ];
    for (response, reason) in cases {
        let row = format_response_row(&response);
        let refused = run_with_stdin(&["convert", "--to", "atom"], &row);
        assert_eq!((refused.status, &refused.stdout), (1, &row), "{response}");
        assert!(refused.stderr.contains(reason), "{}", refused.stderr);
        assert!(refused.stderr.contains("--allow-loss"), "{}", refused.stderr);

        let allowed = run_with_stdin(&["convert", "--to", "atom", "--allow-loss"], &row);
        assert_eq!(allowed.status, 0, "{}", allowed.stderr);
        assert!(allowed.stderr.contains("row: converted with loss"), "{}", allowed.stderr);
        assert_eq!(get_verdict(&allowed.parse_json_lines()[0])["format"], "atom");
    }
    let exact = format!("<a2ui>$/n = 1e30\n$/id = \"{large}\"\nroot = Text($/n)</a2ui>");
    assert!(convert_rows("atom", &format_response_row(&exact)).contains(large));
}

#[test]
fn json_is_rewritten_only_if_it_is_repaired_or_untagged() {
    let messages = build_text_surface("body");
    let clean = format_response_row(&format_block(&messages));
    let output = run_with_stdin(&["convert", "--to", "json"], &clean);
    assert_eq!((output.status, &output.stdout), (0, &clean));
    assert!(output.stderr.contains("0 row(s) in json"), "{}", output.stderr);
    assert!(output.stderr.contains("1 other row(s) were in json already"), "{}", output.stderr);

    let expected = format_response_row(&format!("<a2ui-json>\n{messages}\n</a2ui-json>"));
    for response in [format_block(&messages).replace("]<", ",]<"), messages.to_string()] {
        assert_eq!(convert_rows("json", &format_response_row(&response)), expected);
    }
}

#[test]
fn log_of_messages_stays_a_log_in_json() {
    let surface = build_text_surface("body");
    let action = json!({"version": "v0.9", "action": {"name": "go", "surfaceId": "s"}});
    let messages = [&surface[0], &surface[1], &action, &surface[0], &surface[1]];
    let log: String = messages.map(|message| format!("{message}\n")).concat();
    assert_eq!(check_outcomes(&log, &[]), ["valid"]);
    assert_eq!(check_outcomes(convert_rows("json", &log), &[]), ["valid"]);
    let refused = run_with_stdin(&["convert", "--to", "atom"], &log);
    assert!(refused.stderr.contains("the renderer's messages"), "{}", refused.stderr);
}

#[test]
fn library_reads_tool_calls_as_the_checker_does() {
    let checker = Checker::new(Catalogs::basic());
    let format_call = |variant| {
        let arguments = json!({"a2ui_json": build_text_surface(variant)});
        let call = json!({"name": "send_a2ui_json_to_client", "arguments": arguments});
        format!("<tool_call>{call}</tool_call>")
    };
    assert_eq!(checker.check(&format_call("body")).status, Status::Valid);
    let to_json = Converter::new(checker.clone(), Format::Json);
    assert_eq!(to_json.convert(&format_call("body")), Ok(format_call("body")));
    let error = to_json.convert(&format_call("huge")).unwrap_err();
    assert_eq!(error.message, checker.check(&format_call("huge")).errors[0].message);
    let atom = Converter::new(checker, Format::Atom).convert(&format_call("body"));
    assert!(atom.unwrap_err().message.contains("in a tool call"));
}

#[test]
fn atom_reads_item_paths_and_braces_as_they_are_meant() {
    let response = r#"<a2ui>(data $/dogs [{:name "Rex" :tags ["a"] :age 3}])
        (Column :children (template :item dog :items $/dogs (Column (Text $/item/name)
          (Row :children (template :items $/dog/tags (Text $/item))))))</a2ui>"#;
    let surface = &render_surfaces(&format_response_row(response))["main"];
    assert_eq!(surface["data"], json!({"dogs": [{"name": "Rex", "tags": ["a"], "age": 3}]}));
    let children = &surface["tree"]["children"][0]["children"];
    assert_eq!(children[0]["props"]["text"], "Rex");
    assert_eq!(children[1]["children"][0]["props"]["text"], "a");
}

#[test]
fn every_copy_in_a_log_of_events_is_rewritten() {
    let response = format_response("body");
    let characters: Vec<char> = response.chars().collect();
    let parts: Vec<_> = characters
        .chunks(7)
        .map(|chunk| json!({"kind": "text", "text": String::from_iter(chunk)}))
        .collect();
    let build_status = |(index, part): (usize, &Json)| {
        let message = json!({"kind": "message", "role": "agent", "messageId": index.to_string(), "parts": [part]});
        json!({"kind": "status-update", "taskId": "t", "contextId": "c", "status": {"state": "working", "message": message}})
    };
    let artifacts = json!([{"artifactId": "a", "parts": parts}]);
    let mut a2a: Vec<_> = parts.iter().enumerate().map(build_status).collect();
    a2a.push(json!({"kind": "task", "id": "t", "contextId": "c", "status": {"state": "completed"}, "artifacts": artifacts}));

    let mut ag_ui = Vec::new();
    let mut history = Vec::new();
    for id in ["a", "b"] {
        let text = response.replace("Hé", id);
        history.push(json!({"id": format!("user_{id}"), "role": "user", "content": "Go."}));
        history.push(json!({"id": id, "role": "assistant", "content": text}));
        ag_ui.extend([
            json!({"type": "RUN_STARTED", "threadId": "t", "runId": id}),
            json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": id, "delta": text}),
            json!({"type": "MESSAGES_SNAPSHOT", "messages": history}),
            json!({"type": "RUN_FINISHED", "threadId": "t", "runId": id}),
        ]);
    }
    for events in [a2a, ag_ui] {
        let log: String = events.iter().map(|event| format!("{event}\n")).collect();
        let converted = convert_rows("express", &log);
        assert!(!converted.contains("v0.9"), "{converted}");
        assert_eq!(check_outcomes(&converted, &[]), ["valid"]);
        assert_eq!(render_surfaces(&converted), render_surfaces(&log));
    }
}

#[test]
fn form_that_the_sdk_does_not_read_is_reported_for_its_row() {
    let row = format_response_row(r#"<a2ui>(Text :text "a" :accessibility (:label "b"))</a2ui>"#);
    let output = run_with_stdin(&["convert", "--to", "express"], row);
    assert_eq!(output.status, 0);
    assert!(output.stderr.contains("row: converted, but the official"), "{}", output.stderr);
}
