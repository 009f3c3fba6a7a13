"""How soon a notice leaves once it is due, in both ways to run."""

import statistics
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import yaml

from benchmarks.measuring import report
from benchmarks.records import definition
from tests.cluster.installations import Installation, OneProcess, Team
from tests.support.control_plane import ControlPlane
from tests.support.manifests import custom, ready
from tests.support.receivers import Webhooks
from tests.support.waiting import eventually

AFTER, FAULTS = 5, 8
LEAVES = definition("Leaf")


def notices() -> None:
    """Another route's receiver hangs throughout."""
    for name, mode in (("`serve`", OneProcess), ("a team", Team)):
        with (
            ControlPlane() as cluster,
            Webhooks() as hook,
            Webhooks() as hanging,
            mode(cluster.kubeconfig()) as installation,
            tempfile.TemporaryDirectory() as folder,
        ):
            hanging.answering.clear()
            routes = [
                {"name": f"route-{n}", "type": "webhook", "url": one.url, "afterSeconds": AFTER}
                for n, one in enumerate((hanging, hook))
            ]
            (config := Path(folder) / "config.yaml").write_text(yaml.safe_dump({"notify": routes}))
            installation.env["KINDSIGHT_CONFIG"] = config
            cluster.install(LEAVES)
            _start(installation)
            delays = _delays(cluster, hook)
        result = f"median {statistics.median(delays):.1f} s, at most {max(delays):.1f} s"
        report(f"A notice arrives after it is due, in {name}", result, "5 s", max(delays) <= 5)


def _start(installation: Installation) -> None:
    installation.start()
    if isinstance(installation, Team):
        installation.run("scheduler")
        installation.add_worker()
    eventually(
        lambda: installation.rows("SELECT 1 FROM resources_kind WHERE state = 'current'"), 60
    )


def _delays(cluster: ControlPlane, hook: Webhooks) -> list[float]:
    due = {}
    for number in range(FAULTS):
        now, name = datetime.now(UTC).replace(microsecond=0), f"leaf-{number}"
        status = ready(False, "Failed", f'secret "key-{number}" not found', now.isoformat())
        cluster.create(custom(LEAVES, name, status=status))
        due[name] = now.timestamp() + AFTER
        time.sleep(1.3)
    eventually(lambda: len(hook.posts) == FAULTS, 60)
    return [post.at - due[post.body["incident"]["root"]["name"]] for post in hook.posts]
