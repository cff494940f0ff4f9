"""A reward function for TRL's trainers, such as `GRPOTrainer`. It does not import TRL."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._checker import Checker
from ._objects import drop_nulls
from ._options import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Reward", "reward"]


class Reward:
    """A reward function with options. It can be pickled.

    Args:
        name: The name under which TRL logs it.
        assertions_column: The dataset's column of assertions. By default it is `assertions`, if the
            dataset has that column. A row with none there gets the option `assertions`.
    """

    def __init__(
        self,
        *,
        name: str = "a2ui_reward",
        assertions_column: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        if options.get("per_turn") or options.get("assertions_field"):
            raise TypeError("a reward takes neither per_turn nor assertions_field")
        self.__name__ = name
        self._assertions_column = assertions_column
        self._checker = Checker(**options)

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[float]:
        """Returns the score of each completion, from 0 to 1.

        A completion is text, or a list of chat messages. TRL passes `prompts` and each other column
        of the dataset in `kwargs`, so none of them is an option.
        """
        prompts = kwargs.get("prompts") or [None] * len(completions)
        items = [_build_item(*pair) for pair in zip(prompts, completions, strict=True)]
        entries = self._find_assertions(kwargs)
        if entries is None:
            return [verdict.score for verdict in self._checker.check_many(items)]
        verdicts = self._checker.check_many(items, assertions=entries)
        for verdict, entry in zip(verdicts, entries, strict=True):
            if verdict.status == "unreadable":
                # This raises if the assertions are malformed, which is not the model's error.
                self._checker.with_options(assertions=entry)
        return [verdict.score for verdict in verdicts]

    def _find_assertions(self, columns: dict[str, Any]) -> list[Any] | None:
        name = self._assertions_column
        if name is not None and name not in columns:
            raise KeyError(f"assertions_column: the dataset has no column {name!r}")
        entries = columns.get(name or "assertions")
        if entries is None:
            return None
        default_entry = self._checker._options.get("assertions")
        return [drop_nulls(entry) or default_entry for entry in entries]


def _build_item(prompt: Any, completion: Any) -> Any:
    """Returns `completion`, after the model's turns in `prompt`, which only set up the state."""
    if not isinstance(prompt, list) or not isinstance(completion, list):
        return completion
    history = []
    for message in prompt:
        if message["role"] == "assistant":
            history.append({**drop_nulls(message), "source": "input"})
        elif message["role"] == "user":
            # Its content is not read, and may be an image.
            history.append({"role": "user", "content": ""})
    return history + completion


_DEFAULT_REWARD = Reward()


def reward(completions: Sequence[Any], **kwargs: Any) -> list[float]:
    """Returns the score of each completion, with the default options; see `Reward`."""
    return _DEFAULT_REWARD(completions, **kwargs)
