"""Turns a kubeconfig's cluster and user into what a request needs: an address, TLS and headers."""

import ssl
import threading
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from kubernetes.client import Configuration
from kubernetes.config import ConfigException
from kubernetes.config.kube_config import KubeConfigLoader
from urllib3 import HTTPHeaderDict
from urllib3.util import parse_url

from resources.reading.manifest import Manifest, as_list, as_map, as_text
from resources.sources.cluster.errors import ClusterError
from resources.sources.cluster.kubeconfig import is_true

# The library shares its temporary files between all its callers.
_one_loader = threading.Lock()


@dataclass(frozen=True, eq=False)
class Access:
    """All that a request needs."""

    server: str
    # A digest of the server and its CA.
    endpoint: str
    configuration: Configuration = field(repr=False)
    tls: ssl.SSLContext
    headers: HTTPHeaderDict = field(repr=False)


def load_access(cluster: Manifest, user: Manifest, context: str) -> Access:
    try:
        return _load(cluster, user)
    except (ConfigException, OSError, ValueError, TypeError) as error:
        raise ClusterError(
            f'The context "{context}" cannot be used ({_cause(error)}); repair its kubeconfig.'
        ) from None


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLError):
        return "a certificate or key is not valid PEM, or they do not match"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}"
    if str(error).startswith("File does not exist"):
        return str(error)
    return "its server, token or certificate data is malformed"


def _load(cluster: Manifest, user: Manifest) -> Access:
    server = as_text(cluster["server"])
    url = parse_url(server if "://" in server else f"https://{server}")
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError
    server = url._replace(auth=None, query=None, fragment=None).url.rstrip("/")
    insecure = is_true(cluster.get("insecure-skip-tls-verify"))
    cluster = cluster | {"server": server, "insecure-skip-tls-verify": insecure}
    document = {
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": user}],
    }
    configuration = Configuration()
    # Keys leave the disk at once, and not at an exit that kill -9 would skip.
    with _one_loader, TemporaryDirectory() as folder:
        loader = KubeConfigLoader(document, "it", temp_file_path=folder)  # type: ignore[no-untyped-call]
        loader.load_and_set(configuration)  # type: ignore[no-untyped-call]
        files = (configuration.ssl_ca_cert, configuration.cert_file, configuration.key_file)
        authority, certificate, key = (Path(f).read_bytes() if f else b"" for f in files)
    configuration.ssl_ca_cert = configuration.cert_file = configuration.key_file = None
    if "proxy-url" in cluster:
        configuration.no_proxy = ""
    else:
        # As in kubectl, HTTPS_PROXY does not apply to this machine.
        configuration.no_proxy = f"{configuration.no_proxy or ''},localhost,127.0.0.0/8,::1"
    name = as_text(cluster.get("tls-server-name"))
    endpoint = sha256(f"{server} {name} ".encode() + b"".join(authority.split())).hexdigest()
    tls = _tls(authority, certificate, key, insecure)
    return Access(server, endpoint, configuration, tls, _headers(configuration, user))


@lru_cache(maxsize=256)
def _tls(authority: bytes, certificate: bytes, key: bytes, insecure: bool) -> ssl.SSLContext:
    """One context for all connections: each would otherwise load its own copy of the CAs."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Go trusts whatever the kubeconfig lists, also an intermediate CA.
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if insecure:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    elif authority:
        tls.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
    else:
        tls.load_default_certs()
    if certificate:
        with TemporaryDirectory() as folder:
            chain = Path(folder, "client.pem")
            chain.write_bytes(certificate + b"\n" + key)
            tls.load_cert_chain(chain, password="")
    return tls


def _headers(configuration: Configuration, user: Manifest) -> HTTPHeaderDict:
    headers = HTTPHeaderDict(
        {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "kindsight"}
    )
    if token := configuration.api_key.get("BearerToken"):
        headers["Authorization"] = " ".join(token.split())
    # The library ignores impersonation, and would read with more rights than kubectl.
    for key, header in (("as", "Impersonate-User"), ("as-uid", "Impersonate-Uid")):
        if key in user:
            headers[header] = as_text(user[key])
    for group in as_list(user.get("as-groups")):
        headers.add("Impersonate-Group", as_text(group))
    for key, values in as_map(user.get("as-user-extra")).items():
        for value in as_list(values):
            headers.add(f"Impersonate-Extra-{quote(key, safe='')}", as_text(value))
    # http.client would refuse these with an error that quotes them.
    if not all(value.isprintable() and value.isascii() for value in headers.values()):
        raise ValueError
    return headers
