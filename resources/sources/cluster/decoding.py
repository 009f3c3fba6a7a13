"""Parses the API server's JSON, however deep an object in it nests."""

import re

import orjson

from resources.reading.manifest import MAX_DEPTH, Manifest
from resources.sources.cluster.errors import Cut

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])', re.DOTALL)
# Deeper than the pipeline reads, so that what was pruned is still shown as unreadable.
_KEPT_DEPTH = MAX_DEPTH + 10


def decode(body: bytes) -> Manifest:
    try:
        try:
            document = orjson.loads(body)
        except orjson.JSONDecodeError:
            # The server stores 10,000 levels and the parser reads 1,024: one such object would
            # take its whole page with it.
            document = orjson.loads(_pruned(body))
    except orjson.JSONDecodeError:
        document = None
    if not isinstance(document, dict):
        raise Cut(
            "The server's answer is not complete JSON; "
            "check that the context names an API server, and any proxy in between."
        )
    return document


def _pruned(body: bytes) -> bytes:
    """The JSON with null for each map or list that lies too deep."""
    kept, start, depth = [], 0, 0
    for token in _TOKEN.finditer(body):
        if token[1]:
            depth += 1
            if depth == _KEPT_DEPTH:
                kept += [body[start : token.start()], b"null"]
                start = len(body)
        elif token[2]:
            if depth == _KEPT_DEPTH:
                start = token.end()
            depth -= 1
    return b"".join([*kept, body[start:]])
