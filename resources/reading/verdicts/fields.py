"""What the plain fields of an object say: switches, phases, errors, flags and counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from resources.reading.conditions import SIGNALS, Trail, path_of
from resources.reading.manifest import Manifest, as_map, as_text, dig
from resources.reading.profiles import Profile
from resources.reading.vocabulary import Signal, sense, split


@dataclass(slots=True)
class Clue:
    signal: Signal
    reason: str
    message: str
    field: str
    # It speaks for the whole object, as `status.phase` does, and not for some part of it.
    whole: bool = True


_SWITCHES = ("paused", "suspend", "suspended", "pause", "hibernate", "stopped")
_PHASES = frozenset({"phase", "state", "status", "health", "result"})
_QUALIFIERS = frozenset({"current", "overall", "printable", "display", "health", "summary"})
_ERRORS = frozenset({"error", "errors", "err", "failure"})
_FLAGS = frozenset({"ready", "healthy", "available", "readyToUse", "succeeded", "synced"})
# What these hold is past or merely wished for.
_NOT_NOW = frozenset({"last", "previous", "prev", "history", "desired", "target", "expected"})
_MESSAGES = ("message", "errorMessage", "failureMessage", "reason", "description", "details")
_READY_COUNTS = ("readyReplicas", "availableReplicas", "numberReady", "readyInstances")


def pause_switch(manifest: Manifest, profile: Profile) -> Clue | None:
    spec = as_map(manifest.get("spec"))
    for key in _SWITCHES:
        if spec.get(key) is True and f"spec.{key}" not in profile.ignore:
            return Clue(Signal.PAUSED, "Paused", f"spec.{key} is true.", f".spec.{key}")
    for key, value in as_map(dig(manifest, "metadata", "annotations")).items():
        if str(key).endswith(("/paused", "/pause-reconciliation", "/suspend")) and (
            str(value).lower() in ("true", "")
        ):
            path = path_of(("metadata", "annotations", key))
            return Clue(Signal.PAUSED, "Paused", f"The annotation {key} pauses it.", path)
    return None


@lru_cache(maxsize=8192)
def _use_of(key: Any) -> str:
    """What a field holds, to judge by its name."""
    words = split(str(key))
    if key in _FLAGS:
        return "flag"
    if not words or _NOT_NOW.intersection(words):
        return "past"
    if words[-1] in _PHASES:
        return "phase" if _QUALIFIERS.issuperset(words[:-1]) else "part"
    if words[-1] in _ERRORS or (words[0] in _ERRORS and words[-1] in ("message", "reason", "msg")):
        return "error"
    return ""


def read_fields(maps: list[tuple[Trail, Manifest]], profile: Profile) -> Iterator[Clue]:
    for trail, holder in maps:
        for key, value in holder.items():
            use = _use_of(key)
            if not use or use == "past":
                continue
            if len(trail) > 1 and any(_use_of(step) == "past" for step in trail):
                break
            clue = _clue(use, trail, key, value, holder, profile)
            if clue and not any(
                f"{clue.field}.".startswith(f".{path}.") for path in profile.ignore
            ):
                yield clue


def _clue(
    use: str, trail: Trail, key: str, value: Any, holder: Manifest, profile: Profile
) -> Clue | None:
    top = len(trail) == 1
    if use == "error":
        text = _error_text(value)
        if not text:
            return None
        reason = as_text(holder.get("failureReason"))
        text = as_text(holder.get("failureMessage")) or text
        path = path_of((*trail, key))
        return Clue(Signal.FAILED, reason if reason.isalnum() else "Error", text, path, top)
    if use == "flag":
        flag = str(value).lower() if isinstance(value, bool | str) else ""
        if flag not in ("true", "false"):
            return None
        path, name = path_of((*trail, key)), key[0].upper() + key[1:]
        message = as_text(holder.get("message")) or f"{path[1:]} is {flag}."
        if flag == "true":
            return Clue(Signal.GOOD, name, message, path, top)
        signal = Signal.FAILED if key == "healthy" else Signal.UNMET
        return Clue(signal, f"Not{name}", message, path, top)
    if not isinstance(value, str | int) or isinstance(value, bool):
        return None
    word = str(value)
    signal = SIGNALS[profile.phases[word]] if word in profile.phases else sense(word)
    if signal is Signal.SILENT:
        return None
    path = path_of((*trail, key))
    # `status.health.status` is as much the object's own as `status.health`.
    whole = use == "phase" and all(_use_of(step) == "phase" for step in trail)
    return phase_clue(signal, word, holder, path, whole)


def phase_clue(signal: Signal, word: str, holder: Manifest, path: str, whole: bool) -> Clue:
    told = next(filter(None, (as_text(holder.get(key)) for key in _MESSAGES)), "")
    reason = word if len(word) <= 60 else signal.title()
    return Clue(signal, reason, told or f"{path[1:]} is {word}.", path, whole)


def _error_text(value: Any) -> str:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("message") or value.get("error") or value.get("reason")
    text = as_text(value).strip()
    return "" if text.lower() in ("none", "nil", "<nil>", "null", "false", "0") else text


def read_counts(manifest: Manifest, status: Manifest) -> Clue | None:
    """Compares the replicas that are ready, and those that are updated, with those wanted."""
    key = next((key for key in _READY_COUNTS if type(status.get(key)) is int), None)
    if key is None:
        return None
    candidates = (
        status.get("desiredReplicas"),
        status.get("desiredNumberScheduled"),
        dig(manifest, "spec", "replicas"),
        status.get("replicas"),
        status.get("instances"),
    )
    wanted = next((count for count in candidates if type(count) is int), None)
    if wanted is None:
        return None
    message = f"{status[key]} of {wanted} replicas are ready."
    if status[key] < wanted:
        return Clue(Signal.BUSY, "ReplicasNotReady", message, f".status.{key}")
    updated = status.get("updatedReplicas")
    if type(updated) is int and updated < wanted:
        message = f"{updated} of {wanted} replicas are updated."
        return Clue(Signal.BUSY, "ReplicasNotUpdated", message, ".status.updatedReplicas")
    return Clue(Signal.GOOD, "ReplicasReady", message, f".status.{key}")
