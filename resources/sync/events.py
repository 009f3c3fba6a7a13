"""Stores the Kubernetes Events that are about custom resources."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

from django.db.models import QuerySet

from resources.models import Body, Cluster, Event, Kind, Resource
from resources.models.batches import BATCH, batches
from resources.models.rows import RANK
from resources.reading.events import ObjectEvent, read_event
from resources.reading.manifest import MAX_NAME, Manifest, as_map, as_text, clean, dig, group_of
from resources.reading.pipeline import Rules
from resources.reading.redaction import masks_in
from resources.reading.verdicts import Verdict
from resources.sync.kinds import reader_of
from resources.sync.store import store_again

_CHANGING = ["type", "reason", "message", "source", "count", "first_at", "last_at"]
_NOTABLY = timedelta(minutes=2)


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
    named = Kind.objects.filter(cluster=cluster, title__in={title for _, _, title, _ in wanted})
    masks = masks_by_uid(named, (uid for *_, uid in wanted))
    events = {}
    lapses: dict[str, datetime] = {}
    for manifest, group, title, uid in wanted:
        told = read_event(manifest, now, partial(rules.redactor.text, masks=masks[uid]))
        if told.keeps_failing():
            lapses[uid] = max(told.lapses_at, lapses.get(uid, told.lapses_at))
        event = _event(manifest, told)
        event.cluster, event.about_group, event.about_kind = cluster, group, title
        events[event.uid] = event
    Event.objects.bulk_create(
        events.values(),
        batch_size=BATCH,
        update_conflicts=True,
        unique_fields=["cluster", "uid"],
        update_fields=_CHANGING,
    )
    _heed(named, lapses, now, rules)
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


def _event(manifest: Manifest, told: ObjectEvent) -> Event:
    def text(*keys: str) -> str:
        return clean(as_text(dig(manifest, *keys)), MAX_NAME)

    about_namespace = text("involvedObject", "namespace")
    return Event(
        uid=text("metadata", "uid") or f"{about_namespace}/{text('metadata', 'name')}",
        about_uid=text("involvedObject", "uid"),
        about_namespace=about_namespace,
        about_name=text("involvedObject", "name"),
        **vars(told),
    )


def _heed(kinds: QuerySet[Kind], lapses: dict[str, datetime], now: datetime, rules: Rules) -> None:
    """Assess anew the waiting objects whose Warnings now count, or count for notably longer."""
    waiting = [RANK[Verdict.PROGRESSING], RANK[Verdict.UNKNOWN]]
    ids = defaultdict(list)
    for some in batches(sorted(lapses)):
        rows = Resource.objects.filter(kind__in=kinds, uid__in=some, rank__in=waiting)
        for kind_id, pk, uid, until in rows.values_list("kind", "id", "uid", "degraded_until"):
            if not until or lapses[uid] - until > _NOTABLY:
                ids[kind_id].append(pk)
    for kind in Kind.objects.filter(pk__in=ids).order_by("id"):
        store_again(kind, ids[kind.pk], now, reader_of(kind, rules))
