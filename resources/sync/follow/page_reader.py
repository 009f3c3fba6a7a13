"""The program of `second_process`. It takes a Reader, and answers each page with its readings."""

import gc
import pickle
import socket
import sys
from pathlib import Path

import orjson

from resources import reading
from resources.reading.manifest import maps_in
from resources.reading.pipeline import Reader

# An upgrade may replace the files under a running Kindsight, and pickle would mix the two releases.
CODE_STAMP = str(max(file.stat().st_mtime for file in Path(reading.__file__).parent.rglob("*.py")))


def main(stamp: str) -> None:
    """Ends with an error once Kindsight has closed the socket, or is gone."""
    if stamp != CODE_STAMP:
        sys.exit(1)
    gc.set_threshold(50_000)  # A parsed page is 100,000 containers, and has no cycles.
    with socket.socket(fileno=sys.stdin.fileno()).makefile("rwb") as channel:
        reader = pickle.load(channel)
        while True:
            pickle.dump(_read(reader, pickle.load(channel)), channel)
            channel.flush()


def _read(reader: Reader, body: bytes) -> bytes:
    try:
        items = orjson.loads(body)["items"]
    except orjson.JSONDecodeError:
        return b""  # It nests too deep, and the cluster source knows how to prune that.
    return pickle.dumps([reader.read(item) for item in maps_in(items)])


if __name__ == "__main__":
    main(*sys.argv[1:])
