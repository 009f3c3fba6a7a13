"""The fields in which several objects' specs and labels differ."""

from collections.abc import Sequence
from dataclasses import dataclass

from resources.reading.changes import spec_of
from resources.reading.diffs import diff
from resources.reading.manifest import Manifest, as_map, dig

MAX_FIELDS = 100
# Stands for a value that another row shows, because it differs as a whole or only in a part.
ELSEWHERE = "…"


@dataclass(frozen=True)
class Differing:
    path: str
    values: list[str | None]  # none where the object or the field is absent


def compare_specs(manifests: Sequence[Manifest | None]) -> list[Differing]:
    specs = [None if one is None else _compared(one) for one in manifests]
    first = next((spec for spec in specs if spec is not None), {})
    changes = [{} if spec is None else {c.path: c for c in diff(first, spec)} for spec in specs]
    olds = {path: change.old for own in changes for path, change in own.items()}
    found = []
    for path in sorted(olds, key=lambda path: (path.startswith(".metadata."), path))[:MAX_FIELDS]:
        values: list[str | None] = []
        for spec, own in zip(specs, changes, strict=True):
            if spec is None:
                values.append(None)
            elif path in own:
                values.append(own[path].new)
            elif any(_within(path, other) or _within(other, path) for other in own):
                values.append(ELSEWHERE)
            else:
                values.append(olds[path])
        found.append(Differing(path, values))
    return found


def _compared(manifest: Manifest) -> Manifest:
    return spec_of(manifest) | {"metadata": {"labels": as_map(dig(manifest, "metadata", "labels"))}}


def _within(path: str, parent: str) -> bool:
    return path.startswith((f"{parent}.", f"{parent}["))
