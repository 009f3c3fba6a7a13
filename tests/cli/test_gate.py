"""`check` as a gate for deployments, against a real API server."""

import json
import signal
from itertools import count

import pytest

from tests.support.manifests import crd, custom, ready
from tests.support.waiting import eventually
from tests.support.workloads import replicated, status_writer

SITES, SIGNERS = crd("Site", "gate.test"), crd("Signer", "gate.test")
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
PENDING = ready("False", "Pending", "Waiting for its signer", since=None)
_numbers = count()


def current(generation=1):
    return ready() | {"observedGeneration": generation}


@pytest.fixture(scope="module")
def plane(control_plane):
    control_plane.install(SITES)
    control_plane.install(SIGNERS)
    return control_plane


@pytest.fixture
def namespace():
    return f"gate-{next(_numbers)}"


@pytest.fixture
def flags(plane, file):
    """They leave out the kinds of other tests."""
    names = [one["metadata"]["name"] for one in plane.get(CRDS)["items"]]
    config = file({"exclude": [n for n in names if "gate" not in n]}, name="config.yaml")
    return ["--kubeconfig", plane.kubeconfig(), "--config", config]


@pytest.fixture
def gate(run, flags):
    """Gives the exit code, the items by name, and what it said meanwhile."""

    def gate(*args, wait=("--wait", "--timeout", "0s"), **options):
        result = run("check", *flags, *wait, "-ojson", *args, **options)
        items = json.loads(result.stdout)["items"]
        return result.exit_code, {item["name"]: item for item in items}, result.stderr

    return gate


def test_it_follows_an_object_from_its_absence_to_its_current_status(
    plane, kindsight, flags, file, namespace
):
    site = custom(SITES, "www", namespace, spec={"host": "a"})
    command = kindsight("check", "--wait", "-f", file(site), *flags)

    def says(words):
        eventually(lambda: f"Site {namespace}/www is {words}" in command.output, 60)

    says("missing")
    plane.create(site)
    says("unknown: No controller has written a status.")
    plane.patch(site, {"spec": {"host": "b"}})
    plane.patch(site, {"status": current(1)}, status=True)
    says("progressing: The status describes generation 1; the spec is at 2.")
    plane.patch(
        site,
        {"status": ready("False", "Failed", "No route", None) | {"observedGeneration": 2}},
        status=True,
    )
    says("degraded: No route")
    plane.patch(site, {"status": current(2)}, status=True)

    assert command.wait() == 0
    assert "1 object: 1 healthy." in command.output


@pytest.mark.parametrize(
    "status",
    [
        current(1),
        {"conditions": [ready()["conditions"][0] | {"observedGeneration": 1}]},
        {"phase": "Paused", "observedGeneration": 1},
    ],
    ids=["status", "condition", "paused"],
)
def test_a_status_of_an_older_generation_does_not_pass(plane, gate, namespace, status):
    site = plane.create(custom(SITES, "www", namespace, spec={"host": "a"}, status=status))
    assert gate("-n", namespace)[0] == 0

    plane.patch(site, {"spec": {"host": "b"}})
    code, items, said = gate("-n", namespace)

    assert (code, items["www"]["ready"]) == (1, False)
    assert "generation 1; the spec is at 2" in (items["www"]["cause"] or items["www"]["message"])
    assert "Timed out with 1 object not ready." in said


def test_a_suspended_object_passes_and_others_labels_do_not_count(plane, gate, namespace):
    plane.create(custom(SITES, "off", namespace, {"app": namespace}, spec={"suspend": True}))
    plane.create(custom(SITES, "other", namespace, status=ready("False", "Failed")))

    code, items, _ = gate("-l", f"app={namespace}", wait=["--wait"])

    assert (code, {name: one["verdict"] for name, one in items.items()}) == (
        0,
        {"off": "suspended"},
    )


def test_roots_may_lie_outside_the_selection_or_be_missing(plane, gate, run, flags, namespace):
    plane.create(custom(SIGNERS, "ca", namespace, status=ready("False", "Failed", "Key expired")))
    for name, signer in ("a", "ca"), ("b", "ca"), ("c", "typo"):
        spec = {"signerRef": {"kind": "Signer", "name": signer}}
        plane.create(custom(SITES, name, namespace, {"app": namespace}, spec, PENDING))

    code, items, _ = gate("--selector", f"app in ({namespace})")
    table = run("check", *flags, "--wait", "--timeout=0", "-l", f"app={namespace}").stdout

    roots = {name: (one["root"]["name"], one["root"]["missing"]) for name, one in items.items()}
    assert (code, roots) == (1, {"a": ("ca", False), "b": ("ca", False), "c": ("typo", True)})
    assert f"Root: Signer {namespace}/ca: Key expired\n  It blocks 2 objects: Site " in table


