"""What a controller's message says of other objects."""

import re
from functools import lru_cache

_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?", re.IGNORECASE)


def names(message: str, name: str) -> bool:
    """Whether the name stands there whole, and not as a part of a longer one."""
    return name in message and name in _words(message)


@lru_cache(256)
def _words(message: str) -> frozenset[str]:
    return frozenset(_NAME.findall(message))
