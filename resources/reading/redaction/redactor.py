"""Applies the built-in rules, and then the user's, to a whole object."""

from typing import Any

from resources.reading.manifest import Manifest, as_map, maps_in
from resources.reading.redaction.masks import Masker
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
        redacted: Manifest = self._walker.value(open_part)
        for rule, masks in self._paths:
            if rule.covers(crd_name):
                redacted = self._apply(redacted, open_part, rule.steps, masks)
        redacted = redacted | {k: manifest[k] for k in ("apiVersion", "kind") if k in manifest}
        if isinstance(metadata, dict):
            redacted["metadata"] = metadata | redacted["metadata"]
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

    def text(self, text: str) -> str:
        redacted: str = self._walker.value(text)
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


def _without_copies(metadata: Manifest) -> Manifest:
    annotations = as_map(metadata.get("annotations"))
    kept = {key: value for key, value in annotations.items() if role_of(key) is not Role.COPY}
    return metadata if len(kept) == len(annotations) else {**metadata, "annotations": kept}
