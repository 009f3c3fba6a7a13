"""One process for each core, since the threads of one share a single core."""

import logging
import math
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

# Each has up to five connections to PostgreSQL, which allows 100 by default.
MOST_BY_DEFAULT = 8
CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")
_STOP_SECONDS = 3

logger = logging.getLogger(__name__)


def default_count() -> int:
    """The cores that this process may use, within a container's limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = min(cores or 1, MOST_BY_DEFAULT)
    with suppress(OSError, ValueError):  # With no limit, the quota reads "max".
        quota, period = map(int, CPU_LIMIT.read_text().split())
        count = min(count, math.ceil(quota / period))
    return count


def keep_running(count: int, work: Callable[[], None]) -> None:
    """Runs `work` in forks of this process until it is interrupted, and replaces any that ends.

    A fork shares the memory of what has been imported, and a secret key that was made up.
    """
    children: list[BaseProcess] = []
    try:
        while True:
            while len(children) < count:
                child = multiprocessing.get_context("fork").Process(target=work)
                child.start()
                children.append(child)
            wait([child.sentinel for child in children])
            time.sleep(1)
            for ended in [child for child in children if not child.is_alive()]:
                logger.error("A web process ended with status %s, and is replaced.", ended.exitcode)
                children.remove(ended)
    finally:
        _stop(children)


def wait_for_parent() -> None:
    """In a child. If the parent is killed, nothing must be left behind that holds the port."""
    # A terminal signals all the processes. The parent then stops each, just once.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    if parent := multiprocessing.parent_process():
        parent.join()


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    for child in children:
        child.join(max(deadline - time.monotonic(), 0))
        child.kill()
