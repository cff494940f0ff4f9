//! Which part of a row is the model's output, and that the rest of the row is written unchanged.

use super::*;

const PARQUET_FIXTURE: &str = "tests/inputs/rows.parquet";

#[test]
fn answer_beside_transcript_is_last_turn() {
    for (field, answer) in [
        ("completion", build_assistant_message(INVALID_RESPONSE)),
        ("output", json!({"content": INVALID_RESPONSE})),
        ("choices", json!([{"message": build_assistant_message(INVALID_RESPONSE)}])),
    ] {
        let row = json!({"messages": [build_assistant_message(VALID_RESPONSE)], field: answer});
        assert_eq!(check_outcomes(row.to_string(), &[]), [INVALID_OUTCOME], "{field}");
    }
    for (field, other) in [
        ("completion", build_assistant_message(VALID_RESPONSE)),
        ("output", json!({"score": 1})),
        ("choices", json!(["yes", "no"])),
    ] {
        let verdict = get_verdict(
            &json!({"messages": [build_assistant_message(VALID_RESPONSE)], field: other}),
        );
        assert_eq!(
            (&verdict["status"], &verdict["turns"]),
            (&json!("valid"), &json!(1)),
            "{field}"
        );
    }
}

#[test]
fn role_or_from_column_does_not_hide_output() {
    let rows = [
        json!({"from": "webcrawl", "content": INVALID_RESPONSE}),
        json!({"role": "user", "content": "a prompt", "output": INVALID_RESPONSE}),
        json!({"role": "system", "content": INVALID_RESPONSE}),
    ];
    let rows = rows.map(|row| format!("{row}\n")).concat();
    assert_eq!(check_outcomes(rows, &[]), [INVALID_OUTCOME, INVALID_OUTCOME, "no_ui"]);
}

#[test]
fn a2a_update_restoring_earlier_value_is_not_duplicate() {
    let build_data_update = |value| json!({"version": "v0.9", "updateDataModel": {"surfaceId": "s", "path": "/a", "value": value}});
    let format_event = |state, messages: &[&Json]| {
        let part = |data| json!({"data": data, "metadata": {"mimeType": "application/json+a2ui"}});
        let message =
            json!({"role": "agent", "parts": messages.iter().map(part).collect::<Vec<_>>()});
        let status = json!({"state": state, "message": message});
        format!("{}\n", json!({"contextId": "c", "taskId": "t", "status": status}))
    };
    let surface = build_text_surface("body");
    let [ready, saving] = ["Ready", "Saving"].map(build_data_update);
    let streamed = format_event("working", &[&surface[0], &surface[1], &ready])
        + &format_event("working", &[&saving]);
    for (last, expected_value, count) in [
        (vec![&ready], "Ready", 5),
        (vec![&saving], "Saving", 4),
        (vec![&surface[0], &surface[1], &ready, &saving], "Saving", 4),
        (vec![&surface[0], &surface[1], &ready, &saving, &ready], "Ready", 5),
    ] {
        let log = streamed.clone() + &format_event("completed", &last);
        assert_eq!(
            run_with_stdin(&["render", "--json"], &log).parse_json_lines()[0]["surfaces"]["s"]["data"]
                ["a"],
            expected_value
        );
        assert_eq!(
            run_with_stdin(&["check", "--json"], &log).parse_json_lines()[0]["messages"],
            count
        );
    }
}

