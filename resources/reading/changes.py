"""Tells a change worth a revision from a controller's heartbeat."""

import re
from hashlib import blake2b
from typing import Any

from resources.reading.field_paths import dotted_keys
from resources.reading.manifest import NOT_SPEC, Manifest, as_text, canonical_json

BOOKKEEPING = ("resourceVersion", "managedFields")
# In all other parts of a manifest, a timestamp is a controller's heartbeat.
WRITTEN_BY_PEOPLE = ("spec", "metadata")

# RFC 3339, and the form in which Go prints a time by default.
_TIMESTAMP = re.compile(
    r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d++)?"
    r"(?:[Zz]| ?[+-]\d\d:?\d\d(?: [A-Z]{3,5})?(?: m=[+-][\d.]++)?| UTC)?"
)
_TIME_KEYS = ("Time", "Timestamp", "At", "timestamp")
_EPOCH_OF_2001 = 1_000_000_000


def meaning(manifest: Manifest, counters: tuple[str, ...]) -> bytes:
    """Equal for manifests that differ only in bookkeeping, heartbeats and `counters`."""
    kept = dict(manifest)
    if isinstance(metadata := kept.get("metadata"), dict):
        kept["metadata"] = {k: v for k, v in metadata.items() if k not in BOOKKEEPING}
    for counter in counters:
        kept = _without(kept, dotted_keys(counter))
    kept = _without_heartbeats(kept)
    status = kept.pop("status", None)
    # A status that holds nothing but a heartbeat says no more than an absent one.
    return canonical_json([kept, None if status == {} else status])


def spec_of(manifest: Manifest) -> Manifest:
    """What the object asks for. Some kinds keep that beside `spec`, where a report has findings."""
    if as_text(manifest.get("kind")).endswith("Report"):
        return {key: value for key, value in manifest.items() if key == "spec"}
    asked: Manifest = _without_heartbeats({k: v for k, v in manifest.items() if k not in NOT_SPEC})
    return asked


def spec_digest(manifest: Manifest) -> str:
    return blake2b(canonical_json(spec_of(manifest)), digest_size=8).hexdigest()


def is_timestamp(key: str, value: Any) -> bool:
    if isinstance(value, str) and value:
        return bool(_TIMESTAMP.fullmatch(value))
    # Protocol Buffers' form, which policy reports use.
    if type(value) is dict:
        return (
            "seconds" in value and value.keys() <= {"seconds", "nanos"} and key.endswith(_TIME_KEYS)
        )
    unset_or_epoch = value in (None, "") or (type(value) in (int, float) and value > _EPOCH_OF_2001)
    return unset_or_epoch and key.endswith(_TIME_KEYS)


def _without_heartbeats(manifest: Manifest) -> Any:
    own = {key: manifest[key] for key in WRITTEN_BY_PEOPLE if key in manifest}
    return own | _without_timestamps({k: v for k, v in manifest.items() if k not in own})


def _without_timestamps(value: Any) -> Any:
    if type(value) is list:
        return [
            _without_timestamps(item) if type(item) in (dict, list) else item
            for item in value
            if type(item) is not str or not _TIMESTAMP.fullmatch(item)
        ]
    kept = {}
    for key, child in value.items():
        kind = type(child)
        if kind is list or (kind is dict and not ("seconds" in child and is_timestamp(key, child))):
            kept[key] = _without_timestamps(child)
        elif (kind is str and child and child[4:5] != "-") or not is_timestamp(key, child):
            kept[key] = child
    return kept


def _without(value: Any, keys: list[str]) -> Any:
    if isinstance(value, list):
        return [_without(item, keys) for item in value]
    if not isinstance(value, dict) or keys[0] not in value:
        return value
    if len(keys) > 1:
        return {**value, keys[0]: _without(value[keys[0]], keys[1:])}
    return {key: child for key, child in value.items() if key != keys[0]}
