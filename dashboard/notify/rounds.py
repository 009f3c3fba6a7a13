"""Announces and sends. Each route has a thread of its own, so none waits for another."""

import logging
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache, partial

from django.conf import settings
from django.utils import timezone

from dashboard.notify import outbox
from dashboard.notify.announcing import announce
from dashboard.notify.messages import MESSAGES, a_test
from dashboard.notify.models import Notice
from dashboard.notify.routes import Route
from dashboard.notify.sending import Undelivered, send
from resources.sync.connections import borrowed
from resources.sync.failures import Complaint, failure_of

logger = logging.getLogger(__name__)

# In seconds. A team has a round at each tick instead.
EVERY = 1.0
# A receiver that answers byte by byte trips no timeout of the socket.
LONGEST_ATTEMPT = 60.0
DEFAULT_BASE = "http://127.0.0.1:8420"

_busy: defaultdict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)


def base_url(listening: str = DEFAULT_BASE) -> str:
    return str(settings.PUBLIC_URL or listening).rstrip("/")


def keep_notifying(listening: str) -> None:
    def rounds() -> None:
        while True:
            time.sleep(EVERY)
            notify(base_url(listening))

    if settings.ROUTES:
        threading.Thread(target=rounds, daemon=True).start()


def notify(base: str) -> None:
    for route in settings.ROUTES:
        _alone("finding news", route, partial(_announce, route, base))
        work = partial(_alone, "sending", route, partial(deliver, route))
        if not _busy["sending", route.name].locked():
            threading.Thread(target=work, daemon=True).start()


def deliver(route: Route) -> None:
    """Sends until nothing is due."""
    while True:
        with borrowed(for_long=True):
            notice = outbox.claim(route)
        if not notice:
            return
        failure = _attempt(route, notice)
        with borrowed(for_long=True):
            outbox.finish(notice, failure, timezone.now())
        _complaint(f"The route {route.name}").note(str(failure or ""))


def send_test(route: Route) -> Undelivered | None:
    """At once, and past the outbox, so that it needs no server or worker."""
    failure = None
    try:
        send(route, str(uuid.uuid4()), [a_test(route.name, timezone.now(), base_url())])
    except Undelivered as error:
        failure = error
    outbox.record(outbox.state_of(route).pk, failure, timezone.now())
    return failure


def _announce(route: Route, base: str) -> None:
    with borrowed(for_long=True):
        announce(route, timezone.now(), base)


def _attempt(route: Route, notice: Notice) -> Undelivered | None:
    outcome: Future[Undelivered | None] = Future()

    def run() -> None:
        try:
            send(route, notice.uuid, MESSAGES.validate_json(notice.messages))
        except Undelivered as failure:
            outcome.set_result(failure)
        except Exception as error:
            outcome.set_result(Undelivered(failure_of(error).message))
        else:
            outcome.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    deadline = time.monotonic() + LONGEST_ATTEMPT
    while not wait([outcome], outbox.CLAIM.total_seconds() / 3).done:
        if time.monotonic() > deadline:
            return Undelivered("The receiver did not answer in time.")
        with borrowed(for_long=True):
            outbox.renew(notice)
    return outcome.result()


def _alone(doing: str, route: Route, work: Callable[[], None]) -> None:
    """Does nothing if this process is at it already."""
    if not (lock := _busy[doing, route.name]).acquire(blocking=False):
        return
    trouble = _complaint(f"The route {route.name}, while {doing}")
    try:
        work()
        trouble.note("")
    except Exception as error:
        trouble.note(failure_of(error).message)
    finally:
        lock.release()


@cache
def _complaint(subject: str) -> Complaint:
    return Complaint(logger, subject)
