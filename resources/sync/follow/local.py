"""Runs the sync in this process: threads stand in for the scheduler and the workers."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from django.conf import settings

from resources.sources.cluster import Selection, Target
from resources.sync import timings
from resources.sync.follow import duties


def selection() -> Selection:
    return Selection(
        kubeconfig=settings.KUBECONFIG,
        in_cluster=settings.IN_CLUSTER,
        contexts=tuple(settings.CONTEXTS),
        all_contexts=settings.ALL_CONTEXTS,
        namespaces=tuple(settings.NAMESPACES),
    )


class Running:
    def __init__(self, targets: Sequence[Target]) -> None:
        self._targets = targets
        self._followers = duties.Followers()

    def stop(self) -> None:
        self._followers.stop()

    def keep_sweeping(self) -> None:
        while not self._followers.stopping.wait(timings.SWEEP):
            duties.sweep_incidents()

    def schedule(self) -> None:
        # A lease that is still held belongs to a run of this command that was killed.
        for target in self._targets:
            _spawn(partial(self._followers.follow, target, by_force=True))
        while not self._followers.stopping.wait(timings.TICK):
            vacant = duties.vacancies(self._targets)
            for target in vacant.targets:
                _spawn(partial(self._followers.follow, target))
            if vacant.maintenance:
                _spawn(duties.maintain)


def start(targets: Sequence[Target]) -> Running:
    running = Running(targets)
    _spawn(running.schedule)
    _spawn(running.keep_sweeping)
    return running


def _spawn(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
