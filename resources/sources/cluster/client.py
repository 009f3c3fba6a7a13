"""Sends GET requests to one API server. There is no way to send anything else."""

import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlencode

import urllib3
from kubernetes.client.rest import RESTClientObject
from urllib3 import BaseHTTPResponse, exceptions

from resources.reading.manifest import Manifest, as_text, dig
from resources.sources.cluster.access import Access
from resources.sources.cluster.decoding import decode
from resources.sources.cluster.errors import ClusterError, Cut, Hung, refusal
from resources.sources.cluster.login import Login

CONNECT_TIMEOUT = 10
# The API server gives up on a request after 60 s, and then says why.
READ_TIMEOUT = 65
PROBE_TIMEOUT = 10
# HTTP/1.1 takes a connection for each watch.
MAX_IDLE_CONNECTIONS = 4096

# Whoever sets insecure-skip-tls-verify would be warned on every request.
urllib3.disable_warnings(exceptions.InsecureRequestWarning)


@dataclass(frozen=True)
class Identity:
    uid: str  # of the namespace kube-system; empty without the right to read it
    endpoint: str

    def matches(self, other: "Identity") -> bool:
        return self.uid == other.uid if self.uid and other.uid else self.endpoint == other.endpoint


class Client:
    """Bound to the server that the context names now, so that it never reads another cluster."""

    def __init__(self, login: Login) -> None:
        self._login = login
        self._lock = threading.Lock()
        self._access = login.access()
        self._pool = _pool_for(self._access)

    def close(self) -> None:
        self._pool.clear()

    def check_ready(self) -> None:
        try:
            self.read("/readyz", timeout=PROBE_TIMEOUT)
        except ClusterError as error:
            if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise ClusterError(
                    f"The API server at {self._access.server} is not ready ({error.status}); "
                    "see which check fails, such as etcd, with `kubectl get --raw /readyz`.",
                    error.status,
                    error.retry_after,
                ) from None
            # Some gateways hide /readyz. That they answer is then all there is to know.
            if error.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                raise

    def identify(self) -> Identity:
        try:
            namespace = self.get("/api/v1/namespaces/kube-system", PROBE_TIMEOUT)
        except ClusterError as error:
            if error.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                raise
            namespace = {}
        return Identity(as_text(dig(namespace, "metadata", "uid")), self._access.endpoint)

    def get(self, path: str, timeout: float = READ_TIMEOUT) -> Manifest:
        return decode(self.read(path, timeout=timeout))

    def read(
        self, path: str, query: Mapping[str, object] | None = None, timeout: float = READ_TIMEOUT
    ) -> bytes:
        with self.open(path, query, timeout) as response:
            return response.read()

    @contextmanager
    def open(
        self, path: str, query: Mapping[str, object] | None, timeout: float
    ) -> Iterator[BaseHTTPResponse]:
        """A successful response, whose body is still to be read."""
        url = f"{path}?{urlencode(query)}" if query else path
        response = None
        try:
            response = self._send(url, timeout)
            if response.status == HTTPStatus.UNAUTHORIZED:
                # The token may have been rotated since it was read.
                response.drain_conn()
                response = self._send(url, timeout)
            if response.status != HTTPStatus.OK:
                status: Manifest = {}
                with suppress(Cut):
                    status = decode(response.read())
                raise refusal(response.status, status, response.headers.get("Retry-After", ""))
            yield response
        except exceptions.HTTPError as error:
            raise _explain(error, self._access.server) from None
        finally:
            # A response that was read to its end has already given its connection back.
            if response:
                response.close()

    def _send(self, url: str, timeout: float) -> BaseHTTPResponse:
        access = self._login.access()
        with self._lock:
            if access.endpoint != self._access.endpoint:
                raise ClusterError("The context now names another server; wait for it to be read.")
            if access.tls is not self._access.tls:
                self._pool = _pool_for(access)
            self._access = access
        try:
            response = self._pool.request(
                "GET",
                access.server + url,
                headers=access.headers,
                timeout=urllib3.Timeout(connect=min(timeout, CONNECT_TIMEOUT), read=timeout),
                retries=False,
                redirect=False,
                preload_content=False,
            )
        except exceptions.SSLError:
            self._login.distrust(access)
            raise
        if response.status == HTTPStatus.UNAUTHORIZED:
            self._login.distrust(access)
        return response


def _pool_for(access: Access) -> urllib3.PoolManager:
    try:
        pool: urllib3.PoolManager = RESTClientObject(access.configuration).pool_manager
    except (ImportError, exceptions.HTTPError):
        raise ClusterError(
            "The proxy for this cluster cannot be used; "
            "give it an http:// or https:// URL, or install PySocks for socks5://."
        ) from None
    pool.connection_pool_kw |= {"ssl_context": access.tls, "maxsize": MAX_IDLE_CONNECTIONS}
    return pool


def _explain(error: exceptions.HTTPError, server: str) -> ClusterError:
    cause = error.__cause__ or next(iter(error.args), None)
    it = f"The API server at {server}"
    if isinstance(error, exceptions.ProxyError):
        return ClusterError(f"The proxy to {server} failed; check proxy-url or HTTPS_PROXY.")
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ClusterError(
            f"The certificate of {server} is not trusted ({cause.verify_message.rstrip('.')}); "
            "check the kubeconfig's server and certificate-authority."
        )
    if isinstance(error, exceptions.SSLError):
        return Cut(
            f"TLS with {server} failed ({getattr(cause, 'reason', None) or 'connection closed'}); "
            "check that the server runs, and the kubeconfig's server and client certificate."
        )
    if isinstance(cause, socket.gaierror):
        return ClusterError(f"The name of {server} does not resolve; check the DNS or the VPN.")
    if isinstance(error, exceptions.NewConnectionError):
        why = getattr(cause, "strerror", None) or "no connection"
        return ClusterError(
            f"{it} cannot be reached ({why.lower()}); check that it runs, and the network."
        )
    if isinstance(error, exceptions.TimeoutError):
        return Hung(f"{it} did not answer in time; check its health, and the network.")
    return Cut(f"{it} broke off the connection; check its health, and any proxy in between.")
