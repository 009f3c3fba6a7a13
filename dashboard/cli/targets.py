"""The clusters that the flags name."""

import os
from dataclasses import replace

from dashboard.cli.failures import Failure
from resources.sources.cluster import ClusterError, Selection, Target, find_targets


def targets_to_sync() -> list[Target]:
    from django.conf import settings

    from resources.sync.local import selection

    return [] if settings.NO_CLUSTER else _find(selection())


def check_worker_flags() -> None:
    """The scheduler's flags may fill in what a worker's leave open, so that is not checked."""
    from django.conf import settings

    from resources.sync.local import selection

    own = selection()
    if settings.NO_CLUSTER:
        return
    if own.in_cluster:
        _find(own)
    elif own.kubeconfig:
        _find(replace(own, all_contexts=True))


def targets_to_read() -> list[Target]:
    """For commands that run without Django. `cluster_options` has tidied the variables."""

    def variable(name: str) -> str:
        return os.environ.get(f"KINDSIGHT_{name}", "")

    return _find(
        Selection(
            kubeconfig=variable("KUBECONFIG"),
            in_cluster=variable("IN_CLUSTER") == "true",
            contexts=tuple(filter(None, variable("CONTEXT").split(","))),
            all_contexts=variable("ALL_CONTEXTS") == "true",
            namespaces=tuple(filter(None, variable("NAMESPACE").split(","))),
        )
    )


def _find(selection: Selection) -> list[Target]:
    try:
        return find_targets(selection)
    except ClusterError as error:
        raise Failure(str(error)) from error
