#!/usr/bin/env bash
# Tests a release of the program on what differs between platforms: threads, positioned reads,
# pipes, decompression, vector code and atomic output files.
#
# Usage: smoke_test.sh COMMAND...   A path in COMMAND must be absolute.
set -euxo pipefail

work_directory=$(mktemp -d)
trap 'cd / && rm -rf "$work_directory"' EXIT
cd "$work_directory"

"$@" --version
# The file is several read buffers long.
"$@" generate --count 2000 >valid.jsonl
"$@" check --quiet --threads 2 --keep kept.jsonl --report report.html valid.jsonl
cmp valid.jsonl kept.jsonl
test -s report.html
gzip <valid.jsonl | "$@" check --quiet --stream
"$@" generate --count 100 --format express | "$@" render --json >rendered.jsonl
test "$(wc -l <rendered.jsonl)" -eq 100

"$@" generate --count 100 --invalid-rate 1 >invalid.jsonl
status=0
"$@" check --json invalid.jsonl >verdicts.jsonl || status=$?
test "$status" -eq 1
test "$(grep -c '"status":"invalid"' verdicts.jsonl)" -eq 100
