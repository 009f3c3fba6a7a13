"""Keeps a context's credentials fresh."""

import math
import threading
import time
from contextlib import suppress
from pathlib import Path

from resources.reading.manifest import Manifest, as_map, as_text, dig
from resources.sources.cluster.access import Access, load_access, server_url, using
from resources.sources.cluster.errors import ClusterError
from resources.sources.cluster.kubeconfig import ContextEntry
from resources.sources.cluster.plugins import run_plugin
from resources.sources.cluster.targets import Target

# Token and certificate files are rotated in place; client-go reads them as often.
REREAD_FILES = 60
# A thousand watches that fail together must not run the plugin a thousand times.
MIN_LIFE = 1
_STATED = {"token", "username", "client-certificate", "client-certificate-data"}


class Login:
    def __init__(self, target: Target) -> None:
        self.target = target
        self._lock = threading.Lock()
        self._entry: ContextEntry | None = None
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


def _sign_in(entry: ContextEntry, context: str) -> tuple[Access, float]:
    """The access, and for how many seconds it may be used."""
    with using(context):
        # As in kubectl, a server without TLS gets no credentials, and no plugin runs for it.
        if server_url(entry).scheme == "http":
            return load_access(entry, {}), REREAD_FILES
        credentials, life = _stated_credentials(entry.user), float(REREAD_FILES)
        if entry.user.get("exec") and not _STATED & credentials.keys():
            credentials, expiry = run_plugin(entry, context)
            life = (expiry.timestamp() - time.time()) * 0.8 if expiry else math.inf
        return load_access(entry, credentials), life


def _stated_credentials(user: Manifest) -> Manifest:
    # To refresh these tokens would use up the refresh token that kubectl needs.
    provided = as_map(dig(user, "auth-provider", "config"))
    token = user.get("token") or provided.get("id-token") or provided.get("access-token")
    if path := as_text(user.get("tokenFile")):
        # kubectl prefers the file, and falls back on the token.
        try:
            token = Path(path).read_text("utf-8").strip() or token
        except OSError:
            if not token:
                raise
        if not token:
            raise ClusterError(f"The tokenFile {path} is empty; write a token to it.")
    return user | {"token": token} if token else user
