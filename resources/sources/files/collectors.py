"""What collectors record of their own run: when it was, and what they could not read."""

import re
from collections.abc import Iterator
from datetime import datetime

from resources.reading.manifest import Manifest, as_list, as_map, as_text, as_time, dig, maps_in
from resources.sources.files.bundles import Unread

# must-gather writes the time of its start and of its end, as Go prints a time.
TIMESTAMP_FILE = re.compile(r"(^|[/:])timestamp$")
# troubleshoot.sh writes one beside the CRDs, and one among the custom resources.
ERRORS_FILE = re.compile(r"custom-resource[a-z-]*-errors\.json$")

_GO_TIME = re.compile(rb"^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)? ([-+]\d{4}) ", re.MULTILINE)


def gathered_at(data: bytes) -> Iterator[datetime | None]:
    return (as_time((time + zone).decode()) for time, zone in _GO_TIME.findall(data))


def heartbeats(manifest: Manifest) -> Iterator[datetime | None]:
    """Times that the cluster itself keeps renewing, so that the latest is close to the dump's."""
    kind, namespace = manifest["kind"], dig(manifest, "metadata", "namespace")
    if kind == "Lease" and namespace == "kube-node-lease":
        yield as_time(dig(manifest, "spec", "renewTime"))
    for one in maps_in(dig(manifest, "status", "conditions")) if kind == "Node" else ():
        if (one.get("type"), one.get("status")) == ("Ready", "True"):
            yield as_time(one.get("lastHeartbeatTime"))


def collector_errors(document: object, file: str) -> Iterator[Unread]:
    """The document is a list of errors, or a map of them by the CRD's name."""
    for crd, error in (*as_map(document).items(), *((None, one) for one in as_list(document))):
        if as_text(error):
            yield Unread(None, crd, f"{file}: the collector failed with: {error}")
