#!/usr/bin/env python3
"""Opens a report and a gallery in headless Chromium, and checks their controls and drawings, and
that model output is escaped and loads nothing.

Usage: check_report.py PROGRAM [SCREENSHOT]

Chromium is taken from the environment variable CHROMIUM, or else from PATH.
"""

import html
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HTML_INJECTION = (
    '</pre></script><img src=x onerror="document.title=1"><script>document.title=1</script>'
)

#: Names a file that does not exist, so that even a faulty page would reach no host.
MODEL_URL = "missing-image.png"

# A driver is appended to a page. It operates the controls, and sets `observed`.
DRIVER_TEMPLATE = """<script>{
const findAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const getTexts = (selector) => findAll(selector).map((element) => element.textContent.trim());
const getVisibleIds = () => getTexts(".record:not([hidden]) summary code");
const setControl = (id, value) => {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event("input", { bubbles: true }));
  return getVisibleIds();
};
const observed = {
  injected: document.scripts.length - 2 + Number(document.title === "1"),
  loading: findAll("img, a, link, video, audio, iframe, [src], [href], [onerror]").length,
  styleUrls: findAll("[style*='url(']").length,
};
DRIVER
document.body.dataset.observed = JSON.stringify(observed);
}</script>"""
SAFE_PAGE = {"injected": 0, "loading": 0, "styleUrls": 0}

REPORT_DRIVER = """
observed.all = getVisibleIds().length;
observed.searched = setControl("search", "TITEL");
setControl("search", "");
observed.withoutUi = setControl("status", "no_ui");
setControl("status", "");
document.querySelector("[data-filter=code][value=truncated]").click();
observed.clicked = getVisibleIds();
setControl("code", "");
observed.marked = getTexts(".record[open] mark.error");
observed.shown = [".outline", ".drawing"].map((pane) =>
  getTexts(`.record[open] ${pane}`)[0].includes("22:10 Vienna"));
observed.charted = ["errors", "warnings"].map((id) => getTexts(`#${id} td`).includes("repaired"));
const groups = findAll("[data-filter=group]");
observed.ranked = groups.slice(0, 2).map((button) => button.textContent);
const dots = findAll(".interval").map((it) => parseFloat(getComputedStyle(it, "::after").left));
observed.dotsDescend = dots[0] > dots[1] && dots[1] > dots[2];
groups[0].click();
observed.inGroup = getVisibleIds().length;
observed.groupErrors = getTexts("#errors .count").reduce((sum, count) => sum + Number(count), 0);
"""
EXPECTED_REPORT = {
    "all": 12,
    "searched": ["misspelt-child"],
    "withoutUi": ["small-talk"],
    "clicked": ["cut-off"],
    "marked": ['"huge"'],
    "shown": [True, True],
    "charted": [False, True],
    "ranked": ["alpha", "beta"],
    "dotsDescend": True,
    "inGroup": 5,
    "groupErrors": 2,
}

GALLERY_DRIVER = """
const records = findAll(".record");
const listDrawnTypes = (record) =>
  findAll(".node", record)
    .filter((node) => node.offsetWidth && node.offsetHeight)
    .map((node) => node.dataset.type);
observed.typeCounts = records.slice(0, 3).map((record) => {
  const firstTab = listDrawnTypes(record);
  findAll("[role=tab]", record)[1].click();
  return [new Set(firstTab).size, new Set([...firstTab, ...listDrawnTypes(record)]).size];
});
observed.boxes = records.map((record) => findAll(".custom", record).length);
observed.prompt = getTexts(".prompts p").at(-1);
observed.text = getTexts(".drawing .text").at(-1);
"""
EXPECTED_GALLERY = {
    "typeCounts": [[15, 18]] * 3,
    "boxes": [0, 0, 0, 1],
    "prompt": HTML_INJECTION,
    "text": HTML_INJECTION,
}


