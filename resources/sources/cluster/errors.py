"""What can go wrong with a cluster, as one sentence that holds no credentials."""

import random
import secrets
from http import HTTPStatus

from resources.reading.manifest import Manifest, as_text, dig
from resources.reading.redaction import RedactionRules, Redactor

MAX_DETAIL = 400
# A server that asks for more patience than this is asked again anyway.
MAX_RETRY_AFTER = 300

# The installation's key is in the database. One for the process keeps a repeated error the same.
_MASK_KEY = secrets.token_bytes(32)


class ClusterError(Exception):
    """`status` is the server's HTTP status, or 0 if it gave none."""

    def __init__(self, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class Cut(ClusterError):
    """The server was reached, and the connection broke before the answer was complete."""


class Hung(ClusterError):
    """The server gave no answer in time."""


class Unconvertible(ClusterError):
    """The kind's conversion webhook failed."""


class Loading(ClusterError):
    """The server is filling its cache of the kind, and opens no watch until that has succeeded."""


def code_of(error: Exception) -> int:
    return error.status if isinstance(error, ClusterError) else 0


def backoff(error: Exception, failures: int, limits: tuple[float, float]) -> float:
    """Seconds until the next attempt. They double between the limits, after any Retry-After."""
    first, longest = limits
    seconds: float = min(first * 2 ** min(failures - 1, 20), longest) * random.uniform(0.5, 1)
    return seconds + (error.retry_after if isinstance(error, ClusterError) else 0)


def refusal(code: int, status: Manifest, retry_after: str = "") -> ClusterError:
    """The error for a Status, which comes as a response or as an event in a watch."""
    # Masked while it is whole: a cut, or joining its lines, can remove what gives a secret away.
    masked = Redactor(_MASK_KEY, RedactionRules()).text(as_text(status.get("message")))
    detail = " ".join(masked.replace("\0", " ").split())
    said = f"{code} ({detail[:MAX_DETAIL].rstrip('.')})" if detail else str(code)
    error = ClusterError
    if code == HTTPStatus.UNAUTHORIZED:
        message = "The API server rejected the credentials (401); sign in again or renew them."
    elif code == HTTPStatus.FORBIDDEN:
        message = f"The API server answered {said}; check the account's credentials and roles."
    elif "conversion webhook" in detail:
        message = f"The API server answered {said}; repair the CRD's conversion webhook."
        error = Unconvertible
    elif code == HTTPStatus.TOO_MANY_REQUESTS:
        message = f"The API server is too busy and answered {said}; wait, or lower its load."
        error = Loading if "(re)initializing" in detail else error
    elif code == HTTPStatus.NOT_FOUND:
        message = f"The API server answered {said}; check that it serves this API."
    else:
        message = f"The API server answered {said}; check its health and its logs."
    wait = retry_after or str(dig(status, "details", "retryAfterSeconds"))
    return error(message, code, min(float(wait), MAX_RETRY_AFTER) if wait.isdecimal() else 0)
