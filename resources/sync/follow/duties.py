"""The task bodies, which threads and Celery workers share."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from django import db
from django.conf import settings
from django.utils import timezone

from resources.incidents.sweep import sweep
from resources.open_files import allow_many_sockets
from resources.sources.cluster import Target
from resources.sync import timings
from resources.sync.connections import borrowed, close_all, end_stalled_transactions
from resources.sync.failures import Complaint, database_trouble, failure_of
from resources.sync.follow import clusters
from resources.sync.follow.follower import Follower
from resources.sync.leases import claim, held_names, lease_of
from resources.sync.upkeep import retention

logger = logging.getLogger(__name__)

MAINTENANCE = "maintenance"
STOP_WITHIN = 1.5

_maintenance_trouble = Complaint(logger, "Maintenance")
_maintaining = threading.Lock()
_sweep_trouble = Complaint(logger, "Incidents")
_sweeping = threading.Lock()
# After this many, a long sweep begins again with the present time.
_ROUNDS = 10


@dataclass(frozen=True)
class Vacancies:
    targets: Sequence[Target] = ()
    maintenance: bool = False


def vacancies(targets: Sequence[Target]) -> Vacancies:
    """The work that nobody holds."""
    try:
        with borrowed():
            end_stalled_transactions()
            held = held_names()
    except db.Error as error:
        database_trouble.note(failure_of(error).message)
        return Vacancies()
    free = [target for target in targets if lease_of(target.context) not in held]
    return Vacancies(free, MAINTENANCE not in held)


def maintain() -> None:
    """The lease is left to expire, which spaces the rounds across all processes."""
    if not _maintaining.acquire(blocking=False):
        return
    try:
        if claim(MAINTENANCE, timings.MAINTAIN):
            with borrowed(for_long=True):
                retention.maintain(timezone.now())
            _maintenance_trouble.note("")
    except Exception as error:
        _maintenance_trouble.note(failure_of(error).message)
    finally:
        _maintaining.release()


def sweep_incidents() -> None:
    if not _sweeping.acquire(blocking=False):
        return
    try:
        with borrowed(for_long=True):
            sweep(timezone.now(), settings.STUCK_AFTER, rounds=_ROUNDS)
        _sweep_trouble.note("")
    except db.Error as error:
        database_trouble.note(failure_of(error).message)
    except Exception as error:
        _sweep_trouble.note(failure_of(error).message)
    finally:
        _sweeping.release()


def report_unattended(target: Target, reason: str) -> None:
    with suppress(db.Error):
        if lease := claim(lease_of(target.context)):
            with lease.writing():
                clusters.record_outage(target, reason)
            lease.release()


class Followers:
    """The followers of one process."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._followers: dict[str, Follower] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._followers)

    def follow(self, target: Target, *, by_force: bool = False) -> None:
        """Mirror a cluster until the lease is lost or `stop` is called. Returns at once if held."""
        allow_many_sockets()
        with self._lock:
            # Its lease may have lapsed while the database was down, and it will renew it.
            if self.stopping.is_set() or target.context in self._followers:
                return
            try:
                lease = claim(lease_of(target.context), by_force=by_force)
            except db.Error as error:
                database_trouble.note(failure_of(error).message)
                return
            if not lease:
                return
            self._followers[target.context] = follower = Follower(target, lease)
        logger.info('%s: reading the context "%s".', target.slug, target.context)
        try:
            if self.stopping.is_set():
                follower.stop()
            follower.run()
        finally:
            del self._followers[target.context]

    def stop(self) -> None:
        """Each follower frees its lease. One that cannot in time leaves it to expire."""
        self.stopping.set()
        deadline = time.monotonic() + STOP_WITHIN
        for follower in list(self._followers.values()):
            follower.stop()
        while (self._followers or self._lock.locked()) and time.monotonic() < deadline:
            time.sleep(0.02)
        close_all()
