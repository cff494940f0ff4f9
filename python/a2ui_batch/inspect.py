"""A scorer for Inspect. Installing the package registers it as `a2ui_batch/a2ui`."""

import json
from collections import Counter
from typing import Any

from inspect_ai.log import transcript
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    metric,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState
from typing_extensions import Unpack

from ._checker import Checker
from ._options import Options
from ._verdict import Verdict

__all__ = ["a2ui", "failure_classes"]


@metric(scores="unreduced")
def failure_classes() -> Metric:
    """The fraction of samples in each class: `valid`, `no_ui`, or the code of the first error."""

    def compute_fractions(scores: list[SampleScore]) -> dict[str, float]:
        classes = Counter(str(sample.score.answer) for sample in scores)
        return {name: count / len(scores) for name, count in classes.most_common()}

    return compute_fractions


@scorer(metrics=[accuracy(), stderr(), failure_classes()])
def a2ui(*, assertions_key: str | None = "assertions", **options: Unpack[Options]) -> Scorer:
    """Scores a sample as correct if what the model wrote is valid A2UI, as text or in tool calls.

    The score's answer is the failure class, its explanation lists each diagnostic with its fix, and
    its metadata is the verdict. Give the options in forms that a log can hold, such as paths.
    `require_ui` is true by default.

    Args:
        assertions_key: The key of a sample's assertions in its metadata. They replace the option
            `assertions`.
    """
    if options.get("per_turn"):
        raise TypeError("a sample has one score, so the scorer does not take per_turn")
    requires_ui = options.setdefault("require_ui", True)
    checker = Checker(**options)

    async def score_sample(state: TaskState, target: Target) -> Score:
        assertions = state.metadata.get(assertions_key) if assertions_key else None
        sample_checker = checker.with_options(assertions=assertions) if assertions else checker
        verdict = sample_checker.check(_build_row(state, "assertions_field" in options))
        passed = verdict.counts_as_valid or (verdict.status == "no_ui" and not requires_ui)
        fields = json.loads(verdict.to_json())
        return Score(
            value=CORRECT if passed else INCORRECT,
            answer=verdict.code or verdict.status,
            explanation=_format_explanation(verdict),
            metadata={key: fields[key] for key in fields if key not in ("id", "source", "row")},
        )

    return score_sample


def _build_row(state: TaskState, includes_metadata: bool) -> dict[str, Any]:
    """Returns the sample as its log has it, so that it gets the verdict of `check_files`."""
    limits = [event.type for event in transcript().events if event.event == "sample_limit"]
    return {
        "id": state.sample_id,
        # A later epoch would change the id, by which a file of assertions is searched.
        "epoch": 1,
        "messages": list(state.messages),
        "output": state.output,
        "limit": {"type": limits[-1]} if limits else None,
        "metadata": state.metadata if includes_metadata else None,
    }


def _format_explanation(verdict: Verdict) -> str:
    lines = []
    if verdict.status == "no_ui":
        lines.append("The model wrote no A2UI that draws or changes anything.")
    elif verdict.valid:
        counts = f"{verdict.messages} message(s), {verdict.components} component(s)"
        lines.append(f"Valid A2UI: {counts}.")
    for severity, diagnostics in (("error", verdict.errors), ("warning", verdict.warnings)):
        for diagnostic in diagnostics:
            turn = f" in turn {diagnostic.turn}" if verdict.turns > 1 else ""
            lines.append(f"{severity}{turn}: {diagnostic}")
    return "\n".join(lines)
