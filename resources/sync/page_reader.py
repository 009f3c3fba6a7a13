"""The program of `second_process`. It takes a Reader, and answers each page with its readings."""

import gc
import pickle
import signal
import sys
from contextlib import suppress

import orjson

from resources.reading.manifest import maps_in
from resources.reading.pipeline import Reader


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    gc.set_threshold(50_000)  # A parsed page is 100,000 containers, and has no cycles.
    # Either error means that Kindsight has ended.
    with suppress(EOFError, pickle.UnpicklingError):
        reader = pickle.load(sys.stdin.buffer)
        while True:
            pickle.dump(_read(reader, pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _read(reader: Reader, body: bytes) -> bytes:
    try:
        items = orjson.loads(body)["items"]
    except orjson.JSONDecodeError:
        return b""  # It nests too deep, and the cluster source knows how to prune that.
    return pickle.dumps([reader.read(item) for item in maps_in(items)])


if __name__ == "__main__":
    main()
