"""Reads a cluster once, with no database."""

from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from itertools import count
from time import sleep

from resources.reading.definition import Definition, define
from resources.reading.manifest import Manifest, dig
from resources.sources.cluster.client import Client
from resources.sources.cluster.collection import CRDS, Collection, collections_of
from resources.sources.cluster.discovery import Discovery
from resources.sources.cluster.errors import ClusterError, Cut
from resources.sources.cluster.login import Login
from resources.sources.cluster.targets import Target

ATTEMPTS = 4


@dataclass(frozen=True)
class KindSnapshot:
    definition: Definition
    objects: Iterator[Manifest]


def snapshot(target: Target) -> Iterator[KindSnapshot]:
    """Raises ClusterError for the cluster, as each kind's `objects` does for that kind."""
    client = Client(Login(target))
    for definition in _definitions(client):
        yield KindSnapshot(definition, _objects(client, definition, target))


def unserved(definition: Definition) -> ClusterError:
    return ClusterError(
        f"The CRD {definition.name} serves no version; set `served: true` on one of its versions."
    )


def _definitions(client: Client) -> list[Definition]:
    client.check_ready()
    try:
        return [define(crd) for crd in _items(client, CRDS)]
    except ClusterError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
    return Discovery(client).definitions()


def _objects(client: Client, definition: Definition, target: Target) -> Iterator[Manifest]:
    if not definition.served:
        raise unserved(definition)
    for collection in collections_of(definition, target.namespaces):
        yield from _items(client, collection)


def _items(client: Client, collection: Collection) -> Iterator[Manifest]:
    """Each object once, also if the list has to begin again."""
    seen = set()
    for attempt in count(1):
        try:
            for page in collection.pages(client):
                for item in page.items():
                    if (uid := dig(item, "metadata", "uid")) not in seen:
                        seen.add(uid)
                        yield item
            return
        except ClusterError as error:
            # A server that has just started answers 429 until it has loaded the kind.
            passing = error.status in (HTTPStatus.GONE, HTTPStatus.TOO_MANY_REQUESTS)
            if attempt == ATTEMPTS or not (passing or isinstance(error, Cut)):
                raise
            sleep(error.retry_after)
