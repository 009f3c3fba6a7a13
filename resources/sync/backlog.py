"""Commits a watch's events in batches, which grow when the database falls behind."""

import threading
import time
from collections.abc import Callable
from typing import Self

from resources.sources.cluster.collection import Notice
from resources.sync import timings
from resources.sync.store import BATCH

MAX_BYTES = 4_000_000


class Backlog:
    """Leaving the `with` waits for the last commit, and raises what a commit raised."""

    def __init__(self, commit: Callable[[list[Notice]], None], abort: Callable[[], None]) -> None:
        self._commit, self._abort = commit, abort
        self._changed = threading.Condition()
        self._pending: list[Notice] = []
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
        with self._changed:
            self._changed.wait_for(
                lambda: self._error or (len(self._pending) < BATCH and self._bytes < MAX_BYTES)
            )
            if self._error:
                raise self._error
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
                self._draining = bool(batch) and not self._error
                self._changed.notify_all()
                if not self._draining:
                    return
            try:
                self._commit(batch)
            except Exception as error:
                self._error = error
                self._abort()
            time.sleep(timings.LINGER)
