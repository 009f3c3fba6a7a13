"""Leases, which let one task at a time write a cluster's rows."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from django.db.models import Expression, QuerySet
from django.db.models.functions import Now

from resources.models import Lease
from resources.models.leases import CONTEXT_LEASE
from resources.models.writes import writing
from resources.sources.cluster.reflector import Stopped
from resources.sync import timings
from resources.sync.connections import borrowed


@dataclass(frozen=True)
class Held:
    name: str
    holder: str
    stops: tuple[threading.Event, ...] = ()

    def until(self, stopped: threading.Event) -> "Held":
        """The same lease, for a writer that may also be stopped while the lease lasts."""
        return replace(self, stops=(*self.stops, stopped))

    @property
    def stopped(self) -> bool:
        return any(stop.is_set() for stop in self.stops)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that renews the lease, and whose row lock keeps it to the commit."""
        with borrowed(), writing():
            # Checked under the row's lock, so nothing lands after what a successor has written.
            if not self._row().update(expires_at=_in(timings.LEASE)) or self.stopped:
                raise Stopped
            yield

    def renew(self) -> None:
        with self.writing():
            pass

    def release(self) -> None:
        with borrowed(), writing():
            self._row().delete()

    def _row(self) -> QuerySet[Lease]:
        return Lease.objects.filter(name=self.name, holder=self.holder)


def lease_of(context: str) -> str:
    return CONTEXT_LEASE + context


def claim(name: str, seconds: float = 0, *, by_force: bool = False) -> Held | None:
    """Take a lease if it is free. Force is safe: the old holder's next transaction fails."""
    holder = secrets.token_hex(8)
    with borrowed(), writing():
        values = {"holder": holder, "expires_at": _in(seconds or timings.LEASE)}
        row = Lease.objects.filter(name=name)
        if not row.exists():
            Lease.objects.bulk_create([Lease(name=name, **values)], ignore_conflicts=True)
        elif by_force or _expired(name):
            row.update(**values)
        return Held(name, holder) if row.filter(holder=holder).exists() else None


def void(name: str) -> bool:
    """Remove a lease that is not held, so that a paused holder cannot go on. Needs `writing()`."""
    row = Lease.objects.filter(name=name)
    if _expired(name):
        row.delete()
    return not row.exists()


def held_names() -> set[str]:
    return set(Lease.objects.filter(expires_at__gt=Now()).values_list("name", flat=True))


def _expired(name: str) -> bool:
    # A locked row is being renewed or claimed.
    rows = Lease.objects.select_for_update(skip_locked=True)
    return bool(rows.filter(name=name, expires_at__lte=Now()))


def _in(seconds: float) -> Expression:
    return Now() + timedelta(seconds=seconds)
