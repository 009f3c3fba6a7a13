"""The notices that wait. One worker at a time may send a route's oldest."""

import logging
import uuid
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from dashboard.notify.messages import MESSAGES, Message
from dashboard.notify.models import Notice, RouteState
from dashboard.notify.routes import Route
from dashboard.notify.sending import Undelivered
from resources.models.incidents import AT_ONCE
from resources.models.writes import writing

logger = logging.getLogger(__name__)

# A sender renews its claim while it waits. That of one which was killed ends after this long.
CLAIM = timedelta(seconds=10)
# The pause between attempts doubles from one second to this.
LONGEST_PAUSE = timedelta(seconds=60)
LONGEST_RETRY_AFTER = timedelta(hours=1)
# A notice that the receiver cannot take must not hold up the others for ever.
REJECTIONS = 5
KEPT_FOR = timedelta(days=7)


def state_of(route: Route) -> RouteState:
    if state := RouteState.objects.filter(name=route.name, type=route.type.value).first():
        return state
    with writing():
        return RouteState.objects.get_or_create(name=route.name, type=route.type.value)[0]


def add(state: RouteState, notices: Iterable[Sequence[Message]], now: datetime) -> None:
    texts = (MESSAGES.dump_json(list(messages)).decode() for messages in notices)
    Notice.objects.bulk_create(
        Notice(route=state, uuid=str(uuid.uuid4()), messages=text, made_at=now) for text in texts
    )


def hurry(state: RouteState) -> None:
    Notice.objects.filter(route=state).update(due_at=AT_ONCE)


def claim(route: Route) -> Notice | None:
    waiting = Notice.objects.filter(route__name=route.name, route__type=route.type.value)
    oldest = waiting.order_by("id").values("id")[:1]
    free = Notice.objects.filter(due_at__lte=Now(), claimed_until__lte=Now())
    if not (notice := free.filter(pk__in=oldest).first()):
        return None
    with writing():
        won = free.filter(pk=notice.pk, attempts=notice.attempts).update(
            attempts=F("attempts") + 1, claimed_until=Now() + CLAIM
        )
    notice.attempts += 1
    return notice if won else None


def renew(notice: Notice) -> None:
    with writing():
        _claimed(notice).update(claimed_until=Now() + CLAIM)


def finish(notice: Notice, failure: Undelivered | None, now: datetime) -> None:
    with writing():
        record(notice.route_id, failure, now)
        if not failure:
            Notice.objects.filter(pk=notice.pk).delete()
        elif failure.rejected and notice.attempts >= REJECTIONS:
            logger.error("A notice is dropped, since its receiver rejects it: %s", failure)
            _claimed(notice).delete()
        else:
            pause = min(timedelta(seconds=2 ** min(notice.attempts - 1, 10)), LONGEST_PAUSE)
            pause = max(pause, min(failure.retry_after, LONGEST_RETRY_AFTER))
            _claimed(notice).update(claimed_until=AT_ONCE, due_at=Now() + pause)


def record(state: int, failure: Undelivered | None, now: datetime) -> None:
    row = RouteState.objects.filter(pk=state)
    if failure:
        row.update(failed=F("failed") + 1, failed_at=now, error=str(failure))
    else:
        row.update(delivered=F("delivered") + 1, delivered_at=now)


def prune(now: datetime) -> None:
    """A route is forgotten only after a week, since workers may differ in their --config."""
    with writing():
        if dropped := Notice.objects.filter(made_at__lt=now - KEPT_FOR).delete()[0]:
            logger.error("%d notices are dropped, after a week without a delivery.", dropped)
        unused = RouteState.objects.filter(renewed_at__lt=now - KEPT_FOR)
        unused.exclude(name__in=[route.name for route in settings.ROUTES]).delete()


def _claimed(notice: Notice) -> QuerySet[Notice]:
    """Each claim counts an attempt, so the number tells whose it is."""
    return Notice.objects.filter(pk=notice.pk, attempts=notice.attempts)
