"""Masks a whole object or text: first by the rules, and then wherever it repeats a masked value."""

from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cache
from typing import Any

import orjson

from resources.reading.manifest import Manifest, as_map, as_text, maps_in
from resources.reading.redaction.masks import MASK, MASK_LENGTH, Masker
from resources.reading.redaction.names import Role, role_of
from resources.reading.redaction.paths import Paths
from resources.reading.redaction.repeats import (
    Hidden,
    Repeats,
    change_managed_key,
    map_keys,
    texts_in,
)
from resources.reading.redaction.rules import RedactionRules
from resources.reading.redaction.traces import merge_traces, search
from resources.reading.redaction.values import Seen, Walker

# The mirror files, joins and dates objects by these.
_NEVER_MASKED = frozenset(
    {"name", "namespace", "uid", "resourceVersion", "generation", "managedFields"}
    | {"creationTimestamp", "deletionTimestamp", "ownerReferences"}
)


@dataclass(frozen=True, slots=True)
class Redacted:
    manifest: Manifest
    traces: tuple[str, ...]  # of the values that this has masked


class Redactor:
    def __init__(self, key: bytes, rules: RedactionRules) -> None:
        self.rules = rules
        self._key, self._seen, self._paths = key, Seen(), Paths(rules)

    def manifest(self, manifest: Manifest, crd_name: str) -> Manifest:
        """The object without its secrets. It may share unchanged parts with `manifest`."""
        return self.redact(manifest, crd_name).manifest

    def redact(self, manifest: Manifest, crd_name: str, known: Collection[str] = ()) -> Redacted:
        """`known` are the traces of what was masked in this object before, and stays masked."""
        metadata = manifest.get("metadata")
        open_part = manifest
        if isinstance(metadata, dict):
            rest = {key: value for key, value in metadata.items() if key not in _NEVER_MASKED}
            open_part = {**manifest, "metadata": _without_copies(rest)}
        redacted, masked = self._walk(open_part, crd_name)
        managed = as_map(metadata).get("managedFields")
        traces: tuple[str, ...] = ()
        if masked or known:
            names = _names_of(manifest)
            hidden = Hidden(masked, names, Masker(self._key))
            traces = hidden.traces
            if earlier := merge_traces(traces, known)[len(traces) :]:
                earlier = self.complete(earlier, texts_in([open_part, managed]), names)
            if earlier or hidden.may_repeat(open_part, redacted, managed):
                redacted, masked = self._walk(open_part, crd_name, (*traces, *earlier))
                managed = self._managed_fields(managed, (*traces, *earlier))
                traces = merge_traces(traces, Hidden(masked, names, Masker(self._key)).traces)
        redacted = redacted | {k: manifest[k] for k in ("apiVersion", "kind") if k in manifest}
        if isinstance(metadata, dict):
            redacted["metadata"] = _without_copies(metadata) | redacted["metadata"]
            if managed:
                redacted["metadata"]["managedFields"] = managed
        return Redacted(redacted, traces)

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
            metadata["annotations"] = Walker(Masker(self._key), self._seen).value(
                metadata["annotations"]
            )
        return {**manifest, "metadata": metadata}

    def text(self, text: str, masks: Set[str] = frozenset()) -> str:
        """`masks` are the masks, or the traces, of the object that the text is about."""
        mask = Masker(self._key)
        redacted: str = Walker(mask, self._seen).value(text)
        if mask.hidden or masks:
            own = Hidden(mask.hidden, (), mask).traces
            repeats = Repeats(self.complete(merge_traces(own, masks), [text]), mask)
            redacted = Walker(mask, self._seen, repeats).value(text)
        return redacted

    def traces_in(
        self, versions: Sequence[Manifest], crd_name: str, said: Sequence[str], known: Sequence[str]
    ) -> tuple[str, ...]:
        """The traces of all that is masked in any version of an object, or would be today."""
        traces = merge_traces(known, *(self.redact(one, crd_name).traces for one in versions))
        if not traces:
            return ()
        names = [name for one in versions[:1] for name in _names_of(one)]
        return self.complete(traces, texts_in([*versions, *said]), names, thorough=True)

    def complete(
        self,
        traces: Sequence[str],
        texts: Iterable[str],
        names: Sequence[str] = (),
        *,
        thorough: bool = False,
    ) -> tuple[str, ...]:
        """Put a full trace in the place of each mask whose value one of the texts holds."""
        masks, mask = {trace for trace in traces if len(trace) == MASK_LENGTH}, Masker(self._key)
        for text in texts if masks else ():
            for value in search(text, masks, mask, thorough):
                mask.always(value)
        return merge_traces(traces, Hidden(mask.hidden, names, mask).traces)

    def _walk(
        self, open_part: Manifest, crd_name: str, traces: Collection[str] = ()
    ) -> tuple[Manifest, dict[str, str]]:
        """The part with its masks, and the mask of each value that it has lost."""
        mask = Masker(self._key)
        repeats = Repeats(traces, mask) if traces else None
        redacted = Walker(mask, self._seen, repeats).value(open_part)
        redacted = self._paths.apply(redacted, open_part, crd_name, mask)
        if repeats:
            redacted = map_keys(redacted, cache(repeats.key))
        if mask.hidden and self.rules.exempt:
            kept = masks_in(orjson.dumps(redacted).decode())
            return redacted, {value: one for value, one in mask.hidden.items() if one in kept}
        return redacted, mask.hidden

    def _managed_fields(self, managed: Any, traces: Collection[str]) -> Any:
        mask, masks = Masker(self._key), {trace[:MASK_LENGTH] for trace in traces}
        repeats = Repeats(traces, mask)
        walker = Walker(mask, self._seen, repeats)

        def item(text: str) -> Any:
            return masked if (masked := mask.of(text)) in masks else walker.value(text)

        return map_keys(managed, cache(lambda key: change_managed_key(key, item, repeats.key)))


def _names_of(manifest: Manifest) -> list[str]:
    metadata = as_map(manifest.get("metadata"))
    own = [metadata.get(key) for key in ("name", "namespace", "uid")]
    return [as_text(name) for name in (*own, manifest.get("apiVersion"), manifest.get("kind"))]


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
