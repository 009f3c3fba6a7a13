"""jsonpath-ng nodes that match as the API server's do.

A step maps all the matches so far to the next ones, since an empty range or a quoted string
affects them all. Steps work on bare values, to spare a `DatumInContext` for each.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from jsonpath_ng.jsonpath import DatumInContext, Fields, JSONPath, Slice, Wildcard

from resources.reading.golang import INT64

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# Unions in a row double their matches. Past this many, repeats are thinned out.
_MANY = 1000


class TextOnlyInt(int):
    """A literal or a string's byte. It is no int64 to the server, so only text shows it."""


_BYTES = [TextOnlyInt(byte) for byte in range(256)]


class Failure(Exception):
    """An error in evaluation. `present` is what a filter without an operator makes of it."""

    def __init__(self, present: bool = True) -> None:
        self.present = present


class Step(JSONPath):
    def select(self, values: list[Any]) -> list[Any]:
        raise NotImplementedError

    def values(self, data: Any) -> list[Any]:
        """The matches in `data`. An error anywhere leaves none."""
        try:
            return self.select([data])
        except Failure:
            return []

    def find(self, data: Any) -> list[DatumInContext]:
        return [DatumInContext(value) for value in self.values(DatumInContext.wrap(data).value)]


class Key(Step, Fields):
    def __init__(self, key: str) -> None:
        self.fields = (key,)  # The base class would take an escaped "*" for a wildcard.

    def select(self, values: list[Any]) -> list[Any]:
        key = self.fields[0]
        if len(values) == 1 and type(only := values[0]) is dict:  # nearly always, and much faster
            return [only[key]] if key in only else []
        return [value[key] for value in values if isinstance(value, dict) and key in value]


class Children(Step, Wildcard):
    def select(self, values: list[Any]) -> list[Any]:
        return [child for value in values for child in _children(value)]


class Range(Step, Slice):
    def bounds(self, length: int) -> tuple[int, int]:
        start = self.start or 0
        end = length if self.end is None else self.end
        return start + length * (start < 0), end + length * (end < 0)

    def select(self, values: list[Any]) -> list[Any]:
        found: list[Any] = []
        step = 1 if self.step is None else self.step
        for value in values:
            if value is None:
                continue
            if not isinstance(value, list):
                raise Failure
            start, end = self.bounds(len(value))
            if start == end:
                break
            if not 0 <= start < end <= len(value) or step < 1:
                raise Failure
            found += value[start:end:step]
        return found


class Index(Range):
    def bounds(self, length: int) -> tuple[int, int]:
        start, _ = super().bounds(length)
        return start, start + 1


class Descent(Step):
    """`..`: every value that has children, parents first."""

    def select(self, values: list[Any]) -> list[Any]:
        found: list[Any] = []
        visits: Counter[int] = Counter()
        pending = values[::-1]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                if value:
                    found.append(value)
            elif value and isinstance(value, dict | list) and visits[id(value)] < 2:
                # A third visit changes neither the first match nor whether there are several.
                visits[id(value)] += 1
                found.append(value)
                pending += reversed(value.values() if isinstance(value, dict) else value)
        return found


@dataclass
class Chain(Step):
    steps: list[Step]

    def select(self, values: list[Any]) -> list[Any]:
        for step in self.steps:
            values = step.select(values)
        return values


@dataclass
class Union(Step):
    branches: list[Chain]

    def select(self, values: list[Any]) -> list[Any]:
        found = [match for branch in self.branches for match in branch.select(values)]
        return _at_most_twice(found) if len(found) > _MANY else found


@dataclass
class Literal(Step):
    value: str | int | float

    def select(self, values: list[Any]) -> list[Any]:
        return [self.value] * (1 if isinstance(self.value, str) else len(values))


class BareWord(Step):
    def select(self, values: list[Any]) -> list[Any]:
        raise Failure(present=bool(values))


class Filter(Step):
    def passes(self, item: Any) -> bool:
        raise NotImplementedError

    def select(self, values: list[Any]) -> list[Any]:
        found: list[Any] = []
        for value in values:
            if not isinstance(value, list):
                raise Failure
            found += filter(self.passes, value)
        return found


@dataclass
class Presence(Filter):
    path: Chain

    def passes(self, item: Any) -> bool:
        try:
            return bool(self.path.select([item]))
        except Failure as failure:
            return failure.present


@dataclass
class Operation(Filter):
    left: Chain
    sign: str
    right: Chain

    def passes(self, item: Any) -> bool:
        lefts = self.left.select([item])
        if len(lefts) > 1:
            raise Failure
        if not lefts or not (rights := self.right.select([item])):
            return False
        if len(rights) > 1 or self.sign not in COMPARISONS:
            raise Failure
        if type(lefts[0]) is type(rights[0]) is str:
            return COMPARISONS[self.sign](lefts[0], rights[0])
        kind = _comparable(lefts[0])
        if kind is not _comparable(rights[0]):
            raise Failure
        if kind is bool and self.sign not in ("==", "!="):
            raise Failure
        return COMPARISONS[self.sign](kind(lefts[0]), kind(rights[0]))


@dataclass
class Path(Step):
    """A whole path. Expressions after a `}` give no match, but their errors count."""

    first: Chain
    others: list[Chain]

    def select(self, values: list[Any]) -> list[Any]:
        for other in self.others:
            other.select(values)
        return self.first.select(values)


def _children(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, str):
        return [_BYTES[byte] for byte in value.encode(errors="replace")]
    return value if isinstance(value, list) else ()


def _comparable(value: Any) -> type:
    if isinstance(value, str | bool | float):
        return type(value)
    if isinstance(value, int):
        return int if int(value) in INT64 else float
    raise Failure


def _at_most_twice(values: list[Any]) -> list[Any]:
    seen: Counter[int] = Counter()
    kept = []
    for value in values:
        seen[id(value)] += 1
        if seen[id(value)] <= 2:
            kept.append(value)
    return kept
