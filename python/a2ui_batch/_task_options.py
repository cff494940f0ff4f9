"""Selects the checker of a function that does what a command other than `check` does."""

from ._checker import DEFAULT_CHECKER, Checker
from ._options import Options

#: The options that only `check` has as flags.
_VERDICT_OPTIONS = frozenset(
    {
        "assertions",
        "assertions_field",
        "chunk_size",
        "facts",
        "feedback",
        "per_turn",
        "progressive_keys",
        "stream",
    }
)


def select_checker(checker: Checker | None, options: Options) -> Checker:
    """Returns `checker` with `options`. Raises `TypeError` for one that would have no effect."""
    if unused_names := sorted(_VERDICT_OPTIONS & options.keys()):
        raise TypeError(f"{', '.join(unused_names)}: only check() and report() take this option")
    return (checker or DEFAULT_CHECKER).with_options(**options)
