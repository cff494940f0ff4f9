#!/usr/bin/env python3
"""Compares verdicts with `a2ui-agent-sdk`, `@a2ui/web_core` and the official schemas.

Prints a count for each kind of mismatch, and exits with 1 if a mismatch is of no known kind.
See docs/agreement.md.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import known_acceptances
import known_rejections
from cases import Case, generate_case
from mismatch import SCHEMA, SDK, WEB_CORE, Mismatch, MismatchKind
from reference_validators import validate_with_program, validate_with_sdk, validate_with_web_core
from schema import SchemaValidator
from spec import VERSIONS, Spec

REFERENCES = (SDK, WEB_CORE, SCHEMA)
UNKNOWN_KIND = "UNKNOWN"
BATCH_SIZE = 5000
MAX_SHOWN_COUNT = 20


def find_kind_name(kinds: list[MismatchKind], mismatch: Mismatch) -> str:
    return next((kind.name for kind in kinds if kind.applies_to(mismatch)), UNKNOWN_KIND)


def classify_mismatch(mismatch: Mismatch) -> str:
    """Returns the name of the kind. Every error must match a rule, and the first sets the name."""
    if mismatch.reason:
        return find_kind_name(known_acceptances.KINDS, mismatch)
    names = [
        find_kind_name(known_rejections.KINDS, replace(mismatch, error=error))
        for error in mismatch.verdict["errors"]
    ]
    return names[0] if names and UNKNOWN_KIND not in names else UNKNOWN_KIND


def find_mismatches(
    program: Path, cases: list[Case], schemas: dict[str, SchemaValidator], case_counts: Counter[str]
) -> Iterator[Mismatch]:
    """Yields the mismatches in `cases`, and adds each reference's comparisons to `case_counts`."""
    results = {SDK: validate_with_sdk(cases), WEB_CORE: validate_with_web_core(cases)}
    for case, verdict in zip(cases, validate_with_program(program, cases), strict=True):
        is_valid = verdict["status"] == "valid"
        invalid_pointers = schemas[case.version].find_invalid_pointers(case.messages)
        reasons = {
            reference: by_index[case.index]
            for reference, by_index in results.items()
            if case.index in by_index
        }
        # A schema checks no state and no trees, so only its rejection is evidence.
        if is_valid:
            reasons[SCHEMA] = " ".join(invalid_pointers) or None
        case_counts.update(reasons.keys())
        for reference, reason in reasons.items():
            if (reason is None) != is_valid:
                yield Mismatch(case, reference, reasons, verdict, {}, invalid_pointers)


def format_row(mismatch: Mismatch) -> str:
    """Returns `mismatch` as a row that `a2ui-batch check` reads."""
    case = mismatch.case
    row = {
        "id": f"{case.index}-{case.mutation_name}",
        "reference": mismatch.reference,
        "reason": mismatch.reason,
        "errors": mismatch.verdict["errors"],
        "response": case.response,
    }
    return json.dumps(row)


def print_table(mismatches_by_kind: dict[str, list[Mismatch]], case_counts: Counter[str]) -> None:
    def print_row(name: str, decision: str, counts: Counter[str]) -> None:
        print(f"| {name} | {decision} |", *(f"{counts[name]:,} |" for name in REFERENCES))

    decisions = {kind.name: "reject" for kind in known_rejections.KINDS}
    decisions |= {kind.name: "accept" for kind in known_acceptances.KINDS}
    decisions[UNKNOWN_KIND] = ""
    print("| kind | we |", *(f"{name} |" for name in REFERENCES))
    print("|---" * (2 + len(REFERENCES)) + "|")
    total_counts: Counter[str] = Counter()
    for name, decision in decisions.items():
        counts = Counter(mismatch.reference for mismatch in mismatches_by_kind.get(name, []))
        total_counts += counts
        if counts:
            print_row(name, decision, counts)
    print_row("all mismatches", "", total_counts)
    print_row("cases compared", "", case_counts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--data", type=Path, required=True, help="has spec/ and upstream/")
    parser.add_argument("--count", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", default=UNKNOWN_KIND, help="print cases of this kind as JSONL")
    options = parser.parse_args()

    specs = {version: Spec(options.data, version) for version in VERSIONS}
    schemas = {version: SchemaValidator(spec) for version, spec in specs.items()}
    mismatches_by_kind: dict[str, list[Mismatch]] = defaultdict(list)
    case_counts: Counter[str] = Counter()
    for start in range(0, options.count, BATCH_SIZE):
        indexes = range(start, min(start + BATCH_SIZE, options.count))
        cases = [generate_case(specs, options.seed, index) for index in indexes]
        for mismatch in find_mismatches(options.program, cases, schemas, case_counts):
            mismatches_by_kind[classify_mismatch(mismatch)].append(mismatch)

    print_table(mismatches_by_kind, case_counts)
    for mismatch in mismatches_by_kind.get(options.show, [])[:MAX_SHOWN_COUNT]:
        print(format_row(mismatch), file=sys.stderr)
    return 1 if UNKNOWN_KIND in mismatches_by_kind else 0


if __name__ == "__main__":
    sys.exit(main())
