"""One round for one route: finds what is new, and puts it into the outbox."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from dashboard.notify import outbox
from dashboard.notify.incidents import Incidents
from dashboard.notify.messages import MESSAGE, Event, Message, about_many
from dashboard.notify.models import Announcement, Notice, RouteState
from dashboard.notify.news import News, last_told
from dashboard.notify.pacing import PACE, Way
from dashboard.notify.routes import Route, RouteType
from dashboard.notify.unread import UnreadClusters
from resources.models.batches import batches
from resources.models.writes import writing
from resources.queries.filters import Filters
from resources.queries.problems import find_problems
from resources.queries.scope import Grant, Scope

# Alertmanager forgets its alerts when it restarts, so all are sent again this often.
RENEW = timedelta(seconds=60)

_Told = tuple[News, Message]


def announce(route: Route, now: datetime, base: str) -> None:
    """`base` is the address that links begin with."""
    state = outbox.state_of(route)
    scope = Scope((Grant(route.clusters, route.namespaces, route.api_groups),))
    filters = Filters(labels=route.labels)
    problems = find_problems(scope, filters, filters.survey(scope, now), now)
    incidents = Incidents(route, problems, base)
    clusters = UnreadClusters(problems, route.after, base)
    stored = list(Announcement.objects.filter(route=state))
    news = [
        *clusters.news([one for one in stored if one.cluster]),
        *incidents.news([one for one in stored if not one.cluster]),
    ]
    pace = PACE.validate_json(state.pace)
    # Alertmanager needs each alert's own labels to route by, and does its own grouping.
    takes_many = route.type is RouteType.ALERTMANAGER
    times = [one.due_at for one in news if one.is_paced]
    way, later = (Way.SINGLY, pace) if takes_many else pace.next(times, now)
    leaving = [n for n in news if n.due_at <= now and not (n.is_paced and way is Way.WAIT)]
    told = [(one, message) for one in leaving if (message := one.message())]
    renews = state.renewed_at <= now - RENEW
    noted = [*incidents.noted, *clusters.noted]
    if not (told or noted or clusters.dropped or renews or later != pace):
        return
    if takes_many:
        lasting = stored if renews and not Notice.objects.filter(route=state).exists() else []
        notices = list(batches(list(_alerts(told, lasting))))
    else:
        notices = [[one] for one in _summarised(told, way, base)]
    with writing():
        is_latest = RouteState.objects.filter(pk=state.pk, round=state.round).update(
            round=state.round + 1,
            pace=PACE.dump_json(later).decode(),
            renewed_at=now if renews else state.renewed_at,
        )
        if is_latest:
            _record(state, told, noted, clusters.dropped)
            outbox.add(state, notices, now)


def _summarised(told: Sequence[_Told], way: Way, base: str) -> Iterator[Message]:
    gathered: defaultdict[Event, list[_Told]] = defaultdict(list)
    for news, message in told:
        if news.is_paced and way is Way.SUMMARY:
            gathered[message.event].append((news, message))
        else:
            yield message
    for event, some in gathered.items():
        yield about_many([message for _, message in some], base) if some[1:] else some[0][1]
        for news, _ in some if some[1:] and event is Event.OPENED else ():
            news.announcement.in_summary = True


def _alerts(told: Sequence[_Told], lasting: Sequence[Announcement]) -> Iterator[Message]:
    """An alert is known by its labels, so it is ended under those that it was opened with."""
    for news, message in told:
        before = last_told(news.announcement) if news.announcement.told else message
        if message.event is Event.CLOSED:
            yield replace(message, labels=before.labels, began_at=before.began_at, fields={})
            continue
        if before.labels != message.labels:
            yield replace(before.ended("It goes on under another root."), fields={})
        yield replace(message, fields={})
    just_told = {news.announcement.pk for news, _ in told}
    yield from (
        replace(last_told(a), fields={}) for a in lasting if a.told and a.pk not in just_told
    )


def _record(
    state: RouteState,
    told: Sequence[_Told],
    noted: Sequence[Announcement],
    dropped: Sequence[Announcement],
) -> None:
    ended, kept = list(dropped), list(noted)
    for news, message in told:
        news.announcement.told = MESSAGE.dump_json(message.without_members()).decode()
        (ended if message.event is Event.CLOSED else kept).append(news.announcement)
    for one in kept:
        one.route = state
        one.save()
    for some in batches([one.pk for one in ended]):
        Announcement.objects.filter(pk__in=some).delete()
