"""Whole lists as CSV or YAML, streamed."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from dashboard.paths import iso
from resources.queries.columns import TableColumn
from resources.queries.errors import BadQuery
from resources.queries.kinds import KindState, unchecked
from resources.queries.rows import Row
from resources.queries.search import Search
from resources.queries.tables import Table
from resources.reading.columns import Cell
from resources.reading.manifest import Manifest
from resources.reading.yaml_text import to_yaml

_TYPES = {"csv": "text/csv; charset=utf-8", "yaml": "application/yaml; charset=utf-8"}
# Excel cuts a longer cell, and then misreads the rest of its row.
_MAX_CELL = 32_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def export_table(table: Table, format_: str) -> StreamingHttpResponse:
    return _export(table, table.name, table.columns, format_)


def export_search(search: Search, format_: str) -> StreamingHttpResponse:
    return _export(search, "objects", (), format_)


def csv_chunks(
    columns: Sequence[TableColumn], rows: Iterable[Row], caveats: Sequence[str]
) -> Iterator[str]:
    """Dates are times and not ages, which would go out of date in a file."""
    shown = [place for place, column in enumerate(columns) if not column.is_age]
    headings = ["Cluster", "Kind", "Namespace", "Name", "Verdict"]
    headings += [columns[place].name for place in shown]
    headings += ["Verdict reason", "Verdict message", "Created at", "Deleted at", "Sync state"]
    # A file has no other place for them.
    warned = [" ".join(caveats)] if caveats else []
    headings += ["Warnings"] * len(warned)
    records = (
        [
            *(row.kind.cluster, row.kind.name, row.namespace, row.name),
            f"{row.verdict} ({row.doubt})" if row.doubt else row.verdict,
            *(row.cells[place] for place in shown),
            *(row.reason, row.message),
            *(iso(time) if time else None for time in (row.created_at, row.deleted_at)),
            row.kind.state,
            *warned,
        ]
        for row in rows
    )
    return _csv(chain([headings], records))


def export_records(name: str, records: Iterator[Sequence[Cell]]) -> StreamingHttpResponse:
    """The first record holds the headings."""
    saved = {"Content-Disposition": content_disposition_header(True, f"{name}.csv") or ""}
    return StreamingHttpResponse(_csv(records), content_type=_TYPES["csv"], headers=saved)


def _csv(lines: Iterator[Sequence[Cell]]) -> Iterator[str]:
    yield "\ufeff"  # without it Excel reads the file in a legacy code page
    while batch := list(islice(lines, 200)):
        text = io.StringIO()
        # Quotes also keep a cell whole where Excel splits at semicolons.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in batch)
        yield text.getvalue()


def _export(
    source: Table | Search, name: str, columns: Sequence[TableColumn], format_: str
) -> StreamingHttpResponse:
    if format_ not in _TYPES:
        raise BadQuery(f"The format must be csv or yaml, not {format_!r}.")
    rows = source.all_rows(manifests=format_ == "yaml")
    # The first row is read now: once the stream has begun, a refusal can no longer be sent.
    first, caveats = list(islice(rows, 1)), source.caveats()
    if not first and not source.has_been_read:
        raise BadQuery("This has not been read, and an empty export would say otherwise.")
    if not first and caveats:
        raise BadQuery(
            " ".join(["No object matches, but an empty export would mislead.", *caveats])
        )
    rows = chain(first, rows)
    if format_ == "csv":
        chunks = csv_chunks(columns, (row for row, _ in rows), caveats)
    else:
        chunks = chain(map(_comment, caveats), _yaml_chunks(unchecked(source.kinds.values()), rows))
    response = StreamingHttpResponse(chunks, content_type=_TYPES[format_])
    response["Content-Disposition"] = content_disposition_header(True, f"{name}.{format_}") or ""
    return response


def _yaml_chunks(
    unread: Iterable[KindState], rows: Iterable[tuple[Row, Manifest | None]]
) -> Iterator[str]:
    for kind in unread:
        yield _comment(f"{kind.name} in {kind.cluster} is {kind.state}: objects may be missing.")
    for row, manifest in rows:
        if manifest:
            note = ", deleted" if row.deleted_at else ", last known" if row.last_known else ""
            yield f"---\n{_comment(f'cluster: {row.kind.cluster}{note}')}{to_yaml(manifest)}"


def _comment(text: str) -> str:
    return f"# {''.join(char if char.isprintable() else ' ' for char in text)}\n"


def _inert(cell: Cell) -> Cell:
    """A cell that a spreadsheet shows and does not compute."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if not isinstance(cell, str):
        return cell
    risky = cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(_FORMULA_STARTS)
    return ("'" if risky else "") + cell[:_MAX_CELL]
