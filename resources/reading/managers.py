"""Who wrote a field, as far as `managedFields` proves it."""

from dataclasses import dataclass
from typing import Any

import orjson

from resources.reading.manifest import Manifest, as_map, as_text, canonical_json, dig, maps_in

# The API server's name for whoever wrote fields before it began to track them.
_UNKNOWN = "before-first-apply"


@dataclass(frozen=True)
class ListItem:
    """A step into a list."""

    index: int
    value: Any


@dataclass(frozen=True)
class _Claim:
    manager: str
    updated: bool
    fields: Manifest


class Managers:
    def __init__(self, manifest: Manifest) -> None:
        self._claims = [
            _Claim(as_text(entry.get("manager")), entry.get("operation") == "Update", fields)
            for entry in maps_in(dig(manifest, "metadata", "managedFields"))
            if (fields := as_map(entry.get("fieldsV1")))
        ]
        self._indexes: dict[int, dict[tuple[str, ...], dict[bytes, Any]]] = {}

    def of(self, steps: tuple[str | ListItem, ...]) -> str:
        claims = self._claims
        for step in steps:
            # Where nobody claims anything inside a field, it is atomic and owned as a whole.
            if not any(claim.fields for claim in claims):
                break
            claims = [
                _Claim(claim.manager, claim.updated, fields)
                for claim in claims
                if isinstance(fields := self._child(claim.fields, step), dict)
            ]
        names = {claim.manager for claim in claims}
        if len(names) > 1 and not any(claim.fields for claim in claims):
            # An update gains a field only by changing it, and takes it from all others. An apply
            # also gains it by repeating its value. So among co-owners the updater set the value.
            names = {claim.manager for claim in claims if claim.updated}
        return names.pop() if len(names) == 1 and _UNKNOWN not in names else ""

    def _child(self, fields: Manifest, step: str | ListItem) -> Any:
        if isinstance(step, str):
            return fields.get(f"f:{step}")
        for names, children in self._index(fields).items():
            value = {name: dig(step.value, name) for name in names} if names else step.value
            if (child := children.get(canonical_json(value))) is not None:
                return child
        return fields.get(f"i:{step.index}")

    def _index(self, fields: Manifest) -> dict[tuple[str, ...], dict[bytes, Any]]:
        """A list's claimed items, by the names of their key fields and then by their key."""
        if id(fields) not in self._indexes:
            index = self._indexes[id(fields)] = {}
            for name, child in fields.items():
                try:
                    value = orjson.loads(name[2:])
                    key = canonical_json(value)
                except (orjson.JSONDecodeError, orjson.JSONEncodeError):
                    continue
                if name.startswith(("k:", "v:")):
                    names = tuple(sorted(as_map(value))) if name[0] == "k" else ()
                    index.setdefault(names, {})[key] = child
        return self._indexes[id(fields)]
