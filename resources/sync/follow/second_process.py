"""Reads the pages of a long list in a second process, while this one stores the page before.

Reading is most of a list's work, and a Python process has only one core, which pages need too.
"""

import logging
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager

from resources.reading.pipeline import Reader, Reading
from resources.sources.cluster.collection import Page
from resources.sync.follow.page_reader import CODE_STAMP

logger = logging.getLogger(__name__)

# The process takes about as long to start as this many objects take to read.
LONG_LIST = 2_000
# -P keeps the working directory off the path, so that only Kindsight's own code runs.
COMMAND = [sys.executable, "-P", "-m", "resources.sync.follow.page_reader", CODE_STAMP]
# Seconds for one page, which takes a fraction of one.
PATIENCE = 30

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
    """If it cannot start, ends or hangs, it reads nothing more, and the list goes on without it."""

    def __init__(self, reader: Reader) -> None:
        # Sent with the first page, since a write waits until the child has started.
        self._greeting = pickle.dumps(reader)
        self._open, self._failed = ExitStack(), False
        with self._or_give_up():
            self._socket, theirs = map(self._open.enter_context, socket.socketpair())
            self._socket.settimeout(PATIENCE)
            self._answers = self._open.enter_context(self._socket.makefile("rb"))
            child = subprocess.Popen(
                COMMAND,
                stdin=theirs.fileno(),
                # A traceback might quote an object that is not redacted yet.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C is for Kindsight alone.
            )
            self._open.enter_context(child)
            self._open.callback(child.kill)
            theirs.close()

    def send(self, body: bytes) -> None:
        if not self._failed:
            with self._or_give_up():
                self._socket.sendall(self._greeting + pickle.dumps(body))
                self._greeting = b""

    def receive(self) -> bytes:
        """Still pickled, so that the child can have its next page first."""
        answer = b""
        if not self._failed:
            with self._or_give_up():
                answer = pickle.load(self._answers)
        return answer

    def close(self) -> None:
        self._open.close()

    @contextmanager
    def _or_give_up(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            cause = type(error).__name__
            logger.warning("The second process failed (%s), so this one reads the rest.", cause)
            self._failed = True
            self.close()
