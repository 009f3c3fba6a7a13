"""Objects that break and recover at random, and a check of the notices that tell of it."""

import contextlib
import random
from collections import Counter
from itertools import count

import urllib3

from tests.support.cluster_client import ApiError
from tests.support.manifests import crd, custom, ready
from tests.support.receivers import follow
from tests.support.waiting import eventually
from tests.support.workloads import built

_numbers = count()


class Mishaps:
    """A pet that is broken owns a Job, so that workloads come and go too."""

    def __init__(self, plane, hook):
        self.plane, self.hook = plane, hook
        # The CRD of an earlier test may still be on its way out.
        plane.install(pets := crd("Pet", group=f"mishaps{next(_numbers)}.test"))
        self.pets = [plane.create(custom(pets, f"p{n}", "pets", status=ready())) for n in range(6)]
        pod = {
            "restartPolicy": "Never",
            "containers": [{"name": "app", "image": "registry.test/a"}],
        }
        self.jobs = [
            built("batch/v1", "Job", f"pets/job-{n}", pet, spec={"template": {"spec": pod}})
            for n, pet in enumerate(self.pets)
        ]
        self.route = {"name": "hook", "type": "webhook", "url": hook.url, "afterSeconds": 2}

    def happen(self, stop, every):
        dice = random.Random(0)
        while not stop.wait(every):
            self.hook.status = dice.choice([200, 200, 503])
            with contextlib.suppress(ApiError, urllib3.exceptions.HTTPError):
                self._set(dice.randrange(len(self.pets)), broken=dice.random() < 0.4)

    def end(self):
        self.hook.status = 200
        for number in range(len(self.pets)):
            self._set(number, broken=False)

    def _set(self, number, broken):
        status = ready(False, "Failed", f'secret "key-{number}" not found', None)
        self.plane.patch(self.pets[number], {"status": status if broken else ready()}, status=True)
        job = self.jobs[number]
        self.plane.request("DELETE", f"{self.plane.path(job)}?propagationPolicy=Background")
        if broken:
            self.plane.create(job)

    def check(self, installation, wait):
        """Nothing is opened or closed twice, nor closed unopened. With `wait`, all is closed."""
        if wait:
            owed = "SELECT 1 FROM notify_announcement UNION SELECT 1 FROM notify_notice"
            still_open = "SELECT 1 FROM resources_incident WHERE closed_at IS NULL"
            eventually(lambda: not installation.rows(f"{owed} UNION {still_open}"), 240, interval=1)
        bodies = {one["id"]: one for one in self.hook.bodies}
        still, seen = follow(bodies.values())
        assert not wait or (seen and not still)
        repeats = len(self.hook.bodies) - len(bodies)
        return f"notices {dict(Counter(b['event'] for b in bodies.values()))}, {repeats} repeated"
