"""All the feeds of one cluster while it stays ready, and what pages are told of them."""

import logging
import time
from collections import defaultdict
from datetime import datetime

from resources.models import Cluster, Kind, State
from resources.models.batches import batches
from resources.sources.cluster.collection import EVENTS
from resources.sync.follow import timings
from resources.sync.follow.catalog import Catalog
from resources.sync.follow.event_feed import EventFeed
from resources.sync.follow.failures import Complaint
from resources.sync.follow.leases import Dismissed
from resources.sync.follow.link import Link
from resources.sync.follow.objects import KindMirror, Standing

logger = logging.getLogger(__name__)


class Session:
    def __init__(self, link: Link, ready_at: datetime) -> None:
        self.link = link
        # When /readyz last passed. An open watch proves nothing beyond that.
        self.ready_at = ready_at
        self._catalog = Catalog(link)
        self._events = [
            EventFeed(self._catalog, each) for each in EVENTS.within(link.cluster.namespaces)
        ]
        self._crd_trouble = Complaint(logger, f"{link.cluster}: CRDs")
        self._event_trouble = Complaint(logger, f"{link.cluster}: Events")
        self._published: object = None
        self._confirm_at = 0.0
        self._confirmed: set[KindMirror] = set()
        self._announced = False

    def start(self) -> None:
        for feed in (self._catalog, *self._events):
            feed.start()

    def stop(self) -> None:
        self.link.ended.set()
        for feed in (self._catalog, *self._events):
            feed.stop()

    def publish(self) -> bool:
        """Write what has changed, and every few seconds confirm what has not. True if it wrote."""
        due, ready_at = time.monotonic() >= self._confirm_at, self.ready_at
        mirrors = self._catalog.mirrors()
        changed: dict[KindMirror, Standing] = {}
        confirmed: defaultdict[datetime, list[KindMirror]] = defaultdict(list)
        for mirror in mirrors:
            standing, proven_at = mirror.standing(ready_at)
            if standing and standing != mirror.published:
                changed[mirror] = standing
            if proven_at and (due or mirror in changed or mirror not in self._confirmed):
                confirmed[proven_at].append(mirror)
        error, events_error, complete = summary = self._summary()
        if not (due or changed or confirmed or summary != self._published):
            return False
        with self.link.writing():
            fields: dict[str, object] = {"error": error, "events_error": events_error}
            if complete and not error:
                fields["confirmed_at"] = ready_at
            if not Cluster.objects.filter(pk=self.link.cluster.pk).update(**fields):
                raise Dismissed  # It was forgotten meanwhile.
            _write_kinds(changed, confirmed)
        self._published = summary
        if due:
            self._confirm_at = time.monotonic() + timings.CONFIRM
            self._confirmed.intersection_update(mirrors)
        self._confirmed.update(*confirmed.values())
        self._crd_trouble.note(error)
        self._event_trouble.note(events_error)
        for mirror, standing in changed.items():
            self._log(mirror, standing)
            mirror.published = standing
        if complete and not self._announced:
            self._announce(self._catalog.mirrors())
        return True

    def _summary(self) -> tuple[str, str, bool]:
        crds = self._catalog.failure
        events = next(filter(None, (feed.failure for feed in self._events)), None)
        complete = self._catalog.complete.is_set()
        return crds.message if crds else "", events.message if events else "", complete

    def _log(self, mirror: KindMirror, standing: Standing) -> None:
        subject = f"{self.link.cluster}: {mirror.kind.crd.name}"
        if standing.state is mirror.published.state and mirror.published.error:
            return  # The same trouble in other words.
        if standing.error:
            logger.warning("%s is %s. %s", subject, standing.state, standing.error)
        elif mirror.published.error or self._announced:
            logger.info("%s is %s.", subject, standing.state)

    def _announce(self, mirrors: list[KindMirror]) -> None:
        """One line for the kinds that a start or an outage made current together."""
        if all(mirror.standing(self.ready_at)[0] == mirror.published for mirror in mirrors):
            self._announced = True
            current = sum(mirror.published.state is State.CURRENT for mirror in mirrors)
            logger.info("%s: %d of %d kinds are current.", self.link.cluster, current, len(mirrors))


def _write_kinds(
    changed: dict[KindMirror, Standing], confirmed: dict[datetime, list[KindMirror]]
) -> None:
    for mirror, standing in changed.items():
        mirror.row().update(state=standing.state.value, error=standing.error)
    for proven_at, mirrors in confirmed.items():
        for ids in batches([mirror.kind.pk for mirror in mirrors]):
            rows = Kind.objects.filter(pk__in=ids).exclude(confirmed_at__gte=proven_at)
            rows.update(confirmed_at=proven_at)
