"""Moves a kind to a version that needs no conversion while its webhook is down, and back."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from django import db

from resources.reading.definition import Definition
from resources.sources.cluster import ClusterError
from resources.sources.cluster.fallbacks import readable_version
from resources.sync.follow import timings
from resources.sync.follow.leases import Dismissed
from resources.sync.follow.link import Link

logger = logging.getLogger(__name__)


class Versions:
    """`readopt` is given a CRD's name, and mirrors it at the version that `choose` says."""

    def __init__(self, link: Link, readopt: Callable[[str], None]) -> None:
        self._link, self._readopt = link, readopt
        self._lock = threading.Lock()
        # By CRD name. A kind is in `_readable` while a thread probes it.
        self.mirrored: dict[str, Definition] = {}
        self._readable: dict[str, str] = {}

    def choose(self, definition: Definition) -> str:
        readable = self._readable.get(definition.name, "")
        return readable if readable in definition.served else definition.version

    def report_unconvertible(self, name: str) -> None:
        with self._lock:
            if name not in self._readable:
                # In a thread of its own, since a webhook that hangs makes each probe hang too.
                threading.Thread(target=self._probe, args=[name], daemon=True).start()
                self._readable[name] = ""

    def _probe(self, name: str) -> None:
        """Runs until the kind is mirrored at its highest version again, or is gone."""
        link = self._link
        while (mirrored := self.mirrored.get(name)) and not link.ended.is_set():
            with suppress(ClusterError, Dismissed, db.Error):
                version = readable_version(link.client, mirrored, link.cluster.namespaces)
                if version and version != mirrored.version:
                    self._move(mirrored, version)
                elif version and version == mirrored.served[0]:
                    break
            link.ended.wait(timings.POLL)
        with self._lock:
            del self._readable[name]

    def _move(self, mirrored: Definition, version: str) -> None:
        with self._lock:
            self._readable[mirrored.name] = version
        self._readopt(mirrored.name)
        if version != mirrored.served[0]:
            logger.warning(
                "%s: the conversion webhook of %s fails, so it is read at %s for now.",
                self._link.cluster,
                mirrored.name,
                version,
            )
