"""Gives each object a name and a uid of its own, and keeps the newest copy of each."""

import hashlib
import uuid
from collections import Counter
from dataclasses import dataclass, field

import orjson

from resources.reading.manifest import Manifest, as_map, as_text, canonical_json, dig, group_of

# Imports recognise their objects by uids derived from this, so it can never change.
_UID_NAMESPACE = uuid.UUID("6d1c0f0e-52b7-4c5e-9a43-7b0e3f8a21d4")


def make_addressable(holder: Manifest) -> bool:
    """Percent-encodes a `name` or `namespace` that no URL could lead to. True if it changed one.

    Kubernetes allows none of these, nor a "%", so the new name is no real object's.
    """
    changed = False
    # Browsers resolve the dots, and the namespace "-" stands for none.
    for key, reserved in (("name", (".", "..")), ("namespace", (".", "..", "-"))):
        text = as_text(holder.get(key))
        if text in reserved:
            holder[key], changed = "".join(f"%{ord(sign):02X}" for sign in text), True
        elif "/" in text:
            holder[key], changed = text.replace("/", "%2F"), True
    return changed


def is_older(one: Manifest, other: Manifest) -> bool:
    return newness(one) < newness(other)


def newness(manifest: Manifest) -> list[int]:
    # resourceVersion is opaque to a client, but in a dump nothing else orders two statuses.
    texts = (str(dig(manifest, "metadata", key)) for key in ("resourceVersion", "generation"))
    return [int(text) if text.isdecimal() and len(text) < 40 else -1 for text in texts]


@dataclass
class Distinct:
    """The objects of one kind. A name that was used again under a new uid is two objects."""

    added: int = 0
    renamed: set[str] = field(default_factory=set)  # each as NAMESPACE/NAME, or NAME
    _copies: dict[tuple[str, str, str], Manifest] = field(default_factory=dict)

    def add(self, manifest: Manifest) -> None:
        self.added += 1
        metadata = manifest["metadata"] = as_map(manifest.get("metadata"))
        # OpenShift Insights writes some objects with their names beside `spec`.
        if not metadata.get("name") and as_text(manifest.get("name")):
            metadata |= {key: manifest[key] for key in ("name", "namespace") if key in manifest}
        for name in ("name", "namespace", "uid", "resourceVersion"):
            if isinstance(metadata.get(name), int | float):  # typed without quotes
                metadata[name] = str(metadata[name]).lower()
        if not as_text(metadata.get("name")):
            digest = hashlib.sha256(canonical_json(manifest))
            prefix = as_text(metadata.get("generateName")) or "unnamed-"
            metadata["name"] = prefix + digest.hexdigest()[:10]
        renamed = make_addressable(metadata)
        namespace, uid = as_text(metadata.get("namespace")), as_text(metadata.get("uid"))
        if renamed:
            self.renamed.add(f"{namespace}/{metadata['name']}".lstrip("/"))
        key = namespace, metadata["name"], uid
        if key not in self._copies or not is_older(manifest, self._copies[key]):
            self._copies[key] = manifest

    @property
    def copies(self) -> tuple[Manifest, ...]:
        return tuple(self._copies.values())

    def namesakes(self) -> list[str]:
        """The names that several uids have, each as NAMESPACE/NAME, or NAME."""
        uids = Counter(f"{namespace}/{name}" for namespace, name, uid in self._copies if uid)
        return sorted(name.lstrip("/") for name, count in uids.items() if count > 1)

    def settle(self, taken: set[str]) -> tuple[Manifest, ...]:
        """The objects by namespace and name, each with a uid that it adds to `taken`."""
        live = {(namespace, name) for namespace, name, uid in self._copies if uid}
        objects = []
        for key in sorted(self._copies):
            (namespace, name, uid), manifest = key, self._copies[key]
            if not uid and (namespace, name) in live:
                continue  # the file from which the live object was applied
            if not uid or uid in taken:
                identity = [group_of(manifest["apiVersion"]), manifest["kind"], *key]
                uid = str(uuid.uuid5(_UID_NAMESPACE, orjson.dumps(identity).decode()))
            manifest["metadata"]["uid"] = uid
            taken.add(uid)
            objects.append(manifest)
        return tuple(objects)
