"""What the threads that read one cluster share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from resources.models import Cluster
from resources.reading.pipeline import Rules
from resources.sources.cluster.client import Client
from resources.sync.follow.leases import Dismissed, Held

LISTS_AT_ONCE = 4
LONGEST_TURN = 2


@dataclass(frozen=True)
class Link:
    """Lasts while the cluster stays ready. After an outage, all begins again on a new one."""

    cluster: Cluster
    client: Client
    lease: Held
    rules: Rules
    ended: threading.Event = field(default_factory=threading.Event)
    _turns: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(LISTS_AT_ONCE))

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.lease.writing():
            # Checked under the lease's lock, so nothing lands after what a successor has written.
            if self.ended.is_set():
                raise Dismissed
            yield

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Spreads out the lists. A turn runs out, so that kinds which hang hold up no others."""
        self._turns.acquire()
        once = threading.Lock()

        def give_back() -> None:
            if once.acquire(blocking=False):
                self._turns.release()

        timer = threading.Timer(LONGEST_TURN, give_back)
        timer.daemon = True
        try:
            timer.start()
            yield
        finally:
            timer.cancel()
            give_back()
