"""Finds the objects whose names new objects have taken."""

from collections.abc import Sequence

from resources.models import Kind, Resource
from resources.reading.pipeline import Reading


def replaced_specs(kind: Kind, news: Sequence[tuple[Resource | None, Reading]]) -> dict[str, str]:
    """By a new object's uid, the spec's digest of the previous object with its name.

    That one may not be marked as deleted yet, and may come earlier in the same batch.
    """
    added = [new for old, new in news if old is None]
    if not added or not kind.first_listed_at:
        return {}
    # Naming both values of `deleted` lets the index of tables serve this too.
    namesakes = Resource.objects.filter(
        crd=kind.crd, deleted__in=[False, True], kind=kind, name__in={new.name for new in added}
    )
    stored = sorted(namesakes.values_list("id", "namespace", "name", "spec_digest"))
    latest = {(namespace, name): digest for _, namespace, name, digest in stored}
    found = {}
    for old, new in news:
        if old is None and (digest := latest.get((new.namespace, new.name))):
            found[new.uid] = digest
        latest[new.namespace, new.name] = new.spec_digest
    return found
