"""Commits a watch's events in batches, which grow when the database falls behind."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Self

from django.utils import timezone

from resources.models.batches import BATCH
from resources.reading.manifest import as_text, dig
from resources.sources.cluster.collection import Notice
from resources.sync.follow import timings

MAX_BYTES = 4_000_000
# Changes to one object are stored one after another, and a transaction must stay short.
MAX_REPEATS = 20


class Backlog:
    """Leaving the `with` waits for the last commit, and raises what a commit raised."""

    def __init__(self, commit: Callable[[list[Notice]], None], abort: Callable[[], None]) -> None:
        self._commit, self._abort = commit, abort
        self._changed = threading.Condition()
        # When the oldest event that is not committed yet arrived.
        self.behind_since: datetime | None = None
        self._pending: list[Notice] = []
        self._pending_since: datetime | None = None
        self._bytes = 0
        self._draining = False
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._draining)
        if self._error:
            raise self._error

    def add(self, notice: Notice) -> None:
        # All that a quiet kind ever brings is a bookmark, which deserves no thread.
        if not (notice.manifest or self._draining or self._error):
            self._commit([notice])
            return
        with self._changed:
            self._changed.wait_for(
                lambda: self._error or (len(self._pending) < BATCH and self._bytes < MAX_BYTES)
            )
            if self._error:
                raise self._error
            self._pending_since = self._pending_since or timezone.now()
            self._pending.append(notice)
            self._bytes += notice.size
            # A thread only while events flow: most kinds are quiet.
            if not self._draining:
                threading.Thread(target=self._drain, daemon=True).start()
                self._draining = True

    def _drain(self) -> None:
        while True:
            with self._changed:
                batch, self._pending, self._bytes = self._pending, [], 0
                self.behind_since, self._pending_since = self._pending_since, None
                self._draining = bool(batch) and not self._error
                self._changed.notify_all()
                if not self._draining:
                    return
            try:
                for part in _parts(batch):
                    self._commit(part)
            except Exception as error:
                self._error = error
                self._abort()
            time.sleep(timings.LINGER)


def _parts(batch: list[Notice]) -> Iterator[list[Notice]]:
    start, seen = 0, Counter[str]()
    for index, notice in enumerate(batch):
        uid = as_text(dig(notice.manifest, "metadata", "uid"))
        if seen[uid] == MAX_REPEATS:
            yield batch[start:index]
            start, seen = index, Counter()
        seen[uid] += 1
    yield batch[start:]
