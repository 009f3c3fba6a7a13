"""Reads the pages of a long list in a second process, while this one stores the page before.

Reading is most of a list's work, and a Python process has only one core, which pages need too.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress

from resources.reading.pipeline import Reader, Reading
from resources.sources.cluster.collection import Page

logger = logging.getLogger(__name__)

# The process takes about as long to start as this many objects take to read.
LONG_LIST = 2_000
# -P keeps the working directory off the path, so that only Kindsight's own code runs.
COMMAND = [sys.executable, "-P", "-m", "resources.sync.page_reader"]

# One at a time, since each takes 50 MB.
_in_use = threading.Lock()

ReadPage = tuple[Page, list[Reading] | None]


def read_ahead(pages: Iterator[Page], reader: Reader) -> Generator[ReadPage, None, None]:
    """Each page in its order, with its readings, or with none if the caller has to read it."""
    for page in pages:
        if page.remaining < LONG_LIST or not _in_use.acquire(blocking=False):
            yield page, None
            continue
        with ExitStack() as stack:
            stack.callback(_in_use.release)
            process = stack.enter_context(closing(_Process(reader)))
            yield page, None
            yield from _one_behind(pages, process)


def _one_behind(pages: Iterator[Page], process: "_Process") -> Iterator[ReadPage]:
    sent = None
    for page in pages:
        page.shrink()
        answer = process.receive() if sent else b""
        process.send(page.body)
        if sent:
            yield sent, _readings(answer)
        sent = page
    if sent:
        yield sent, _readings(process.receive())


def _readings(answer: bytes) -> list[Reading] | None:
    return pickle.loads(answer) if answer else None


class _Process:
    """If it cannot start or is killed, it reads nothing more, and the list goes on without it."""

    def __init__(self, reader: Reader) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        try:
            # Sent with the first page, since a write waits until the child has started.
            self._greeting = pickle.dumps(reader)
            self._child = subprocess.Popen(
                COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                # Ctrl-C is for Kindsight alone. The child ends when its input does.
                start_new_session=True,
            )
        except (OSError, RecursionError):  # A CRD's schema may nest deeper than pickle goes.
            self._give_up()

    def send(self, body: bytes) -> None:
        if self._child and self._child.stdin:
            try:
                self._child.stdin.write(self._greeting + pickle.dumps(body))
                self._child.stdin.flush()
                self._greeting = b""
            except OSError:
                self._give_up()

    def receive(self) -> bytes:
        """Still pickled, so that the child can have its next page first."""
        answer = b""
        if self._child and self._child.stdout:
            try:
                answer = pickle.load(self._child.stdout)
            except (EOFError, pickle.UnpicklingError):
                self._give_up()
        return answer

    def close(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(BrokenPipeError), child:
                child.kill()

    def _give_up(self) -> None:
        logger.warning("The second process for a long list failed, so this one reads the rest.")
        self.close()
