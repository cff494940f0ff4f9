"""What responses display: as data, as an outline and as a drawing."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _native
from ._checker import Checker
from ._options import Options
from ._output import HtmlPage, emit_warnings
from ._task_options import select_checker
from ._types import Item
from ._verdict import Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Rendering(HtmlPage):
    """What one item displays after its last turn. It is true if its `verdict` is.

    Attributes:
        verdict: The verdict, with the lints. An invalid item is shown as far as it can be applied.
        surfaces: `{"data", "tree"}` by surface id, as in `render --json`.
        outline: The trees as indented text, which `str` also gives.
    """

    verdict: Verdict
    surfaces: dict[str, dict[str, Any]]
    outline: str

    def to_html(self) -> str:
        """Returns a page with the diagnostics, a drawing and the outline."""
        return _native.format_rendering_html(self.verdict.to_json(), self.surfaces)

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:
        return self.outline.rstrip("\n")

    def __repr__(self) -> str:
        return f"<Rendering {self.verdict.status} {list(self.surfaces)}>"


@dataclass(frozen=True)
class Gallery(HtmlPage):
    """The page of `render --html`. It has no room for the last `omitted_count` items."""

    _html: str = field(repr=False)
    omitted_count: int

    def to_html(self) -> str:
        """Returns the whole page."""
        return self._html


def _build_rendering(verdict: Verdict, surfaces_json: str, outline: str) -> Rendering:
    return Rendering(verdict, json.loads(surfaces_json), outline)


def render(
    response: Item,
    *,
    locale: str = "en-US",
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> Rendering:
    """Returns what `response` displays, with numbers, money and dates formatted for `locale`."""
    checker = select_checker(checker, options)
    return _build_rendering(*_native.render_item(checker._native_checker, response, locale))


def render_many(
    responses: Any,
    column: str | None = None,
    *,
    locale: str = "en-US",
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> list[Rendering]:
    """Returns what each of `responses` displays, in order, computed in parallel."""
    checker = select_checker(checker, options)
    with checker._open_items(responses, column) as (native_checker, items):
        renderings = _native.render_items(native_checker, items, locale)
    return [_build_rendering(*rendering) for rendering in renderings]


def gallery(
    responses: Any,
    column: str | None = None,
    *,
    title: str = "A2UI gallery",
    locale: str = "en-US",
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> Gallery:
    """Returns one page that draws `responses`. Warns if it has room for only the first ones."""
    checker = select_checker(checker, options)
    with checker._open_items(responses, column) as (native_checker, items):
        page = Gallery(*_native.build_gallery(native_checker, items, locale, title))
    if page.omitted_count:
        emit_warnings([f"the page is full; the last {page.omitted_count} item(s) are not drawn"])
    return page
