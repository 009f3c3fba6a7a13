"""Finds what can still be read where a kind is refused: one namespace, or another version."""

from collections.abc import Sequence
from dataclasses import replace
from http import HTTPStatus

from resources.reading.definition import Definition
from resources.sources.cluster.client import PROBE_TIMEOUT, Client
from resources.sources.cluster.collection import EVENTS, Collection, collections_of
from resources.sources.cluster.discovery import definitions_and_crds
from resources.sources.cluster.errors import ClusterError, Hung
from resources.sources.cluster.targets import Target


def namespaces_to_read(client: Client, target: Target) -> tuple[str, ...]:
    """Those of --namespace, or else the context's own if the account can list only there.

    Most contexts name a namespace just as kubectl's default, and must not hide the others.
    """
    own = target.entry().namespace
    # Events are asked for first, which spares a cluster-wide account the reading of all CRDs.
    if target.namespaces or not own or _may_list(client, EVENTS):
        return target.namespaces
    kinds = [each for each, _ in definitions_and_crds(client) if each.namespaced]

    def lists_any(*namespaces: str) -> bool:
        return any(_may_list(client, collections_of(kind, namespaces)[0]) for kind in kinds)

    return (own,) if lists_any(own) and not lists_any() else ()


def readable_version(client: Client, definition: Definition, namespaces: Sequence[str]) -> str:
    """The highest served version that answers, or nothing if none does.

    While a conversion webhook is down, that is the version in which the objects are stored.
    """
    for version in definition.served:
        collections = collections_of(replace(definition, version=version), namespaces)
        if all(
            _probe(client, each) in (HTTPStatus.OK, HTTPStatus.FORBIDDEN) for each in collections
        ):
            return version
    return ""


def _may_list(client: Client, collection: Collection) -> bool:
    # The server checks the account's rights before all else.
    return _probe(client, collection) != HTTPStatus.FORBIDDEN


def _probe(client: Client, collection: Collection) -> int:
    """The status of a list of one object. Raises for a fault of the whole cluster."""
    try:
        client.read(collection.path, {"limit": 1}, PROBE_TIMEOUT)
    except Hung:
        return HTTPStatus.GATEWAY_TIMEOUT
    except ClusterError as error:
        if error.status in (0, HTTPStatus.UNAUTHORIZED):
            raise
        return error.status
    return HTTPStatus.OK
