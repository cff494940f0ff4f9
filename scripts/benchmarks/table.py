"""A Markdown table of results, its marks for targets, and its section in a page."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

NOT_MEASURED = "not measured"


class BenchError(Exception):
    """A measurement could not be made."""


def format_outcome(is_met: bool) -> str:
    return "met" if is_met else "missed"


def format_minimum(value: float) -> str:
    """Rounds down, so that a value below its minimum is never printed as equal to it."""
    return f"{math.floor(value * 100) / 100:.2f}"


def format_maximum(value: float) -> str:
    """Rounds up, so that a value above its maximum is never printed as equal to it."""
    return f"{math.ceil(value * 100) / 100:.2f}"


def format_rate(megabytes_per_second: float) -> str:
    if megabytes_per_second >= 100:
        return f"{megabytes_per_second:,.0f}"
    return f"{megabytes_per_second:.3g}"


@dataclass
class Table:
    #: Each row maps column names to cells. A column with no cell in any row is not printed.
    columns: list[str]
    rows: list[dict[str, str]] = field(default_factory=list)
    #: The names of the rows whose required target is missed or not measured.
    failed_row_names: list[str] = field(default_factory=list)

    def add_row(self, *cells: str) -> None:
        self.rows.append(dict(zip(self.columns, cells, strict=True)))

    def format_markdown(self) -> str:
        columns = [name for name in self.columns if any(row.get(name) for row in self.rows)]
        lines = [columns, ["---"] + ["--:"] * (len(columns) - 1)]
        lines += [[row.get(name, "") for name in columns] for row in self.rows]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def replace_section(page_path: Path, name: str, content: str) -> None:
    """Replaces what is between the two markers of the table `name` with `content`."""
    begin_marker = f"<!-- begin {name} -->"
    end_marker = f"<!-- end {name} -->"
    page, match_count = re.subn(
        f"{begin_marker}.*?{end_marker}",
        lambda _: f"{begin_marker}\n\n{content}\n\n{end_marker}",
        page_path.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if match_count != 1:
        raise BenchError(f"{page_path} has {match_count} sections {begin_marker}, expected 1")
    page_path.write_text(page, encoding="utf-8")
