"""Lists one collection, then watches it, and recovers from whatever goes wrong."""

import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from http import HTTPStatus

from django.conf import settings
from django.utils import timezone

from resources.sources.cluster.collection import Collection, Notice, Page, Watch
from resources.sources.cluster.errors import ClusterError, Cut, Hung, Loading
from resources.sync.follow import timings
from resources.sync.follow.backlog import Backlog
from resources.sync.follow.failures import Failure, failure_of, pause
from resources.sync.follow.leases import Dismissed
from resources.sync.follow.link import Link
from resources.sync.store import gaps


class Feed(ABC):
    """Runs in a thread of its own. Subclasses say what to do with what it brings."""

    def __init__(self, link: Link, collection: Collection) -> None:
        self.link, self.collection = link, collection
        # Whether a watch is open, and else when the last list proved the mirror true.
        self.watching = False
        self.proven_at: datetime | None = None
        self.failure: Failure | None = None
        self.failed_at = timezone.now()

        self._stopped = threading.Event()
        self._open: Watch | None = None
        self._backlog: Backlog | None = None
        self._cursor: str | None = None  # none: ask `stored_cursor`
        self._list_at = 0.0
        self._missed = ""  # the reason for a gap that is still to be recorded
        self._polling = False
        self._failures = 0
        self._failing_since = self._opened_at = 0.0

    def stored_cursor(self) -> str:
        return ""

    def can_verify(self) -> bool:
        """Whether a list at the cursor would spare the history a gap."""
        return False

    def note_gap(self, reason: str) -> None:  # noqa: B027 (only objects have a history)
        pass

    @abstractmethod
    def take_list(self, pages: Iterator[Page], exact: bool) -> str:
        """Store a whole list, and return its cursor."""

    @abstractmethod
    def take_notices(self, notices: list[Notice]) -> None: ...

    def true_at(self, ready_at: datetime) -> datetime | None:
        """When the mirror last equalled the cluster, given when that was last ready."""
        if not self.watching:
            return self.proven_at and min(self.proven_at, ready_at)
        behind_since = self._backlog.behind_since if self._backlog else None
        return min(behind_since or ready_at, ready_at)

    def start(self) -> None:
        try:
            threading.Thread(target=self._run, name=self.collection.path, daemon=True).start()
        except RuntimeError as error:
            self.failure = failure_of(error)

    def stop(self) -> None:
        self._stopped.set()
        if watch := self._open:
            watch.abort()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.link.writing():
            self._check_running()
            yield

    def rest(self, seconds: float) -> None:
        """Take a complete list as proof for now, and wait until the next one."""
        self.failure, self._failures = None, 0
        self._stopped.wait(seconds * random.uniform(0.8, 1))

    def follow(self) -> None:
        """One list if it is due, and one watch."""
        if self._cursor is None:
            self._cursor = self.stored_cursor()
        if self._cursor and not self.watching and time.monotonic() >= self._list_at:
            # A list of the newest state would skip these changes.
            self._replay()
        if self._missed:
            self.note_gap(self._missed)
            self._missed = ""
        if not self._cursor or time.monotonic() >= self._list_at:
            self._list()
        began = time.monotonic()
        self._watch(random.randint(*timings.WATCH), steady=True)
        # A server that ends each watch at once must not be asked in a tight loop.
        self._stopped.wait(began + timings.BACKOFF[0] - time.monotonic())

    def _run(self) -> None:
        while self._is_running():
            try:
                self.follow()
            except Dismissed:
                return
            except Exception as error:
                if self._is_running():
                    self._stopped.wait(self._recover(error))

    def _is_running(self) -> bool:
        return not (self._stopped.is_set() or self.link.ended.is_set())

    def _check_running(self) -> None:
        if not self._is_running():
            raise Dismissed

    def _replay(self) -> None:
        try:
            self._watch(timings.REPLAY, steady=False)
        except Loading:
            # A cache that never fills has nothing to replay, and only a list says what it lacks.
            if not self.failure:
                raise

    def _list(self) -> None:
        self.watching = False
        with self.link.turn():
            self._check_running()
            if not (self._cursor and self.can_verify() and self._verify(self._cursor)):
                began, self._cursor = timezone.now(), ""
                self._cursor = self.take_list(self.collection.pages(self.link.client), False)
                self.proven_at = began
        period = settings.RELIST_EVERY.total_seconds()
        self._list_at = time.monotonic() + period * random.uniform(0.9, 1.1)

    def _verify(self, cursor: str) -> bool:
        """List the state at the cursor, which must equal the mirror.

        That exposes a restored etcd, where an old cursor resumes without an error. Unlike a list
        of the newest state, it skips no change between the last watch and the next.
        """
        try:
            self.take_list(self.collection.pages(self.link.client, at=cursor), True)
        except ClusterError as error:
            # 410: the version is compacted. 504: it lies in the future of a restored etcd.
            if error.status in (0, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
                raise
            return False
        return True

    def _watch(self, seconds: int, steady: bool) -> None:
        try:
            with (
                self.collection.watch(self.link.client, self._cursor or "", seconds) as watch,
                Backlog(self._commit, watch.abort) as backlog,
            ):
                self._open, self._backlog, self._polling = watch, backlog, False
                self._check_running()
                if steady:
                    self.watching, self.failure, self._opened_at = True, None, time.monotonic()
                for notice in watch:
                    backlog.add(notice)
        except ClusterError as error:
            if error.status not in (HTTPStatus.GONE, HTTPStatus.FORBIDDEN):
                raise
            self._cursor, self.watching = "", False
            self._missed = gaps.EXPIRED if error.status == HTTPStatus.GONE else gaps.POLLED
            # The first refusal is followed by a list at once, which may be forbidden too.
            if self._polling:
                self.rest(timings.POLL)
            self._polling = error.status == HTTPStatus.FORBIDDEN
        else:
            if steady:
                self._failures = 0
        finally:
            self._open = None

    def _commit(self, notices: list[Notice]) -> None:
        self.take_notices(notices)
        self._cursor = notices[-1].cursor

    def _recover(self, error: Exception) -> float:
        """Returns the pause before the next attempt."""
        failure = failure_of(error)
        # A commit that failed may have landed all the same, and must not be replayed.
        if not isinstance(error, ClusterError):
            self._cursor = None
        # A watch that was merely cut or put off resumes. Else the server may have been restored.
        elif not isinstance(error, Cut) and error.status != HTTPStatus.TOO_MANY_REQUESTS:
            self._list_at = 0
        now = time.monotonic()
        if not self._failures or (self.watching and self._opened_at + timings.GRACE < now):
            self._failures, self._failing_since = 0, now
        self.watching = False
        self._failures += 1
        forbidden = isinstance(error, ClusterError) and error.status == HTTPStatus.FORBIDDEN
        if forbidden or isinstance(error, Hung) or now - self._failing_since >= timings.GRACE:
            if not self.failure:
                self.failed_at = timezone.now()
            message = self.link.rules.redactor.text(failure.message)
            self.failure = failure if forbidden else replace(failure, message=message)
            self._list_at, self._missed = 0, gaps.FAILING
        return pause(self._failures, timings.BACKOFF, failure)
