"""Keeps a context's credentials fresh."""

import math
import threading
import time
from contextlib import suppress

from resources.reading.manifest import as_map, dig
from resources.sources.cluster.access import Access, load_access
from resources.sources.cluster.errors import ClusterError
from resources.sources.cluster.kubeconfig import Entry
from resources.sources.cluster.plugins import run_plugin
from resources.sources.cluster.targets import Target

# Token and certificate files are rotated in place; client-go reads them as often.
REREAD_FILES = 60
# A thousand watches that fail together must not run the plugin a thousand times.
MIN_LIFE = 1


class Login:
    def __init__(self, target: Target) -> None:
        self.target = target
        self._lock = threading.Lock()
        self._entry: Entry | None = None
        self._latest: Access | str = ""  # the access, or why there is none
        self._loaded_at = self._expires_at = 0.0

    def access(self) -> Access:
        with self._lock:
            if time.time() >= self._expires_at:
                try:
                    self._entry = self.target.entry()
                    self._latest, life = _sign_in(self._entry, self.target.context)
                except ClusterError as error:
                    self._latest, life = str(error), 0
                self._loaded_at = time.time()
                self._expires_at = self._loaded_at + max(life, MIN_LIFE)
            if isinstance(self._latest, str):
                raise ClusterError(self._latest)
            return self._latest

    def distrust(self, access: Access) -> None:
        """The server rejected these credentials, or its certificate did not fit them."""
        with self._lock:
            if access is self._latest:
                self._expires_at = min(self._expires_at, self._loaded_at + MIN_LIFE)

    def notice_edits(self) -> None:
        # A file that is being rewritten is no reason to drop credentials that work.
        with suppress(ClusterError):
            if self.target.entry() != self._entry:
                self._expires_at = 0


def _sign_in(entry: Entry, context: str) -> tuple[Access, float]:
    """The access, and for how many seconds it may be used."""
    user, life = dict(entry.user), float(REREAD_FILES)
    # The library would refresh these tokens without checking the issuer's certificate, and would
    # use up the refresh token that kubectl needs.
    provided = as_map(dig(user.pop("auth-provider", None), "config"))
    if token := provided.get("id-token") or provided.get("access-token"):
        user["token"] = token
    if user.pop("exec", None) and not {"token", "tokenFile"} & user.keys():
        credentials, expiry = run_plugin(entry, context)
        user |= credentials
        life = (expiry.timestamp() - time.time()) * 0.8 if expiry else math.inf
    if "tokenFile" in user:
        user.pop("token", None)  # kubectl prefers the file, and the library the token
    return load_access(entry.cluster, user, context), life
