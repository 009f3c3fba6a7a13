"""Finds conditions wherever a status holds them, and tells what each one means."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from resources.reading.manifest import MAX_DEPTH, Manifest, as_text, as_time, dig
from resources.reading.polarity import signal_of
from resources.reading.profiles import Profile
from resources.reading.vocabulary import Role, Signal, role_of

# The keys and indexes that lead from the manifest to a value.
Trail = tuple[str | int, ...]


class Tone(StrEnum):
    GOOD = "good"
    BAD = "bad"
    BUSY = "busy"
    NEUTRAL = "neutral"


@dataclass(frozen=True)
class Condition:
    type: str
    status: str
    reason: str
    message: str
    changed_at: datetime | None
    path: str
    tone: Tone
    outdated: bool
    fields: Manifest


@dataclass(slots=True)
class Statement:
    """A condition as the verdict rules need it. Times and paths are worked out only on demand."""

    type: str
    status: str
    reason: str
    message: str
    trail: Trail
    key: str | None  # in a map of conditions
    fields: Manifest
    role: Role
    signal: Signal
    generation: int | None
    outdated: bool

    @property
    def nested(self) -> bool:
        return len(self.trail) > 2

    @property
    def tone(self) -> Tone:
        # That a condition of unknown meaning is False is no cause for alarm.
        if self.role is Role.OTHER and self.signal is Signal.UNMET:
            return Tone.NEUTRAL
        return _TONES.get(self.signal, Tone.NEUTRAL)

    @property
    def changed_at(self) -> datetime | None:
        return as_time(self.fields.get("lastTransitionTime"))

    @property
    def field(self) -> str:
        if self.key is not None:
            return path_of((*self.trail, self.key))
        return f'{path_of(self.trail)}[?(@.type=="{self.type}")]'


_TONES = {
    Signal.FAILED: Tone.BAD,
    Signal.UNMET: Tone.BAD,
    Signal.BUSY: Tone.BUSY,
    Signal.SHORT: Tone.BUSY,
    Signal.ENDING: Tone.BUSY,
    Signal.GOOD: Tone.GOOD,
    Signal.CALM: Tone.GOOD,
    Signal.BEGUN: Tone.GOOD,
}
_STATUSES = {"true": "True", "false": "False", "unknown": "Unknown"}


def find_conditions(manifest: Manifest, profile: Profile) -> list[Condition]:
    """Every condition in the status, the outermost first."""
    return [
        Condition(
            type=found.type,
            status=found.status,
            reason=found.reason,
            message=found.message,
            changed_at=found.changed_at,
            path=path_of(found.trail),
            tone=found.tone,
            outdated=found.outdated,
            fields=found.fields,
        )
        for found in survey(manifest, profile)[0]
    ]


def survey(
    manifest: Manifest, profile: Profile
) -> tuple[list[Statement], list[tuple[Trail, Manifest]]]:
    """The conditions of the status, and every other map in it; the outermost first."""
    status = manifest.get("status")
    generation = as_generation(dig(manifest, "metadata", "generation"))
    statements: list[Statement] = []
    maps: list[tuple[Trail, Manifest]] = []
    if isinstance(status, list):
        return _read_all(status, ("status",), generation, profile), maps
    if isinstance(status, dict):
        maps.append((("status",), status))
    for trail, holder in maps:  # grows as it is read
        if len(trail) > MAX_DEPTH:
            continue
        for key, value in holder.items():
            kind = type(value)
            if kind is not dict and kind is not list:
                continue
            if str(key).endswith(("onditions", "ondition")) and (
                found := _read_all(value, (*trail, key), generation, profile)
            ):
                statements += found
            elif kind is dict:
                maps.append(((*trail, key), value))
            elif value and type(value[0]) is not str:
                maps += [
                    ((*trail, key, index), item)
                    for index, item in enumerate(value)
                    if type(item) is dict
                ]
    return statements, maps


def path_of(trail: Trail) -> str:
    return "".join(
        f"[{step}]" if type(step) is int else "." + str(step).replace(".", "\\.") for step in trail
    )


def as_generation(value: Any) -> int | None:
    """Some controllers write a generation as a string, and some write a hash in its place."""
    if type(value) is int:
        return value
    return int(value) if type(value) is str and len(value) < 10 and value.isdecimal() else None


def _read_all(
    value: Any, trail: Trail, generation: int | None, profile: Profile
) -> list[Statement]:
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        value = [value]
    if isinstance(value, list):
        return [
            _read(item["type"], item, trail, None, generation, profile)
            for item in value
            if isinstance(item, dict) and isinstance(item.get("type"), str)
        ]
    found = []
    for key, item in value.items():
        if isinstance(item, bool) or as_text(item).lower() in _STATUSES:
            item = {"status": item}
        if isinstance(item, dict) and "status" in item:
            name = as_text(item.get("type")) or str(key)
            found.append(_read(name, item, trail, str(key), generation, profile))
    return found


def _read(
    name: str,
    fields: Manifest,
    trail: Trail,
    key: str | None,
    generation: int | None,
    profile: Profile,
) -> Statement:
    raw = fields.get("status")
    status = str(raw) if isinstance(raw, bool) else as_text(raw)
    status = _STATUSES.get(status.lower(), status)
    reason, message = as_text(fields.get("reason")), as_text(fields.get("message"))
    role = Role(profile.conditions[name]) if name in profile.conditions else role_of(name)
    # Go writes an unset number as 0, and no object has that generation.
    observed = as_generation(fields.get("observedGeneration")) or None
    outdated = (
        observed is not None
        and generation is not None
        and observed < generation
        and role is not Role.IGNORED
        # Set once, when the object is first seen.
        and not (status == "True" and reason.startswith("Finalizer"))
    )
    signal = signal_of(name, role, status, reason, message, fields, profile)
    return Statement(
        name, status, reason, message, trail, key, fields, role, signal, observed, outdated
    )
