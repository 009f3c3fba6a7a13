"""Runs the sync in this process: threads stand in for the scheduler and the workers."""

import threading
from collections.abc import Callable, Sequence
from functools import partial

from django.conf import settings

from resources.sources.cluster import Selection, Target
from resources.sync.follow import duties, timings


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
        self._crew = duties.Crew()

    def stop(self) -> None:
        self._crew.stop()

    def schedule(self) -> None:
        # Whoever holds these is almost surely this command's last run, which was killed.
        for target in self._targets:
            _spawn(partial(self._crew.follow, target, by_force=True))
        while not self._crew.stopping.wait(timings.TICK):
            vacant = duties.vacancies(self._targets)
            for target in vacant.targets:
                _spawn(partial(self._crew.follow, target))
            if vacant.maintenance:
                _spawn(duties.maintain)


def start(targets: Sequence[Target]) -> Running:
    running = Running(targets)
    _spawn(running.schedule)
    return running


def _spawn(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
