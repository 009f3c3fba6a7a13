"""The columns of a kind's table, and filters on them."""

import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import F, Q
from django.db.models.lookups import (
    Exact,
    GreaterThan,
    GreaterThanOrEqual,
    IContains,
    IsNull,
    LessThan,
    LessThanOrEqual,
)

from resources.models.rows import RANK
from resources.models.sql import Holds, Item
from resources.queries.errors import BadQuery
from resources.queries.kinds import KindState
from resources.reading.columns import RESERVED_IDS, Cell, Column, column_id
from resources.reading.keys import parse_cell, parse_duration, sort_key
from resources.reading.manifest import as_time
from resources.reading.verdicts import Verdict

_WHERE = re.compile(r"([^=!<>~]+)(!=|==|=|<=|>=|<|>|~)(.*)", re.DOTALL)
_LOOKUPS = {
    "=": Exact,
    "<": LessThan,
    "<=": LessThanOrEqual,
    ">": GreaterThan,
    ">=": GreaterThanOrEqual,
}
_OPERATORS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class TableColumn(Column):
    position: int | None = None  # none for a column that the request adds

    @property
    def is_age(self) -> bool:
        """Whether it repeats the Age that every table has."""
        creation = self.type == "date" and self.json_path == ".metadata.creationTimestamp"
        return creation and self.name.lower() == "age"


@dataclass(frozen=True)
class Where:
    column: str
    operator: str  # =, <, <=, >, >= or ~
    value: str
    negated: bool = False


def merge_columns(stored: Iterable[list[dict[str, Any]]]) -> list[TableColumn]:
    """The columns of all clusters, each once. One heading with two types makes two columns."""
    merged: dict[int, TableColumn] = {}
    for columns in stored:
        for fields in columns:
            if fields["position"] not in merged:
                column = TableColumn(**fields)
                taken = [other.id for other in merged.values()]
                if column.id in taken:
                    column = replace(column, id=column_id(column.name, taken))
                merged[fields["position"]] = column
    return list(merged.values())


def find_column(columns: Sequence[TableColumn], wanted: str) -> TableColumn | None:
    """None for a built-in one."""
    if wanted in RESERVED_IDS:
        return None
    for column in columns:
        if column.id == wanted:
            return column
    known = dict.fromkeys([*RESERVED_IDS, *(column.id for column in columns)])
    raise BadQuery(f"There is no column {wanted!r}. Use one of {', '.join(known)}.")


def parse_where(text: str) -> Where:
    match = _WHERE.fullmatch(text)
    if not match:
        raise BadQuery(
            f"The filter {text!r} needs a column, one of = != < <= > >= ~, and a value, "
            "such as ready=False."
        )
    column, sign = match[1].strip().lower().replace(" ", "-"), match[2]
    return Where(
        column, "=" if sign in ("!=", "==") else sign, match[3].strip(), negated=sign == "!="
    )


def parse_verdict(text: str) -> Verdict:
    try:
        return Verdict(text.lower())
    except ValueError:
        raise BadQuery(f"There is no verdict {text!r}. Use one of {', '.join(Verdict)}.") from None


def cell_passes(where: Where, cell: Cell) -> bool:
    """`where` on a string cell that is not stored."""
    if where.operator == "~":
        return where.value.lower() in str(cell or "").lower()
    key, wanted = sort_key("string", cell), sort_key("string", where.value)
    if key is None or wanted is None:
        return (where.operator == "=" and key == wanted) != where.negated
    return bool(_OPERATORS[where.operator](key, wanted)) != where.negated


def stored_passes(
    where: Where, column: TableColumn | None, kinds: Iterable[KindState], now: datetime
) -> Q:
    """`where` on a stored column or, given none, a built-in one. A blank differs from any value."""
    if column and column.position is not None:
        return _on_cell(where, column.type, column.position, now)
    if where.column == "age":
        where = _as_time(where, now)
        if where.operator == "~":
            raise BadQuery("An age is compared with < or >, such as age<2h.")
        time = as_time(_parse("date", where))
        return _compare(where, F("created_at"), time)
    if where.column == "cluster":
        return Q(kind__in=[kind.id for kind in kinds if cell_passes(where, kind.cluster)])
    if where.column == "verdict":
        if where.operator == "~":
            return Q(rank__in=[rank for name, rank in RANK.items() if cell_passes(where, name)])
        return _compare(where, F("rank"), RANK[parse_verdict(where.value)])
    if where.operator == "~":
        return _contains(F(where.column), where.value)
    blank = where.column == "namespace" and where.value == "-"
    return _compare(where, F(where.column), "" if blank else where.value)


def _on_cell(where: Where, type_: str, position: int, now: datetime) -> Q:
    key = Item("keys", position)
    if where.operator == "~" and type_ == "boolean":
        # SQLite reads JSON's true as 1.
        words = [word for word in (True, False) if cell_passes(where, str(word))]
        return Q(Q(pk__in=[]), *(Exact(key, sort_key(type_, w)) for w in words), _connector=Q.OR)
    if where.operator == "~":
        return _contains(Item("cells", position), where.value)
    if type_ == "date":
        where = _as_time(where, now)
    return _compare(where, key, sort_key(type_, _parse(type_, where)))


def _parse(type_: str, where: Where) -> Cell:
    try:
        return parse_cell(type_, where.value) if where.value else None
    except ValueError as error:
        raise BadQuery(f"In the filter on {where.column}: {error}") from None


def _as_time(where: Where, now: datetime) -> Where:
    """Turn "younger than 2h" into "later than two hours ago"."""
    duration = parse_duration(where.value)
    if duration is None:
        return where
    try:
        time = now - duration
    except OverflowError:  # from a very early `at`
        raise BadQuery(f"The age {where.value} is too large. Use one such as 30d.") from None
    if where.operator not in _REVERSED:
        raise BadQuery(f"An age is compared with < or >, such as {where.column}<{where.value}.")
    return replace(where, operator=_REVERSED[where.operator], value=time.isoformat())


def _compare(where: Where, stored: F | Item, value: object) -> Q:
    if value is None:
        if where.operator != "=":
            raise BadQuery(f"The filter {where.column}{where.operator} needs a value after it.")
        return Q(IsNull(stored, not where.negated))
    found = Q(_LOOKUPS[where.operator](stored, value))
    return ~found | Q(IsNull(stored, True)) if where.negated else found


def _contains(stored: F | Item, text: str) -> Q:
    # The databases fold the case of ASCII only, so text as typed must match by itself.
    return Q(IContains(stored, text)) | Q(Holds(stored, text))
