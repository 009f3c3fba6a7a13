"""The text by which an object is found, and the field that a search has matched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from resources.reading.changes import BOOKKEEPING
from resources.reading.field_paths import Trail, path_of
from resources.reading.manifest import Manifest, as_map, without_nul
from resources.reading.search_terms import Closeness, Term
from resources.reading.yaml_text import display

_CONTEXT = 40
# Nearly every object has these keys, so they would tell none apart.
_COMMON_KEYS = frozenset(
    {
        *("apiVersion", "kind", "metadata", "spec", "status", "name", "namespace", "uid"),
        *("generation", "creationTimestamp", "labels", "annotations", "observedGeneration"),
        *("conditions", "type", "reason", "message", "lastTransitionTime"),
    }
)


@dataclass(frozen=True)
class Match:
    closeness: Closeness
    path: str
    excerpt: str
    more: int = 0  # other fields that match


class _Spellings(tuple[str, ...]):
    """The texts by which one field is found."""


class _Tags(dict[str, _Spellings]):
    """Labels or annotations, whose keys are part of their spellings."""


def search_text(manifest: Manifest, shown: Sequence[object]) -> str:
    """The object's distinct values and keys, and what else is `shown` of it, in lower case.

    Each stands between two newlines. A key ends in a colon, so it is a word but no whole value.
    """
    pending: list[Any] = [_searched(manifest), *shown]
    texts = []
    keys: dict[str, Any] = {}
    for value in pending:
        kind = type(value)
        if kind is str:
            texts.append(value)
        elif kind is dict:
            pending += value.values()
            keys |= value
        elif kind is list or kind is _Spellings:
            pending += value
        elif kind is _Tags:
            pending += value.values()
        elif value is not None:
            texts.append(str(value))
    texts += [f"{key}:" for key in keys if key not in _COMMON_KEYS]
    return without_nul("\n".join(("", *dict.fromkeys(map(str.lower, texts)), "")))


def find_match(manifest: Manifest, term: Term) -> Match | None:
    """The first of the fields that match most closely."""
    found = []
    for trail, texts in _fields_with(term.text, _searched(manifest), ()):
        places = [(place, text) for text in texts if (place := term.find_in(text.lower()))]
        if places:
            found.append((*min(places, key=lambda one: one[0][0]), trail))
    if not found:
        return None
    (closeness, start), text, trail = min(found, key=lambda one: one[0][0])
    # "İ" grows in lower case, and moves all that follows it.
    start -= text.lower().count("i\u0307", 0, start) if "İ" in text else 0
    excerpt = _excerpt(text, start, start + len(term.text))
    return Match(closeness, path_of(trail), excerpt, len(found) - 1)


def _searched(manifest: Manifest) -> Manifest:
    metadata = {k: v for k, v in as_map(manifest.get("metadata")).items() if k not in BOOKKEEPING}
    if "namespace" in metadata and "name" in metadata:
        name = display(metadata["name"])
        metadata["name"] = _Spellings((name, f"{metadata.pop('namespace')}/{name}"))
    if labels := as_map(metadata.get("labels")):
        metadata["labels"] = _Tags(
            (key, _Spellings((f"{key}={display(value)}", display(value))))
            for key, value in labels.items()
        )
    # An annotation can be as long as the rest of the object, so its value is not repeated.
    if annotations := as_map(metadata.get("annotations")):
        metadata["annotations"] = _Tags(
            (key, _Spellings((f"{key}={display(value)}",))) for key, value in annotations.items()
        )
    return {**manifest, "metadata": metadata}


def _fields_with(needle: str, parent: Any, trail: Trail) -> list[tuple[Trail, list[str]]]:
    """The fields whose value or key contains `needle`, each with those texts."""
    found: list[tuple[Trail, list[str]]] = []
    keyed = type(parent) is dict
    for step, value in enumerate(parent) if type(parent) is list else parent.items():
        kind, text = type(value), ""
        if kind is str:
            text = value
        elif kind is dict or kind is list or kind is _Tags:
            found += _fields_with(needle, value, (*trail, step))
        elif value is not None:
            text = "\n".join(value) if kind is _Spellings else str(value).lower()
        key = f"{step}:" if keyed and step not in _COMMON_KEYS else ""
        if needle in f"{text}\n{key}".lower().replace("\0", "\ufffd"):
            texts = [*value, key] if kind is _Spellings else [text, key]
            found.append(((*trail, step), list(map(without_nul, texts))))
    return found


def _excerpt(text: str, start: int, end: int) -> str:
    start, end = max(0, start - _CONTEXT), end + _CONTEXT
    middle = " ".join(text[start:end].split())
    return f"{'…' if start else ''}{middle}{'…' if end < len(text) else ''}"
