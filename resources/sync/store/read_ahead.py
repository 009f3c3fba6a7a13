"""Reads the chunks of a long list in a second process, while this one stores the chunk before.

Reading is half of a list's work, and a Python process has only one core, which pages need too.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
import zlib
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import orjson

from resources.reading.manifest import maps_in
from resources.reading.pipeline import Reader, Reading

if TYPE_CHECKING:  # The second process has no use for the Kubernetes client, which takes 20 MB.
    from resources.sources.cluster.collection import Chunk

# The process takes about as long to start as this many objects take to read.
LONG_LIST = 2_000

# One process at a time, since each takes 50 MB.
_in_use = threading.Lock()
_reader: Reader  # in the second process

ReadChunk = tuple["Chunk", list[Reading] | None]


def read_ahead(chunks: Iterator["Chunk"], reader: Reader) -> Generator[ReadChunk, None, None]:
    """Each chunk in its order, with its readings, or with None if the caller has to read it."""
    with ExitStack() as stack:
        pool = None
        sent: list[tuple[Chunk, Future[bytes]]] = []
        for chunk in chunks:
            future = None
            # If the process cannot start or has been killed, this one reads the rest.
            with suppress(BrokenExecutor, OSError):
                if pool:
                    future = pool.submit(_read, chunk.body)
                    chunk.shrink()
                elif chunk.remaining >= LONG_LIST and _in_use.acquire(blocking=False):
                    stack.callback(_in_use.release)
                    pool = stack.enter_context(_start(reader))
            yield from map(_received, sent)
            sent = [(chunk, future)] if future else []
            if not future:
                yield chunk, None
        yield from map(_received, sent)


def _received(sent: tuple["Chunk", Future[bytes]]) -> ReadChunk:
    chunk, future = sent
    return chunk, None if future.exception() else pickle.loads(zlib.decompress(future.result()))


def _start(reader: Reader) -> ProcessPoolExecutor:
    # Without this variable, the new process would import from the working directory.
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        pool.submit(_prepare, reader)
        return pool
    finally:
        del os.environ["PYTHONSAFEPATH"]


def _prepare(reader: Reader) -> None:
    global _reader
    _reader = reader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for Kindsight itself.
    gc.set_threshold(50_000)  # A parsed chunk is 100,000 containers, and has no cycles.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read(body: bytes) -> bytes:
    readings = [_reader.read(item) for item in maps_in(orjson.loads(body)["items"])]
    # Compressed, since this process waits while the busy parent empties the pipe, 64 KB at a time.
    return zlib.compress(pickle.dumps(readings), 1)
