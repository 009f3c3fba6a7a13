"""Tells the terminal how the sync goes, from what the sync has stored."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count

from django.db import OperationalError, close_old_connections
from django.db.models import Sum
from django.utils import timezone
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from dashboard.cli.terminal import counted, plain
from resources.models import Cluster, Kind, State, Tally

TICK_SECONDS = 0.5
# Without a terminal, a line of progress comes once in this many ticks.
TICKS_PER_LINE = 10
# Until then, a cluster with no kinds may just not have been asked for them yet.
DISCOVERY = timedelta(seconds=5)
_UNREAD = (State.FORBIDDEN, State.FAILED)


@dataclass(frozen=True)
class Standing:
    """How far one cluster's sync has come."""

    kinds: int
    listed: int
    unread: int
    objects: int
    expected: int

    @property
    def settled(self) -> int:
        return self.listed + self.unread

    def under_way(self) -> str:
        objects = counted(self.objects, "object")
        if self.expected > self.objects:
            objects = f"{self.objects:,} of at least {counted(self.expected, 'object')}"
        return f"{self.settled:,} of {counted(self.kinds, 'kind')}, {objects}"

    def outcome(self) -> str:
        text = f"synced {counted(self.objects, 'object')} of {counted(self.listed, 'kind')}."
        if self.unread:
            text += f" {counted(self.unread, 'kind')} could not be read; the overview says why."
        return text


def standing_of(cluster: Cluster, started: datetime) -> Standing:
    kinds = Kind.objects.filter(cluster=cluster, removed_at=None)
    tallies = Tally.objects.filter(kind__cluster=cluster).values_list("kind")
    stored = dict(tallies.annotate(total=Sum("count")))
    rows = list(kinds.values_list("id", "state", "confirmed_at", "expected"))
    return Standing(
        kinds=len(rows),
        listed=sum(state == State.CURRENT and at >= started for _, state, at, _ in rows if at),
        unread=sum(state in _UNREAD for _, state, _, _ in rows),
        objects=sum(stored.values()),
        expected=sum(max(stored.get(pk, 0), expected or 0) for pk, _, _, expected in rows),
    )


class Report:
    """Says each thing once: a cluster's error, its end, and the outcome of the first sync."""

    def __init__(self, slugs: Sequence[str], console: Console) -> None:
        self.started = timezone.now()
        self.console = console
        self.bars = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[figures]}", markup=False),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not console.is_terminal,
        )
        self.errors = dict.fromkeys(slugs, "")
        self.syncing = {slug: self.bars.add_task(slug, total=None, figures="") for slug in slugs}

    def update(self, with_lines: bool) -> None:
        for cluster in Cluster.objects.filter(slug__in=self.errors):
            if cluster.error != self.errors[cluster.slug]:
                self.errors[cluster.slug] = cluster.error
                self._say(cluster, cluster.error or "the cluster answers again.")
            if cluster.slug in self.syncing:
                self._advance(cluster, with_lines)

    def _advance(self, cluster: Cluster, with_lines: bool) -> None:
        bar = self.syncing[cluster.slug]
        self.bars.update(bar, visible=not cluster.error)
        if cluster.error or not cluster.confirmed_at or cluster.confirmed_at < self.started:
            return
        standing = standing_of(cluster, self.started)
        if not standing.kinds and timezone.now() - self.started < DISCOVERY:
            return
        if standing.settled == standing.kinds:
            self.bars.remove_task(self.syncing.pop(cluster.slug))
            self._say(cluster, standing.outcome())
            return
        figures = standing.under_way()
        self.bars.update(bar, total=standing.kinds, completed=standing.settled, figures=figures)
        if with_lines and not self.console.is_terminal:
            self._say(cluster, f"syncing, {figures}")

    def _say(self, cluster: Cluster, text: str) -> None:
        self.console.out(plain(f"{cluster.slug}: {text}"), highlight=False)


def follow_sync(slugs: Sequence[str]) -> None:
    """Reports until it is interrupted."""
    report = Report(slugs, Console())
    report.console.out(
        f"Syncing {', '.join(slugs)}. Pages work meanwhile. Ctrl-C stops Kindsight."
        if slugs
        else "Serving what is stored, and syncing nothing. Ctrl-C stops Kindsight.",
        highlight=False,
    )
    with report.bars:
        for tick in count():
            time.sleep(TICK_SECONDS)
            try:
                report.update(with_lines=tick % TICKS_PER_LINE == 1)
            except OperationalError:
                # The sync logs a database's outage, and outlasts it. So must its report.
                close_old_connections()
            if not report.syncing and report.bars.live.is_started:
                report.bars.stop()
