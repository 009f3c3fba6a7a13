"""The headings and rows of a kind's table, as a template can print them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils.safestring import SafeString, mark_safe

from dashboard.pages.tags import cut_long, time_element
from resources.queries.columns import TableColumn
from resources.queries.rows import Row
from resources.reading.ages import age
from resources.reading.columns import Cell, printed
from resources.reading.manifest import as_time


@dataclass(frozen=True)
class Heading:
    id: str
    name: str
    type: str = "string"
    description: str = ""


def shown_columns(
    columns: Sequence[TableColumn], hidden: Collection[str]
) -> dict[int, TableColumn]:
    """By their place in a row's cells."""
    return {n: one for n, one in enumerate(columns) if not one.is_age and one.id not in hidden}


def headings(shown: dict[int, TableColumn], namespaced: bool, clustered: bool) -> list[Heading]:
    return [
        Heading("verdict", "Verdict"),
        Heading("name", "Name"),
        *([Heading("namespace", "Namespace")] if namespaced else []),
        *([Heading("cluster", "Cluster")] if clustered else []),
        *(Heading(c.id, c.name, c.type, c.description or c.json_path) for c in shown.values()),
        Heading("age", "Age", "date"),
    ]


def cells_html(row: Row, shown: dict[int, TableColumn], now: datetime) -> SafeString:
    """A page has hundreds of cells, which a template would take too long over."""
    return mark_safe(
        "".join(
            f'<td class="{column.type if column.type in ("integer", "number") else "cell"}">'
            f"{cell_html(column.type, row.cells[place], now)}</td>"
            for place, column in shown.items()
        )
    )


def cell_text(type_: str, stored: Cell, now: datetime) -> str:
    value = printed(type_, stored, now)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def cell_html(type_: str, stored: Cell, now: datetime) -> SafeString:
    text = cell_text(type_, stored, now)
    if type_ == "date" and (time := as_time(stored)):
        # The server prints <invalid> for an expiry date, where a person wants "in 30d".
        ahead = (time - now).total_seconds()
        return time_element(time, f"in {age(ahead)}" if ahead > 1 else text)
    return cut_long(text)
