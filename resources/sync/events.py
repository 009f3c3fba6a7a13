"""Stores the Kubernetes Events that are about custom resources."""

from collections import defaultdict
from collections.abc import Iterable, Set
from datetime import datetime

from django.db.models import QuerySet

from resources.models import Body, Cluster, Event, Kind
from resources.models.batches import BATCH, batches
from resources.reading.manifest import Manifest, as_map, as_text, as_time, dig, group_of
from resources.reading.pipeline import MAX_MESSAGE, MAX_NAME, Rules, clean
from resources.reading.redaction import masks_in

_CHANGING = ["type", "reason", "message", "source", "count", "first_at", "last_at"]


def store_events(
    cluster: Cluster, manifests: Iterable[Manifest], now: datetime, rules: Rules
) -> int:
    """Store those that are about a mirrored kind, within `writing()`. Returns how many."""
    kinds = set(Kind.objects.filter(cluster=cluster).values_list("crd__group", "title"))
    # Some controllers leave out the apiVersion of the object that they report on.
    groups = {title: group for group, title in kinds}
    wanted = []
    for manifest in manifests:
        about = as_map(manifest.get("involvedObject"))
        title, api_version = as_text(about.get("kind")), about.get("apiVersion")
        group = group_of(api_version) if api_version else groups.get(title, "")
        if (group, title) in kinds and not _crosses_namespaces(manifest):
            wanted.append((manifest, group, title, clean(as_text(about.get("uid")), MAX_NAME)))
    masks = masks_by_uid(
        Kind.objects.filter(cluster=cluster, title__in={title for _, _, title, _ in wanted}),
        (uid for *_, uid in wanted),
    )
    events = {}
    for manifest, group, title, uid in wanted:
        event = _event(manifest, now, rules, masks[uid])
        event.cluster, event.about_group, event.about_kind = cluster, group, title
        events[event.uid] = event
    Event.objects.bulk_create(
        events.values(),
        batch_size=BATCH,
        update_conflicts=True,
        unique_fields=["cluster", "uid"],
        update_fields=_CHANGING,
    )
    return len(events)


def masks_by_uid(kinds: QuerySet[Kind], uids: Iterable[str]) -> defaultdict[str, set[str]]:
    """The masks in stored objects. An Event may quote what they hide."""
    masks: defaultdict[str, set[str]] = defaultdict(set)
    for some in batches(sorted(set(uids) - {""})):
        bodies = Body.objects.filter(resource__kind__in=kinds, resource__uid__in=some)
        for uid, text in bodies.values_list("resource__uid", "manifest").iterator():
            masks[uid] |= masks_in(text)
    return masks


def _crosses_namespaces(event: Manifest) -> bool:
    """The server lets an Event with an `eventTime` name an object in any namespace."""
    own, other = dig(event, "metadata", "namespace"), dig(event, "involvedObject", "namespace")
    return bool(own and other and own != other)


def _event(manifest: Manifest, now: datetime, rules: Rules, masks: Set[str]) -> Event:
    def text(*keys: str) -> str:
        return clean(as_text(dig(manifest, *keys)), MAX_NAME)

    def time(*keys: str) -> datetime | None:
        return as_time(dig(manifest, *keys))

    first = time("firstTimestamp") or time("eventTime") or time("metadata", "creationTimestamp")
    count = dig(manifest, "series", "count") or manifest.get("count")
    about_namespace = text("involvedObject", "namespace")
    return Event(
        uid=text("metadata", "uid") or f"{about_namespace}/{text('metadata', 'name')}",
        about_uid=text("involvedObject", "uid"),
        about_namespace=about_namespace,
        about_name=text("involvedObject", "name"),
        type=text("type"),
        reason=rules.redactor.text(text("reason")),
        message=clean(rules.redactor.text(as_text(manifest.get("message")), masks), MAX_MESSAGE),
        source=text("reportingComponent") or text("source", "component"),
        count=count if isinstance(count, int) and 0 < count < 2**63 else 1,
        first_at=first or now,
        last_at=time("series", "lastObservedTime") or time("lastTimestamp") or first or now,
    )
