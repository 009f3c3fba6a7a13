"""Runs an exec credential plugin.

The client library's own runner has no time limit, and goes on anonymously when the plugin fails.
"""

import os
import subprocess
from base64 import b64encode
from datetime import datetime
from pathlib import Path

import orjson

from resources.reading.manifest import Manifest, as_list, as_map, as_text, as_time, dig, maps_in
from resources.sources.cluster.errors import ClusterError
from resources.sources.cluster.kubeconfig import Entry, is_true

# Long enough for a plugin that opens a browser to sign in.
TIME_LIMIT = 60
_CLUSTER_INFO = ("server", "tls-server-name", "certificate-authority-data", "proxy-url")


def run_plugin(entry: Entry, context: str) -> tuple[Manifest, datetime | None]:
    """The credentials, as the fields of a kubeconfig's user, and when they expire."""
    plugin = as_map(entry.user["exec"])
    command = as_text(plugin.get("command"))

    def failure(what: str) -> ClusterError:
        # What a plugin prints may hold credentials, so it is never quoted.
        return ClusterError(
            f"The credential plugin {Path(command).name} {what}; "
            f"run `kubectl --context {context} version` to see why, or to sign in."
        )

    variables = {
        as_text(v.get("name")): as_text(v.get("value")) for v in maps_in(plugin.get("env"))
    }
    try:
        done = subprocess.run(
            [command, *map(as_text, as_list(plugin.get("args")))],
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": _request(plugin, entry.cluster)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=TIME_LIMIT,
            check=True,
        )
        status = as_map(dig(orjson.loads(done.stdout), "status"))
    except OSError as error:
        raise ClusterError(
            f'The credential plugin "{command}" cannot be run ({error.strerror}); '
            "install it where Kindsight runs."
        ) from None
    except subprocess.TimeoutExpired:
        raise failure(f"gave no answer in {TIME_LIMIT} s") from None
    except subprocess.CalledProcessError as error:
        raise failure(f"failed with exit code {error.returncode}") from None
    except orjson.JSONDecodeError:
        raise failure("printed something other than an ExecCredential") from None
    except ValueError:
        raise failure('has a "=" in the name of a variable, or a NUL in its settings') from None
    user = {
        "token": as_text(status.get("token")),
        "client-certificate-data": _encode(status.get("clientCertificateData")),
        "client-key-data": _encode(status.get("clientKeyData")),
    }
    if not any(user.values()):
        raise failure("gave neither a token nor a certificate")
    expiry = as_time(status.get("expirationTimestamp"))
    return {key: value for key, value in user.items() if value}, expiry


def _encode(pem: object) -> str:
    return b64encode(as_text(pem).encode()).decode()


def _request(plugin: Manifest, cluster: Manifest) -> str:
    spec: Manifest = {"interactive": False}
    if is_true(plugin.get("provideClusterInfo")):
        spec["cluster"] = {key: cluster[key] for key in _CLUSTER_INFO if key in cluster}
        for extension in maps_in(cluster.get("extensions")):
            if extension.get("name") == "client.authentication.k8s.io/exec":
                spec["cluster"]["config"] = extension.get("extension")
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    return orjson.dumps(request).decode()