def test_an_unattended_object_does_not_pass(plane, gate, namespace):
    kind = plane.install(crd("Door", "unattended.gate.test"))
    for one in status_writer(f"{namespace}/doorman", kind):
        plane.create(one)
    plane.create(replicated(f"{namespace}/doorman", ready=0, wanted=0))
    door = plane.create(custom(kind, "front", namespace, status=current()))

    # The timeout leaves time for a first round, in which every status says ready.
    code, items, _ = gate("-f", "-", input=json.dumps(door), wait=["--wait", "--timeout=2s"])

    assert (code, items["front"]["verdict"], items["front"]["unattended"]) == (1, "healthy", True)
    assert items["front"]["root"]["name"] == "doorman"


@pytest.mark.parametrize("selection", [("-l", "app=nothing"), ("--namespace", "gate-nowhere")])
def test_a_selection_that_matches_nothing_does_not_pass(gate, selection):
    code, items, said = gate(*selection)

    assert (code, items) == (1, {})
    assert "Timed out with nothing selected." in said
    assert gate(*selection, wait=())[0] == 2


def test_files_name_objects_as_kubectl_apply_reads_them(plane, gate, file, namespace):
    site = plane.create(custom(SITES, "www", namespace, status=current()))
    plane.create(custom(SITES, "other", namespace, status=ready("False", "Failed")))
    bare = {"apiVersion": site["apiVersion"], "kind": "Site", "metadata": {"name": "www"}}
    release = [bare, SITES, replicated("web")]

    code, items, _ = gate("-n", namespace, "-f", file(*release))
    assert (code, list(items)) == (0, ["www"])

    absent = [custom(SITES, "never", namespace), custom(crd("Moat", "no.test"), "m", namespace)]
    code, items, _ = gate("-n", namespace, "-f", file(*release, *absent))
    problems = {name: one["problem"] for name, one in items.items()}
    assert (code, problems) == (1, {"never": "missing", "m": "missing", "www": None})
    assert items["never"]["root"]["missing"]


def test_a_kind_that_is_forbidden_does_not_pass(plane, run, file, namespace):
    site = plane.create(custom(SITES, "www", namespace, status=current()))
    rule = {"apiGroups": ["apiextensions.k8s.io"], "resources": ["*"], "verbs": ["list"]}
    plane.grant(user := plane.new_user(), [rule])

    args = ["--wait", "--timeout=0", "-f", file(site), "--kubeconfig", plane.kubeconfig(user)]
    result = run("check", *args)

    assert result.exit_code == 2
    assert "Could not check sites.gate.test in test" in result.stderr


def test_it_waits_through_an_outage(plane, proxy, kindsight, file, namespace):
    site = plane.create(custom(SITES, "www", namespace, status=current()))
    proxy.answer(503)
    command = kindsight("check", "--wait", "-f", file(site), "--kubeconfig", proxy.kubeconfig())

    eventually(lambda: "Could not check test" in command.output, 60)
    proxy.heal()

    assert command.wait() == 0


def test_an_interrupted_wait_does_not_pass(kindsight, flags):
    command = kindsight("check", "--wait", "-l", "app=nothing", *flags)
    eventually(lambda: "Found no custom resources" in command.output, 60)

    assert command.stop(signal.SIGINT) == 130


def test_a_selector_chooses_within_a_dump_and_problems_get_roots(run, file):
    spec, broken = {"signerRef": {"kind": "Signer", "name": "ca"}}, ready("False", "Failed", "Old")
    site = custom(SITES, "www", labels={"tier": "web"}, spec=spec, status=ready("False", "Pending"))
    path = file(site, custom(SIGNERS, "ca", status=broken))

    (item,) = json.loads(run("check", path, "-l", "tier=web", "-ojson").stdout)["items"]

    assert (item["problem"], item["root"]["name"], item["root"]["message"]) == (
        "stuck",
        "ca",
        "Old",
    )


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--timeout", "5m"], "only with --wait"),
        (["--wait", "--timeout", "300"], "such as 90s or 5m"),
        (["--wait", "dump.yaml"], "name manifests with -f"),
        (["--wait", "-l", "a in b"], "selector"),
        (["--wait", "-f", "absent.yaml"], "no such file"),
        (["--wait", "-f", "-"], "names no custom resource"),
    ],
)
def test_a_wrong_request_is_refused_at_once(run, args, cause):
    result = run("check", *args, input="")

    assert result.exit_code == 2
    assert cause in result.stderr