#[test]
fn numbers_keep_their_digits() {
    let fields = r#""id":18446744073709551615,"t":1.0,"n":NaN"#;
    let row = format!("{{{fields},\n\"response\":{}}}", json!(VALID_RESPONSE));
    let line = row.replace('\n', "");
    for file in
        [format!("[{row},{row}]"), format!(r#"{{"data":[{row}]}}"#), format!("{line}\n{line}")]
    {
        let converted = run_with_stdin(&["convert", "--to", "atom"], &file).stdout;
        assert!(
            converted.starts_with(&format!("{{{fields},")) && converted.contains("(Text"),
            "{converted}"
        );
        let kept = run_with_stdin(&["check", "--json", "--keep", "/dev/stderr"], &file);
        assert_eq!(kept.stderr.lines().next(), Some(&*line));
        assert_eq!(kept.parse_json_lines()[0]["id"], "18446744073709551615");
    }
}

#[test]
fn convert_rewrites_every_copy_and_keeps_every_field() {
    let convert_row = |row: Json| {
        run_with_stdin(&["convert", "--to", "atom"], format!("{row}\n"))
            .parse_json_lines()
            .remove(0)
    };
    let row = convert_row(
        json!({"messages": [build_assistant_message(VALID_RESPONSE)], "response": VALID_RESPONSE}),
    );
    assert!(row["response"].as_str().unwrap().contains("(Text"));
    assert_eq!(row["response"], row["messages"][0]["content"]);
    let row = convert_row(
        json!({"response": VALID_RESPONSE, "chunks": [&VALID_RESPONSE[..9], &VALID_RESPONSE[9..]]}),
    );
    assert_eq!(get_verdict(&row)["format"], "atom");
    assert_eq!(
        convert_row(json!({"a2ui": build_text_surface("body"), "messages": ["kept"]}))["messages"],
        json!(["kept"])
    );
}

#[test]
fn convert_keeps_the_columns_of_parquet() {
    let parse_keys = |rows: &str| {
        let first: Json = serde_json::from_str(rows.lines().next().unwrap()).unwrap();
        first.as_object().unwrap().keys().cloned().collect::<Vec<_>>()
    };
    let kept = run_command(&["check", "-q", "--keep", "/dev/stderr", PARQUET_FIXTURE]).stderr;
    assert!(parse_keys(&kept).len() > 2);
    assert_eq!(
        parse_keys(&run_command(&["convert", "--to", "atom", PARQUET_FIXTURE]).stdout),
        parse_keys(&kept)
    );
}

#[test]
fn atom_reports_forms_it_cannot_represent() {
    for (form, code) in [
        (r#"(List (template :items $/l (Text "a") (Text "b")))"#, "bad_value"),
        (
            r#"(Column (template :items $/l (Text "a")) (template :items $/m (Text "b")))"#,
            "bad_value",
        ),
        (r#"(Column :items $/l (Text "a"))"#, "unknown_property"),
    ] {
        assert_eq!(
            check_outcomes(format!("<a2ui>{form}</a2ui>"), &[]),
            [format!("invalid {code}")]
        );
    }
    let verdict = get_verdict(&json!({"response": r#"<a2ui>(Text :text "a" :variant)</a2ui>"#}));
    assert_eq!(verdict["warnings"][0]["code"], "repaired");
}

#[test]
fn output_file_that_is_stdout_is_appended_to() {
    let directory = tempfile::tempdir().unwrap();
    let log = join_path(&directory, "log");
    std::fs::write(&log, "earlier\n").unwrap();
    let file = std::fs::File::options().append(true).open(&log).unwrap();
    let arguments = ["check", "--json", "--summary", "/dev/stdout", EXAMPLE_DATASET];
    build_command(&arguments).stdout(file).status().unwrap();
    let written = std::fs::read_to_string(&log).unwrap();
    assert!(
        written.starts_with("earlier\n{\"id\"") && written.contains("\"records\""),
        "{written}"
    );
}

#[test]
fn load_does_not_overwrite_its_input() {
    let directory = tempfile::tempdir().unwrap();
    let rows = join_path(&directory, "rows.jsonl");
    std::fs::write(&rows, format_row("a", "body")).unwrap();
    let backend = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", backend.local_addr().unwrap());
    let output = run_command(&["load", &url, &rows, "--report", &rows, "--timeout", "1s"]);
    assert_eq!(
        (output.status, std::fs::read_to_string(&rows).unwrap()),
        (2, format_row("a", "body"))
    );
}

#[test]
fn null_assistant_content_is_unreadable() {
    let call = json!([{"function": {"name": "search", "arguments": "{}"}}]);
    let rows = [
        json!({"messages": [{"role": "assistant", "content": null}]}),
        json!({"messages": [{"role": "assistant", "content": null, "tool_calls": call}]}),
        json!({"messages": [{"role": "assistant", "content": null}, build_assistant_message(VALID_RESPONSE)]}),
    ];
    let rows = rows.map(|row| format!("{row}\n")).concat();
    assert_eq!(check_outcomes(rows, &[]), ["unreadable missing_property", "no_ui", "valid"]);
}

#[test]
fn field_missing_from_every_row_is_reported() {
    for flag in ["--id-field", "--session-field", "--group-by"] {
        let get_stderr =
            |field| run_with_stdin(&["check", flag, field], format_row("a", "body")).stderr;
        assert_eq!(get_stderr("case"), format!("a2ui-batch: {flag}: no row has the field case\n"));
        assert_eq!(get_stderr("id"), "");
    }
}

#[test]
fn diff_rejects_runs_with_no_common_record() {
    let directory = tempfile::tempdir().unwrap();
    let [old, new] = ["a", "b"].map(|id| {
        let path = join_path(&directory, id);
        std::fs::write(&path, run_with_stdin(&["check", "--json"], format_row(id, "body")).stdout)
            .unwrap();
        path
    });
    assert_eq!(
        (run_command(&["diff", &old, &new]).status, run_command(&["diff", &old, &old]).status),
        (2, 0)
    );
}

#[test]
fn help_names_catalog_as_cause() {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "shop.json");
    let component = json!({"properties": {"holds": {"type": "string"}}});
    let catalog =
        json!({"catalogId": "shop", "protocolVersion": "v0.9", "components": {"Shelf": component}});
    std::fs::write(&path, catalog.to_string()).unwrap();
    let get_help = |response: String| {
        let verdict = run_with_stdin(&["check", "--json", "--catalog", &path], response)
            .parse_json_lines()
            .remove(0);
        verdict["errors"][0]["help"].as_str().unwrap().to_owned()
    };
    let format_shop_response = |version| {
        let components = json!([{"id": "root", "component": "Shelf", "holds": "a"}, {"id": "a", "component": "Shelf"}]);
        let create =
            json!({"version": version, "createSurface": {"surfaceId": "s", "catalogId": "shop"}});
        let update = json!({"version": version, "updateComponents": {"surfaceId": "s", "components": components}});
        format!("<a2ui-json>[{create}, {update}]</a2ui-json>")
    };
    assert!(get_help(format_shop_response("v0.9")).contains("`ChildList`"));
    assert!(get_help(format_shop_response("1.0")).starts_with("that catalog is for v0.9"));
    let express =
        r#"<a2ui>deleteSurface("a") surface("s", catalogId="shop") root = Shelf()</a2ui>"#;
    assert!(get_help(express.into()).ends_with("--protocol v0.9"));
}

#[test]
fn rows_after_comment_or_in_fence_are_read() {
    let rows =
        format!("{:#}", json!([{"response": VALID_RESPONSE}, {"response": INVALID_RESPONSE}]));
    for file in [format!("// exported\n{rows}"), format!("```json\n{rows}\n```\n")] {
        assert_eq!(check_outcomes(file, &[]), ["valid", INVALID_OUTCOME]);
    }
    assert_eq!(check_outcomes("```json\n[{\"name\": \"a\"}]\n```", &[]), ["no_ui"]);
}

#[test]
fn files_without_final_newline_stay_separate() {
    let directory = tempfile::tempdir().unwrap();
    let too_deep = format!(r#"{{"id":"b","a":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    let files = [
        format_row("a", "body"),
        format_row("b", "huge") + &too_deep,
        format_row("c", "body"),
        format_row("d", "huge"),
    ];
    for (index, rows) in files.iter().enumerate() {
        std::fs::write(join_path(&directory, &format!("{index}.jsonl")), rows.trim_end()).unwrap();
    }
    let directory = directory.path().to_str().unwrap();
    let read_written_rows =
        |flag| run_command(&["check", "-q", flag, "/dev/stderr", directory]).stderr;
    assert_eq!(read_written_rows("--keep"), files[0].clone() + files[2].trim_end());
    assert_eq!(read_written_rows("--reject"), format!("{}\n{}", files[1], files[3].trim_end()));
    assert_eq!(run_command(&["convert", "--to", "atom", directory]).stdout.lines().count(), 5);
}

#[test]
fn parallel_file_read_equals_pipe_read() {
    let mut rng = fastrand::Rng::with_seed(7);
    let format_padded_row =
        |length| json!({"pad": "x".repeat(length), "response": VALID_RESPONSE}).to_string() + "\n";
    let mut data = format_row("first", "h1");
    for number in 0..400 {
        data += &match (number, rng.usize(..5)) {
            // Longer than one row buffer, than two, and than the limit.
            (100, _) => format_padded_row(600_000),
            (200, _) => format_padded_row(1_200_000),
            (300, _) => format_padded_row(2_500_000),
            (_, 0) => "\n \r\n".into(),
            (_, 1) => "{\"broken\n".into(),
            (_, 2) => format_row("bad", "huge").replace('\n', "\r\n"),
            _ => format_padded_row(rng.usize(..60_000)),
        };
    }
    data += format_row("last", "h1").trim_end();
    let directory = tempfile::tempdir().unwrap();
    let [file, kept, rejected] = ["in", "kept", "rejected"].map(|name| join_path(&directory, name));
    std::fs::write(&file, &data).unwrap();
    let run_check = |source: &str, threads: &str, stdin: &str| {
        let flags = ["--max-record-size", "2000000", "--keep", &kept, "--reject", &rejected];
        let output = run_with_stdin(
            &[&["check", "--json", "-j", threads, source], &flags[..]].concat(),
            stdin,
        );
        let rows: Vec<_> =
            output.parse_json_lines().iter().map(|verdict| verdict["row"].clone()).collect();
        (rows, output.collect_outcomes(), read_file(&kept), read_file(&rejected))
    };
    let expected = run_check("-", "1", &data);
    assert_eq!(expected.0.last(), Some(&json!(data.lines().count())));
    assert_eq!(expected.1.iter().filter(|outcome| *outcome == "unreadable limit").count(), 1);
    for threads in ["1", "2", "7"] {
        assert!(run_check(&file, threads, "") == expected, "{threads} threads");
    }
}

#[test]
fn convert_removes_fence_of_old_format() {
    let convert_row = |before: &str, after: &str| {
        let row = json!({"response": format!("{before}{}{after}", build_text_surface("h1"))});
        let row = run_with_stdin(&["convert", "--to", "express"], format!("{row}\n"))
            .parse_json_lines()
            .remove(0);
        let response = row["response"].as_str().unwrap().to_owned();
        let (before, block) = response.split_once("<a2ui>").unwrap();
        [before, block.split_once("</a2ui>").unwrap().1].map(str::to_owned)
    };
    assert_eq!(convert_row("Here:\n```json\n", "\n```\nDone."), ["Here:\n", "\nDone."]);
    for (before, after) in
        [("```sh\nls\n```\n", "\n```\nls\n```"), ("```json\n", "\n```sh\nls\n```")]
    {
        assert_eq!(convert_row(before, after), [before, after]);
    }
}

#[test]
fn a2a_duplicate_may_reorder_keys_and_use_floats() {
    let format_event = |state: &str, members: Vec<String>| {
        let value = members.join(",");
        let data = format!(
            r#"{{"version":"1.0","createSurface":{{"surfaceId":"s","dataModel":{{{value}}}}}}}"#
        );
        let part = format!(r#"{{"data":{data},"mediaType":"application/a2ui+json"}}"#);
        let status =
            format!(r#"{{"state":"{state}","message":{{"role":"agent","parts":[{part}]}}}}"#);
        format!("{{\"contextId\":\"c\",\"taskId\":\"t\",\"status\":{status}}}\n")
    };
    for count in [3, 40] {
        let first = format_event("working", (0..count).map(|n| format!(r#""k{n}":{n}"#)).collect());
        let format_repeat = |fraction: &str| {
            format_event(
                "completed",
                (0..count).rev().map(|n| format!(r#""k{n}":{n}.{fraction}"#)).collect(),
            )
        };
        assert_eq!(check_outcomes(first.clone() + &format_repeat("0"), &[]), ["valid"]);
        assert_eq!(check_outcomes(first + &format_repeat("5"), &[]), ["invalid duplicate_surface"]);
    }
}

#[test]
fn conversations_spanning_buffers_are_grouped_in_order() {
    let text = format_response("h1");
    let count = 150;
    let characters: Vec<_> = text.chars().collect();
    let mut data = String::new();
    for chunk in characters.chunks(8) {
        for id in 0..count {
            let delta = json!([{"delta": {"content": String::from_iter(chunk)}}]);
            let event = json!({"id": id.to_string(), "object": "chat.completion.chunk", "choices": delta, "pad": "x".repeat(500)});
            data += &format!("{event}\n");
        }
    }
    assert!(data.len() > 3 << 20);
    let directory = tempfile::tempdir().unwrap();
    let file = join_path(&directory, "in");
    std::fs::write(&file, &data).unwrap();
    let expected: Vec<_> = (0..count).map(|id| json!([id.to_string(), id + 1, "valid"])).collect();
    for (source, threads) in [(&*file, "1"), (&*file, "5"), ("-", "5")] {
        let verdicts =
            run_with_stdin(&["check", "--json", "-j", threads, source], &data).parse_json_lines();
        let actual = verdicts.iter().map(|it| json!([it["id"], it["row"], it["status"]]));
        assert_eq!(actual.collect::<Vec<_>>(), expected, "{source} on {threads} threads");
    }
}

#[test]
fn oversized_item_is_written_back_whole() {
    let build_item = |length: usize| json!({"id": length, "response": VALID_RESPONSE, "pad": "\"\\".repeat(length)});
    let items = [1, 2000, 2, 400_000, 3, 300_000].map(build_item);
    let directory = tempfile::tempdir().unwrap();
    let [file, rejected] = ["in.json", "rejected"].map(|name| join_path(&directory, name));
    std::fs::write(&file, serde_json::to_string_pretty(&items).unwrap()).unwrap();
    let parse_rows = |text: &[u8]| -> Vec<Json> {
        let lines = std::str::from_utf8(text).unwrap().lines();
        lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let large: Vec<_> = items.iter().skip(1).step_by(2).cloned().collect();
    for flags in [&[][..], &["--session-field", "id"]] {
        let flags = [&[&*file, "--max-record-size", "1000"], flags].concat();
        let checked =
            run_command(&[&["check", "--json", "--reject", &rejected], &flags[..]].concat());
        assert_eq!(checked.collect_outcomes(), ["valid", "unreadable limit"].repeat(3));
        assert!(parse_rows(&read_file(&rejected)) == large);
        let converted = run_command(&[&["convert", "--to", "express"], &flags[..]].concat());
        assert!(parse_rows(converted.stdout.as_bytes()) == items);
    }
}
