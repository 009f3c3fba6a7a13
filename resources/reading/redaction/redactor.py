"""Applies the built-in rules, and then the user's, to a whole object."""

from collections.abc import Set
from typing import Any

import orjson

from resources.reading.manifest import Manifest, as_map, maps_in
from resources.reading.redaction.echoes import map_list_keys, map_texts, scrub_echoes
from resources.reading.redaction.masks import MASK, Masker
from resources.reading.redaction.names import Role, role_of
from resources.reading.redaction.rules import RedactionRules, Step
from resources.reading.redaction.values import Walker

# The mirror files, joins and dates objects by these.
_NEVER_MASKED = frozenset(
    {"name", "namespace", "uid", "resourceVersion", "generation", "managedFields"}
    | {"creationTimestamp", "deletionTimestamp", "ownerReferences"}
)


class Redactor:
    def __init__(self, key: bytes, rules: RedactionRules) -> None:
        self.rules = rules
        self._mask = Masker(key)
        self._walker = Walker(self._mask)
        paths = [(rule, False) for rule in rules.exempt] + [(rule, True) for rule in rules.mask]
        # The last one wins: the longer path or, of two as long, the mask.
        self._paths = sorted(paths, key=lambda entry: len(entry[0].steps))

    def manifest(self, manifest: Manifest, crd_name: str) -> Manifest:
        """The object without its secrets. It may share unchanged parts with `manifest`."""
        metadata = manifest.get("metadata")
        open_part = manifest
        if isinstance(metadata, dict):
            rest = {key: value for key, value in metadata.items() if key not in _NEVER_MASKED}
            open_part = {**manifest, "metadata": _without_copies(rest)}
        redacted = self._by_paths(self._walker.value(open_part), open_part, crd_name)
        masks = set() if redacted is open_part else masks_in(orjson.dumps(redacted).decode())
        if masks and "status" in redacted:
            status = map_texts(redacted["status"], lambda t: scrub_echoes(t, masks, self._mask))
            redacted = self._by_paths(redacted | {"status": status}, open_part, crd_name)
        redacted = redacted | {k: manifest[k] for k in ("apiVersion", "kind") if k in manifest}
        if isinstance(metadata, dict):
            redacted["metadata"] = _without_copies(metadata) | redacted["metadata"]
            if masks and "managedFields" in metadata:
                redacted["metadata"]["managedFields"] = map_list_keys(
                    metadata["managedFields"], lambda text: self._as_in_object(text, masks)
                )
        return redacted

    def crd(self, manifest: Manifest) -> Manifest:
        """A CRD without what repeats it. Its schemas describe secrets, but hold none."""
        metadata = dict(_without_copies(as_map(manifest.get("metadata"))))
        # Who wrote it tells what installed it. Which fields they wrote is only bulk.
        if managers := maps_in(metadata.pop("managedFields", None)):
            metadata["managedFields"] = [
                {key: entry[key] for key in ("manager", "subresource") if key in entry}
                for entry in managers
            ]
        if "annotations" in metadata:
            metadata["annotations"] = self._walker.value(metadata["annotations"])
        return {**manifest, "metadata": metadata}

    def text(self, text: str, masks: Set[str] = frozenset()) -> str:
        """`masks` are those of the object that the text is about."""
        return scrub_echoes(self._walker.value(text), masks, self._mask)

    def _as_in_object(self, text: str, masks: Set[str]) -> str:
        masked = self._mask.always(text)
        return masked if masked in masks else self.text(text)

    def _by_paths(self, redacted: Manifest, original: Manifest, crd_name: str) -> Manifest:
        for rule, masks in self._paths:
            if rule.covers(crd_name):
                redacted = self._apply(redacted, original, rule.steps, masks)
        return redacted

    def _apply(self, value: Any, original: Any, steps: tuple[Step, ...], masks: bool) -> Any:
        if not steps:
            return self._mask_all(value) if masks else original
        step, rest = steps[0], steps[1:]
        if isinstance(value, dict):
            return {
                key: self._apply(child, original[key], rest, masks)
                if step in (None, key)
                else child
                for key, child in value.items()
            }
        if isinstance(value, list):
            # A rule that leaves out `[*]` must not silently mask nothing.
            rest = steps if isinstance(step, str) else rest
            return [
                child
                if isinstance(step, int) and step != index
                else self._apply(child, original[index], rest, masks)
                for index, child in enumerate(value)
            ]
        return value

    def _mask_all(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._mask_all(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self._mask_all(child) for child in value]
        return value if value is None or value == "" else self._mask.always(str(value))


def masks_in(text: str) -> set[str]:
    return set(MASK.findall(text))


def _without_copies(metadata: Manifest) -> Manifest:
    annotations = as_map(metadata.get("annotations"))
    kept = {key: value for key, value in annotations.items() if role_of(key) is not Role.COPY}
    if len(kept) == len(annotations):
        return metadata
    # An empty map would make a first `kubectl apply` look like a change.
    rest = {**metadata, "annotations": kept}
    return rest if kept else {key: value for key, value in rest.items() if key != "annotations"}
