//! The examples and exit statuses that follow the flags in each command's `--help`.
//!
//! An example is one line that starts with the program's name and has no quoted argument, so that
//! a test can split and parse it.

pub const PROGRAM: &str = "\
Examples:
  a2ui-batch check run.jsonl
  a2ui-batch help check

Exit status: 0 if everything passed; 1 if a record is invalid or unreadable, or no record has UI; \
2 if the command could not run.";

pub const CHECK: &str = "\
Examples:
  Show each error, and a summary:
    a2ui-batch check run.jsonl
  Write one JSON verdict per record, with your own catalog:
    a2ui-batch check run.jsonl --catalog catalog.json --json > verdicts.jsonl
  Rank the models in a directory of logs, and write an HTML report:
    a2ui-batch check logs/ -q --group-by model --report report.html
  Fail a CI job if under 95% of the records pass:
    a2ui-batch check run.jsonl --require-ui --min-valid 95%

Exit status: 0 if every record passed, or --min-valid is met; 1 if not, or if no record has UI; \
2 if the command could not run.";

pub const CHECK_CATALOG: &str = "\
Examples:
  Validate a catalog, and fail on warnings too:
    a2ui-batch check-catalog catalog.json --strict

Exit status: 0 if every catalog is valid; 1 if one is not; 2 if a file could not be read.";

pub const REPLAY: &str = "\
Examples:
  Print what a renderer receives if responses arrive 100 characters at a time:
    a2ui-batch replay run.jsonl --chunk-size 100
  Write the same stream as A2A parts:
    a2ui-batch replay run.jsonl --emit a2a --json > parts.jsonl";

pub const FIX: &str = "\
Examples:
  Repair a dataset, and log each edit:
    a2ui-batch fix raw.jsonl --changes changes.jsonl > fixed.jsonl";

pub const CONVERT: &str = "\
Examples:
  Rewrite the responses in Express:
    a2ui-batch convert run.jsonl --to express > express.jsonl
  Migrate them to protocol 1.0:
    a2ui-batch convert run.jsonl --to-protocol 1.0 > migrated.jsonl";

pub const RENDER: &str = "\
Examples:
  Print an outline of each surface:
    a2ui-batch render run.jsonl
  Also draw the surfaces on an HTML page:
    a2ui-batch render run.jsonl --html gallery.html > outlines.txt";

pub const DIFF: &str = "\
Examples:
  Compare two runs of `check --json`, or two of `load --json`:
    a2ui-batch diff old.jsonl new.jsonl

Exit status: 1 if a valid record now fails or is missing, if a record without UI now fails, or if \
a load test regressed; 2 if the files could not be compared; otherwise 0.";

pub const DEDUPE: &str = "\
Examples:
  Remove duplicates, and the rows whose UI is also in a test set:
    a2ui-batch dedupe valid.jsonl --against test.jsonl > train.jsonl";

pub const STATS: &str = "\
Examples:
  Show which components of your catalog a dataset uses:
    a2ui-batch stats train.jsonl --catalog catalog.json

Exit status: 1 if a record is unreadable, or no record has UI; 2 if the command could not run; \
otherwise 0, also with invalid records.";

pub const GENERATE: &str = "\
Examples:
  Write 1,000 valid responses for your catalog:
    a2ui-batch generate --count 1000 --catalog catalog.json > rows.jsonl
  Give about 20% of the rows one labelled error:
    a2ui-batch generate --count 1000 --invalid-rate 20% > mixed.jsonl";

pub const SERVE: &str = "\
Examples:
  Play a dataset on 127.0.0.1:10002, at the speed of a live model:
    a2ui-batch serve run.jsonl --first-delay 2s --tokens-per-second 70
  Drop the connection of 5% of the streams:
    a2ui-batch serve run.jsonl --drop 5%";

pub const LOAD: &str = "\
Examples:
  Push 500 messages per second to a backend for 30 seconds:
    a2ui-batch load http://127.0.0.1:8080/messages run.jsonl --rate 500 --duration 30s
  Act as 100 users of an AG-UI backend, and verify each reply:
    a2ui-batch load http://127.0.0.1:8080/ag-ui run.jsonl --client ag-ui -c 100
  Print the requests of one session, and send nothing:
    a2ui-batch load http://127.0.0.1:8080/messages run.jsonl --dry-run

Exit status: 0 if the run met its thresholds; 1 if it did not; 2 if the command could not run.";

pub const COMPLETIONS: &str = "\
Examples:
  Write the script for bash, which your .bashrc can source:
    a2ui-batch completions bash > a2ui-batch.bash";
