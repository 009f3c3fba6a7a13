"""The text by which an object is found, and the field that a search has matched."""

from collections.abc import Iterator, Sequence
from typing import Any

from resources.reading.changes import BOOKKEEPING
from resources.reading.field_paths import step_path
from resources.reading.manifest import Manifest, as_map, without_nul
from resources.reading.yaml_text import display

_TAGS = ("labels", "annotations")
_CONTEXT = 40


def search_text(manifest: Manifest, shown: Sequence[object]) -> str:
    """The object's distinct values in lower case, one a line, and what else is `shown` of it."""
    searched = _searched(manifest)
    metadata = searched["metadata"]
    if "namespace" in metadata and "name" in metadata:
        metadata["name"] = f"{metadata.pop('namespace')}/{metadata['name']}"
    pending: list[Any] = [*searched.values(), *shown]
    texts = []
    for value in pending:
        kind = type(value)
        if kind is str:
            texts.append(value)
        elif kind is dict:
            pending += value.values()
        elif kind is list:
            pending += value
        elif value is not None:
            texts.append(str(value))
    return without_nul("\n".join(dict.fromkeys(map(str.lower, texts))))


def find_match(manifest: Manifest, query: str) -> tuple[str, str] | None:
    """The path of the first field that contains `query`, and its value around the match."""
    needle = without_nul(query.lower())
    if not needle:
        return None
    for path, value in _leaves(_searched(manifest), ""):
        text = without_nul(display(value))
        lowered = text.lower()
        if (start := lowered.find(needle)) >= 0:
            if len(lowered) != len(text):
                # "İ" grows in lower case, and moves all that follows it.
                start -= lowered.count("i\u0307", 0, start) if "İ" in text else 0
            return path, _excerpt(text, start, start + len(needle))
    return None


def _searched(manifest: Manifest) -> Manifest:
    metadata = {k: v for k, v in as_map(manifest.get("metadata")).items() if k not in BOOKKEEPING}
    for name in _TAGS:
        if tags := as_map(metadata.get(name)):
            metadata[name] = {key: f"{key}={display(value)}" for key, value in tags.items()}
    return {**manifest, "metadata": metadata}


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _leaves(child, step_path(path, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _leaves(child, step_path(path, index))
    elif value is not None:
        yield path, value


def _excerpt(text: str, start: int, end: int) -> str:
    start, end = max(0, start - _CONTEXT), end + _CONTEXT
    middle = " ".join(text[start:end].split())
    return f"{'…' if start else ''}{middle}{'…' if end < len(text) else ''}"
