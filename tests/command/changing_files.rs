//! Inputs that the run itself writes to, or that change while it reads them.

use super::*;
use std::fs::{File, OpenOptions};
use std::io::Read;

#[test]
fn standard_output_in_an_input_directory_is_not_read() {
    for arguments in [&["check", "--json"][..], &["convert", "--to", "express"]] {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(join_path(&directory, "a.jsonl"), format_row("a", "body")).unwrap();
        let output_path = join_path(&directory, "out.jsonl");
        let mut command = build_command(arguments);
        command.arg(directory.path()).stdout(File::create(&output_path).unwrap());
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(0));
        assert!(String::from_utf8_lossy(&output.stderr).contains("out.jsonl: not read"));
        assert_eq!(std::fs::read_to_string(&output_path).unwrap().lines().count(), 1);
    }
}

#[test]
fn named_input_that_is_standard_output_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "a.jsonl");
    std::fs::write(&path, format_row("a", "body")).unwrap();
    for input in [&path, "-"] {
        let mut command = build_command(&["convert", "--to", "express", input]);
        command.stdin(File::open(&path).unwrap());
        command.stdout(OpenOptions::new().append(true).open(&path).unwrap());
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("both an input and standard"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), format_row("a", "body"));
    }
}

/// The run reads a pipe first, and so waits while the file after it is truncated to whole rows.
#[test]
fn input_that_shrinks_fails_the_run_and_commits_no_file() {
    let row = format_row("a", "body");
    for remaining_row_count in [0, 1] {
        let directory = tempfile::tempdir().unwrap();
        let [input_path, keep_path] = ["in.jsonl", "keep"].map(|name| join_path(&directory, name));
        std::fs::write(&input_path, row.repeat(3)).unwrap();
        let arguments = ["check", "--json", "-", &input_path, "--keep", &keep_path];
        let mut child = build_command(&arguments).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // This is more than a pipe holds, so the run has started when the write returns.
        stdin.write_all(format!("{row}{}", "\n".repeat(1 << 18)).as_bytes()).unwrap();
        std::fs::write(&input_path, row.repeat(remaining_row_count)).unwrap();
        drop(stdin);
        let mut stderr = String::new();
        child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
        assert!(stderr.contains("in.jsonl: the file shrank"), "{stderr}");
        assert!(!Path::new(&keep_path).exists());
    }
}

#[cfg(unix)]
#[test]
fn dangling_link_fails_the_run_only_if_it_would_be_read() {
    for (name, expected_status) in [("latest", 0), (".#a.jsonl", 0), ("b.jsonl", 2)] {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(join_path(&directory, "a.jsonl"), format_row("a", "body")).unwrap();
        std::os::unix::fs::symlink("missing", join_path(&directory, name)).unwrap();
        let output = run_command(&["check", directory.path().to_str().unwrap()]);
        assert_eq!(output.status, expected_status, "{name}: {}", output.stderr);
    }
}
