"""Reads a cluster once, with no database."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from http import HTTPStatus

from resources.reading.definition import Definition
from resources.reading.manifest import Manifest, dig
from resources.reading.workloads.index import WorkloadIndex
from resources.reading.workloads.kinds import BUILT_IN, BuiltIn
from resources.reading.workloads.projections import project
from resources.sources.cluster.client import Client
from resources.sources.cluster.collection import EVENTS, built_in_collections, collections_of
from resources.sources.cluster.discovery import at_version, definitions_and_crds
from resources.sources.cluster.errors import ClusterError
from resources.sources.cluster.fallbacks import readable_version
from resources.sources.cluster.login import Login
from resources.sources.cluster.targets import Target


@dataclass(frozen=True)
class KindSnapshot:
    definition: Definition
    objects: Iterator[Manifest]
    crd: Manifest | None = None


def snapshot(target: Target) -> Iterator[KindSnapshot]:
    """Raises ClusterError for the cluster, as each kind's `objects` does for that kind."""
    client = Client(Login(target))
    client.check_ready()
    for definition, crd in definitions_and_crds(client):
        if _may_have_webhook(definition, crd):
            version = readable_version(client, definition, target.namespaces)
            definition = at_version(definition, crd, version or definition.version)
        yield KindSnapshot(definition, _objects(client, definition, target), crd)


def warning_events(target: Target) -> Iterator[Manifest]:
    """Events only add evidence, so an account that may not list them goes without."""
    client = Client(Login(target))
    for collection in replace(EVENTS, fields="type=Warning").within(target.namespaces):
        with suppress(ClusterError):
            yield from collection.items(client)


def read_built_in(target: Target, index: WorkloadIndex) -> dict[BuiltIn, ClusterError]:
    """Returns the kinds that could not be read. They only add evidence too."""
    client, unread = Client(Login(target)), {}
    for kind in BUILT_IN:
        try:
            for collection in built_in_collections(kind, target.namespaces):
                for item in collection.items(client):
                    index.put(project(kind, item))
        except ClusterError as error:
            unread[kind] = error
    return unread


def unserved(definition: Definition) -> ClusterError:
    return ClusterError(
        f"The CRD {definition.name} serves no version; set `served: true` on one of its versions."
    )


def _may_have_webhook(definition: Definition, crd: Manifest | None) -> bool:
    unknown_or_has = not crd or dig(crd, "spec", "conversion", "strategy") == "Webhook"
    return unknown_or_has and len(definition.served) > 1


def _objects(client: Client, definition: Definition, target: Target) -> Iterator[Manifest]:
    if not definition.served:
        raise unserved(definition)
    for collection in collections_of(definition, target.namespaces):
        try:
            yield from collection.items(client)
        except ClusterError as error:
            forbidden = error.status == HTTPStatus.FORBIDDEN and collection.divisible
            if not forbidden or not (own := target.entry().namespace):
                raise
            yield from collection.within([own])[0].items(client)
            # Nobody asked for just this namespace, so the others must not pass for checked.
            raise ClusterError(
                f"Only the context's namespace {own} was read. {error}", error.status
            ) from None
