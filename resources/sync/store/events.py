"""Stores the Kubernetes Events that are about custom resources."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

from django.db.models import QuerySet

from resources.models import Cluster, Event, Kind, Resource
from resources.models.batches import BATCH, batches
from resources.models.rows import RANK
from resources.reading.events import read_event
from resources.reading.manifest import MAX_NAME, Manifest, as_map, as_text, clean, dig, group_of
from resources.reading.pipeline import Rules
from resources.reading.verdicts import Verdict
from resources.sync.store.event_masks import masks_by_event, traces_by_place
from resources.sync.store.kinds import reader_of
from resources.sync.store.objects import store_again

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
            wanted.append((manifest, group, title))
    named = Kind.objects.filter(cluster=cluster, title__in={title for *_, title in wanted})
    # The kind is locked, or an object that is stored meanwhile would miss these Events, and its
    # secrets would not be masked in them.
    list(named.select_for_update(no_key=True).order_by("id").values_list("id"))
    places = [_places(manifest) for manifest, *_ in wanted]
    traces = traces_by_place(named, (place["about_name"] for place in places))
    masks = masks_by_event(cluster, (place["uid"] for place in places))
    events = {}
    lapses: dict[str, datetime] = {}
    for (manifest, group, title), place in zip(wanted, places, strict=True):
        uid, name = place["about_uid"], place["about_name"]
        # An Event about a cluster-scoped object may give its own namespace as the object's.
        known = traces[place["about_namespace"], name] | traces["", name] | masks[place["uid"]]
        told = read_event(manifest, now, partial(rules.redactor.text, masks=known))
        if told.keeps_failing():
            lapses[uid] = max(told.lapses_at, lapses.get(uid, told.lapses_at))
        event = Event(**place, **vars(told))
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


def _crosses_namespaces(event: Manifest) -> bool:
    """The server lets an Event with an `eventTime` name an object in any namespace."""
    own, other = dig(event, "metadata", "namespace"), dig(event, "involvedObject", "namespace")
    return bool(own and other and own != other)


def _places(manifest: Manifest) -> dict[str, str]:
    """The columns that identify an Event and its object."""

    def text(*keys: str) -> str:
        return clean(as_text(dig(manifest, *keys)), MAX_NAME)

    about_namespace = text("involvedObject", "namespace")
    return {
        "uid": text("metadata", "uid") or f"{about_namespace}/{text('metadata', 'name')}",
        "about_uid": text("involvedObject", "uid"),
        "about_namespace": about_namespace,
        "about_name": text("involvedObject", "name"),
    }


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
