//! What the report and the gallery contain. `scripts/check_report.py` tests them in a browser.

use super::*;

/// Runs the program with `arguments`, whose last is a flag for a page, and returns that page.
fn write_page(arguments: &[&str], input: impl AsRef<[u8]>) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "page.html");
    run_with_stdin(&[arguments, &[&path]].concat(), input);
    String::from_utf8(read_file(&path)).unwrap()
}

#[test]
fn report_counts_all_records_lists_few_and_escapes_them() {
    let data = format_row("</script><img src=x>", "</pre><img src=y>").repeat(3000);
    let page = write_page(&["check", "-q", "--title=<img>", "--report"], data);
    assert!(page.contains("3000 invalid") && !page.contains("<img"));
    assert_eq!(page.matches("<details").count(), 25);
    assert!(page.contains("<h1>&lt;img&gt;</h1>") && page.contains(" UTC</time>"));
    assert!(page.contains(">a2ui-batch check -q &#x27;--title=&lt;img&gt;&#x27; --report "));
}

#[test]
fn examples_are_spread_across_groups_at_any_thread_count() {
    // The padding makes several batches, so that later groups replace examples of the first.
    let format_group = |(model, count): (&str, usize)| {
        let row =
            json!({"model": model, "padding": "x".repeat(9000), "response": INVALID_RESPONSE});
        format!("{row}\n").repeat(count)
    };
    let data = [("a", 150), ("b", 150), ("c", 3)].map(format_group).concat();
    let [serial, parallel] = ["-j1", "-j3"].map(|threads| {
        let page = write_page(&["check", "-q", threads, "--group-by=model", "--report"], &data);
        page.split_once("</header>").unwrap().1.to_owned()
    });
    assert!(serial == parallel);
    let counts = [0, 1, 2].map(|index| serial.matches(&format!("data-group=\"{index}\"")).count());
    assert_eq!(counts, [11, 11, 3]);
}

#[test]
fn excerpt_is_around_the_first_error_and_not_an_earlier_warning() {
    let [create, update] = [0, 1].map(|index| build_text_surface("huge")[index].to_string());
    let repaired_block = format!("<a2ui-json>[{create},]</a2ui-json>");
    let response = format!("{repaired_block}{}<a2ui-json>{update}</a2ui-json>", "x".repeat(20_000));
    let page = write_page(&["check", "-q", "--report"], json!({"response": response}).to_string());
    assert!(page.contains(r#"<mark class="error">&quot;huge&quot;</mark>"#));
    assert!(page.contains(r#"id="errors""#) && page.contains(r#"id="warnings""#));
}

#[test]
fn example_of_a_turn_shows_that_turn() {
    let turns = ["First", "Second"].map(|text| format!("<a2ui>root = Text(\"{text}\")</a2ui>"));
    let messages = turns.iter().flat_map(|turn| {
        [json!({"role": "user", "content": "Again"}), build_assistant_message(turn)]
    });
    let row = json!({"id": "r", "messages": Vec::from_iter(messages)});
    let page = write_page(&["check", "-q", "--per-turn", "--report"], format!("{row}\n"));
    let example = page.split("<details").nth(1).unwrap();
    assert!(example.contains("r (turn 0)") && example.contains("<p>Again</p>"), "{example}");
    assert!(example.contains("<div>First</div>") && !example.contains("Second"), "{example}");
}

#[test]
fn gallery_is_bounded_and_counts_the_other_records() {
    let data = format!("{}\n", json!({"response": "Hello"})).repeat(1200);
    let page = write_page(&["render", "--html"], data);
    assert_eq!(page.matches("<details").count(), 1000);
    assert!(page.contains("200 more are counted"));
}

#[test]
fn gallery_does_not_overwrite_an_input() {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "rows.jsonl");
    std::fs::write(&path, format_row("a", "body")).unwrap();
    assert_eq!(run_command(&["render", &path, "--html", &path]).status, 2);
    assert_eq!(read_file(&path), format_row("a", "body").as_bytes());
}
