//! The files that `check` writes.

use super::*;

fn list_file_names(directory: &tempfile::TempDir) -> Vec<String> {
    let mut names: Vec<_> = std::fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn keep_and_reject_preserve_row_bytes() {
    let directory = tempfile::tempdir().unwrap();
    let [keep, reject] = ["keep", "reject"].map(|name| join_path(&directory, name));
    let valid_row = format_row("a", "body").replace("\":", "\" :  ").replace('\n', "\r\n");
    let failing_rows = [
        format_row("b", "huge").as_bytes(),
        b"{\xff\n",
        json!({"response": "x".repeat(3_000_000)}).to_string().as_bytes(),
        b"\n",
    ]
    .concat();
    let last = format_row("c", "body");
    run_with_stdin(
        &["check", "--keep", &keep, "--reject", &reject, "--max-record-size=1M"],
        [valid_row.as_bytes(), &failing_rows, last.trim_end().as_bytes()].concat(),
    );
    assert_eq!(String::from_utf8(read_file(&keep)).unwrap(), valid_row + last.trim_end());
    assert!(read_file(&reject) == failing_rows);
}

#[test]
fn input_is_never_overwritten_and_failed_run_writes_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let [input, link, output_path] =
        ["in.jsonl", "link", "out"].map(|name| join_path(&directory, name));
    std::fs::write(&input, format_row("a", "huge")).unwrap();
    std::fs::hard_link(&input, &link).unwrap();
    for flags in [
        &["--keep", &input][..],
        &["--report", &link],
        &["--keep", &output_path, "--reject", &output_path],
        &["--keep", &output_path, "nowhere.jsonl"],
        &["--keep", &output_path, "--junit", "no/such/directory"],
    ] {
        assert_eq!(run_command(&[&["check", &input], flags].concat()).status, 2, "{flags:?}");
        assert_eq!(list_file_names(&directory), ["in.jsonl", "link"], "{flags:?}");
        assert_eq!(read_file(&input), format_row("a", "huge").as_bytes());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn full_disk_and_interrupt_leave_no_file() {
    let directory = tempfile::tempdir().unwrap();
    let keep = join_path(&directory, "keep");
    let full = run_command(&["check", EXAMPLE_DATASET, "--keep", &keep, "--reject", "/dev/full"]);
    assert!(full.status == 2 && full.stderr.contains("No space left"), "{}", full.stderr);

    let mut child = build_command(&["check", "--json", "--keep", &keep]).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(format_row("a", "body").as_bytes()).unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(list_file_names(&directory), [""; 0]);
}

#[test]
fn summary_counts_by_code_subject_and_group() {
    let directory = tempfile::tempdir().unwrap();
    let [path, junit] = ["summary.json", "junit.xml"].map(|name| join_path(&directory, name));
    let stdout = run_command(&[
        "check",
        "-q",
        EXAMPLE_DATASET,
        "--group-by",
        "model",
        "--summary",
        &path,
        "--junit",
        &junit,
    ])
    .stdout;
    assert!(stdout.contains("60.0%  23.1% to 88.2%  3 of 5"), "{stdout}");
    let summary: Json = serde_json::from_slice(&read_file(&path)).unwrap();
    for (key, count) in [
        ("records", 11),
        ("valid", 6),
        ("invalid", 4),
        ("no_ui", 1),
        ("unreadable", 0),
        ("repaired", 1),
        ("truncated", 1),
    ] {
        assert_eq!(summary[key], count, "{key}");
    }
    assert_eq!(
        (&summary["version"], &summary["codes"]["bad_value"]),
        (&json!(env!("CARGO_PKG_VERSION")), &json!(1))
    );
    assert_eq!(summary["catalogs"].as_array().unwrap().len(), 3);
    assert!(
        summary["faults"]
            .as_array()
            .unwrap()
            .contains(&json!({"code": "bad_value", "subject": "Text.variant", "records": 1}))
    );
    let expected_group = json!({"group": "beta", "records": 6, "valid": 3, "invalid": 3, "no_ui": 0, "unreadable": 0, "pass_rate": 0.5});
    for (key, value) in expected_group.as_object().unwrap() {
        assert_eq!(&summary["groups"][1][key], value, "{key}");
    }
    let xml = String::from_utf8(read_file(&junit)).unwrap();
    assert!(
        xml.contains(r#"tests="11" failures="4" errors="0" skipped="1""#)
            && xml.contains("Text.variant is &quot;huge&quot;"),
        "{xml}"
    );
    assert_eq!(xml.matches("<testcase ").count(), 11);
}

#[test]
fn completions_include_flags() {
    assert!(run_command(&["completions", "bash"]).stdout.contains("--catalog-alias"));
}
