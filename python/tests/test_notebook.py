"""The HTML for a notebook: model output stays text, and no style or script is outside a frame."""

from html.parser import HTMLParser

import pytest

import a2ui_batch as a2ui
from samples import build_block, build_create, build_text, build_update

MARKUP = '"></iframe><img src=x>'
ROW = {
    "id": MARKUP,
    "model": MARKUP,
    "prompt": MARKUP,
    "response": build_block(build_create(), build_update(build_text(MARKUP, variant=MARKUP))),
}


class ParsedHtml(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements = []
        self.text = ""
        self.feed(html)
        self.tags = {tag for tag, _ in self.elements}

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "build_result",
    [lambda: a2ui.check(ROW), lambda: a2ui.summarize([a2ui.check(ROW)], [ROW], group_by="model")],
    ids=["verdict", "summary"],
)
def test_fragment_has_only_plain_elements(build_result):
    fragment = ParsedHtml(build_result()._repr_html_())
    assert fragment.tags <= {"div", "b", "span", "br", "table", "thead", "tbody", "tr", "th", "td"}
    assert MARKUP in fragment.text
    assert "bad_value" in fragment.text


@pytest.mark.parametrize(
    "build_page",
    [lambda: a2ui.render(ROW), lambda: a2ui.gallery([ROW]), lambda: a2ui.report([ROW])],
    ids=["rendering", "gallery", "report"],
)
def test_page_is_in_one_sandboxed_frame(build_page):
    page = build_page()
    ((tag, attributes),) = ParsedHtml(page._repr_html_()).elements
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert attributes["srcdoc"].startswith(page.to_html())
    content = ParsedHtml(attributes["srcdoc"])
    assert MARKUP in content.text
    assert not content.tags & {"img", "iframe"}