def run_chromium(directory: Path, page: Path, *flags: str) -> str:
    """Opens `page` with a profile in `directory`, and returns Chromium's standard output."""
    offline_flags = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    root_flags = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        os.environ.get("CHROMIUM", "chromium"),
        "--headless",
        *offline_flags,
        *root_flags,
        f"--user-data-dir={directory}/profile",
    ]
    return subprocess.run(
        [*command, *flags, page.as_uri()], check=True, capture_output=True, text=True, timeout=120
    ).stdout


def build_hostile_row() -> str:
    """Returns a row with markup or a URL in each place that a page shows."""
    breakout = f'" onerror="1" style="background:url({MODEL_URL})'
    components: list[dict[str, object]] = [
        {"component": "Image", "url": MODEL_URL, "description": HTML_INJECTION},
        {"component": "Video", "url": breakout, "posterUrl": MODEL_URL},
        {"component": "Icon", "name": {"svgPath": breakout}},
        {"component": "Text", "text": f"![a]({MODEL_URL}) [b]({MODEL_URL})", "variant": breakout},
        {"component": HTML_INJECTION, HTML_INJECTION: HTML_INJECTION},
        {"component": "Text", "text": HTML_INJECTION, HTML_INJECTION: 1},
    ]
    ids = [str(index) for index in range(len(components))]
    body = {
        "surfaceId": HTML_INJECTION,
        "catalogId": "https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json",
        "components": [
            {"id": "root", "component": "Column", "children": ids},
            *({"id": str(index), **component} for index, component in enumerate(components)),
        ],
    }
    messages = json.dumps([{"version": "1.0", "createSurface": body}])
    labels = dict.fromkeys(["id", "model", "prompt"], HTML_INJECTION)
    return json.dumps({**labels, "response": f"{HTML_INJECTION}<a2ui-json>{messages}</a2ui-json>"})


def run_program(command: list[str], rows: str = "", directory: Path = ROOT) -> None:
    subprocess.run(
        command, input=rows, cwd=directory, text=True, stdout=subprocess.DEVNULL, check=False
    )


def check_page(page: Path, driver: str, expected: Mapping[str, object]) -> None:
    """Runs `driver` in `page`, and exits unless it observes `expected` and a safe page."""
    script = DRIVER_TEMPLATE.replace("DRIVER", driver)
    page.write_text(page.read_text(encoding="utf-8") + script, encoding="utf-8")
    match = re.search(r'data-observed="([^"]*)"', run_chromium(page.parent, page, "--dump-dom"))
    observed = json.loads(html.unescape(match[1])) if match else None
    if observed != {**SAFE_PAGE, **expected}:
        sys.exit(f"{page.name}: observed {observed}, expected {expected} and {SAFE_PAGE}")


def write_screenshot(program: str, directory: Path, screenshot: Path) -> None:
    """Takes a screenshot of the report of the walkthrough in docs/evaluating.md."""
    (directory / "examples").symlink_to(ROOT / "examples")
    arguments = (
        "check examples/models --assertions examples/model_assertions.jsonl --group-by model "
        "--sample-field id --metric tokens --report report.html"
    )
    title = "Three models on eight briefs"
    run_program([program, *arguments.split(), "--title", title], directory=directory)
    flags = ["--window-size=1280,1330", "--hide-scrollbars", f"--screenshot={screenshot}"]
    run_chromium(directory, directory / "report.html", *flags)


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as temporary_path:
        directory = Path(temporary_path)
        report, gallery = directory / "report.html", directory / "gallery.html"
        check = ["check", "--group-by=model", f"--report={report}", "examples/transcripts.jsonl"]
        run_program([program, *check, "-"], build_hostile_row())
        check_page(report, REPORT_DRIVER, EXPECTED_REPORT)
        render = ["render", f"--html={gallery}", "examples/components.jsonl"]
        run_program([program, *render, "-"], build_hostile_row())
        check_page(gallery, GALLERY_DRIVER, EXPECTED_GALLERY)
        if len(sys.argv) > 2:
            write_screenshot(program, directory, Path(sys.argv[2]).resolve())
    print("the pages filter, draw every basic component, escape model output and load nothing")


if __name__ == "__main__":
    main()
