"""Tells a route of what cannot be read, so that its silence means that all is well."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from dashboard.notify.messages import Event, Message, about_unread
from dashboard.notify.models import Announcement
from dashboard.notify.news import News, last_told
from resources.models import State
from resources.queries.kinds import ClusterState, KindState, unchecked
from resources.queries.problems import Problems

# A restart, or one failed request, leaves a cluster unread for about this long.
STEADY = timedelta(seconds=10)

_ALL = "*"


class UnreadClusters:
    """`noted` are the announcements that have changed without news, and `dropped` those to end."""

    def __init__(self, problems: Problems, after: timedelta, base: str) -> None:
        self._problems, self._after, self._base = problems, max(after, STEADY), base
        self.noted: list[Announcement] = []
        self.dropped: list[Announcement] = []

    def news(self, stored: Iterable[Announcement]) -> Iterator[News]:
        known, now = {one.cluster: one for one in stored}, self._problems.now
        unread = unchecked(self._problems.kinds.values())
        for cluster in self._problems.clusters:
            one = known.pop(cluster.name, None)
            kinds = [kind for kind in unread if kind.cluster == cluster.name]
            failing = [kind for kind in kinds if kind.state is not State.SYNCING]
            # A list that has begun is no proof yet that the trouble is over.
            if cluster.state in (State.IMPORTED, State.SYNCING) or (kinds and not failing):
                continue
            stamp = " ".join(kind.name for kind in failing) if cluster.trusted else _ALL
            if one or stamp:
                one = one or Announcement(cluster=cluster.name, at=now)
                yield from self._compare(one, stamp, cluster, failing)
        for one in known.values():
            yield from self._end(one, now, "Kindsight has forgotten this cluster.")

    def _compare(
        self, one: Announcement, stamp: str, cluster: ClusterState, kinds: list[KindState]
    ) -> Iterator[News]:
        if stamp != one.stamp:
            # Until the route is told, its time counts from the first trouble, whichever that was.
            one.at, one.stamp = self._problems.now if one.told else one.at, stamp
            self.noted.append(one)
        if not stamp:
            yield from self._end(one, one.at + STEADY, "It can be read again.")
        elif not one.told or (
            one.error != stamp and (one.error == _ALL or set(stamp.split()) - {*one.error.split()})
        ):
            yield News(one, one.at + self._after, partial(self._say, one, cluster, kinds))

    def _say(self, one: Announcement, cluster: ClusterState, kinds: list[KindState]) -> Message:
        one.error, event = one.stamp, Event.CHANGED if one.told else Event.OPENED
        names = [kind.name for kind in kinds] if cluster.trusted else []
        error = kinds[0].error if cluster.trusted else cluster.error
        since = last_told(one).began_at if one.told else one.at
        return about_unread(event, cluster.name, names, error, since, self._base)

    def _end(self, one: Announcement, due_at: datetime, why: str) -> Iterator[News]:
        if not one.told:
            self.dropped.append(one)
            return
        ended = last_told(one).ended(why)
        title = ended.title.replace("cannot be read", "could not be read")
        yield News(one, due_at, partial(replace, ended, title=title))
