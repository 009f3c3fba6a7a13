"""Step one: finds the conditions and the other fields of a status, without judging them."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from resources.reading.field_paths import Trail, path_of
from resources.reading.manifest import MAX_DEPTH, Manifest, as_text, as_time

Maps = list[tuple[Trail, Manifest]]

_STATUSES = {"true": "True", "false": "False", "unknown": "Unknown"}
# Controllers and collectors write these for an empty text.
_NOTHING = frozenset({"null", "nil", "<nil>", "none"})


@dataclass(slots=True)
class StatusCondition:
    """A condition as its controller wrote it. Its time and path are worked out on demand."""

    type: str
    status: str
    reason: str
    message: str
    generation: int | None
    trail: Trail  # of the list or map that holds it
    key: str | None  # in a map of conditions
    fields: Manifest

    @property
    def changed_at(self) -> datetime | None:
        return as_time(self.fields.get("lastTransitionTime"))

    @property
    def path(self) -> str:
        if self.key is not None:
            return path_of((*self.trail, self.key))
        return f'{path_of(self.trail)}[?(@.type=="{self.type}")]'


def extract(status: Any) -> tuple[list[StatusCondition], Maps]:
    """The conditions of a status, and every other map in it; the outermost first."""
    if isinstance(status, list):
        return _conditions(status, ("status",)), []
    if isinstance(status, str):  # A status that is one word is its own phase.
        return [], [((), {"status": status})]
    conditions: list[StatusCondition] = []
    maps: Maps = [(("status",), status)] if isinstance(status, dict) else []
    for trail, holder in maps:  # The list grows as it is read.
        if len(trail) > MAX_DEPTH:
            continue
        for key, value in holder.items():
            kind = type(value)
            if kind is not dict and kind is not list:
                continue
            if holds_conditions(key) and (found := _conditions(value, (*trail, key))):
                conditions += found
            elif kind is dict:
                maps.append(((*trail, key), value))
            elif value and type(value[0]) is not str:
                maps += [
                    ((*trail, key, index), item)
                    for index, item in enumerate(value)
                    if type(item) is dict
                ]
    return conditions, maps


@lru_cache(maxsize=4096)
def holds_conditions(key: object) -> bool:
    return str(key).endswith(("onditions", "ondition"))


def text_in(value: Any) -> str:
    """A controller's text, or nothing if the value only stands for an empty one."""
    if type(value) is not str or (len(value) < 6 and value.lower() in _NOTHING):
        return ""
    return value


def as_generation(value: Any) -> int | None:
    """Some controllers write a generation as a string, and some write a hash in its place."""
    if type(value) is int:
        return value
    return int(value) if type(value) is str and len(value) < 10 and value.isdecimal() else None


def _conditions(value: Any, trail: Trail) -> list[StatusCondition]:
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        value = [value]
    if isinstance(value, list):
        return [
            _condition(item["type"], item, trail, None)
            for item in value
            if isinstance(item, dict) and isinstance(item.get("type"), str)
        ]
    found = []
    for key, item in value.items():
        if isinstance(item, bool) or as_text(item).lower() in _STATUSES:
            item = {"status": item}
        if isinstance(item, dict) and "status" in item:
            found.append(_condition(text_in(item.get("type")) or str(key), item, trail, str(key)))
    return found


def _condition(name: str, fields: Manifest, trail: Trail, key: str | None) -> StatusCondition:
    get = fields.get
    if (status := get("status")) not in ("True", "False"):
        status = str(status) if type(status) is bool else text_in(status)
        status = _STATUSES.get(status.lower(), status)
    return StatusCondition(
        name,
        status,
        text_in(get("reason")),
        text_in(get("message")),
        # Go writes an unset number as 0, and no object has that generation.
        as_generation(get("observedGeneration")) or None,
        trail,
        key,
        fields,
    )
