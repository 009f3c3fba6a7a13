"""A --config that is typed in another way gives the same result, or says why it does not."""

import json

import pytest

from tests.support.manifests import crd, custom, ready
from tests.support.waiting import eventually

BUCKETS = crd("Bucket", "store.acme.test")
BUCKETS["spec"]["names"]["shortNames"] = ["bk"]
NAME = "buckets.store.acme.test"
FULL = {"rules": [{"when": {"status.used": {"above": 90}}, "verdict": "degraded"}]}


@pytest.fixture
def check(run, file):
    def check(config, status=None):
        dump = file(BUCKETS, custom(BUCKETS, "a", status=status or ready() | {"used": 99}))
        result = run("check", dump, "--config", file(config, name="config.yaml"), "-ojson")
        (item,) = json.loads(result.stdout)["items"]
        return item, result.stderr

    return check


@pytest.mark.parametrize(
    ("group", "kind"),
    [("store.acme.test", "bucket"), ("Store.Acme.test", "BUCKET "), ("store.acme.test/v1", [])],
)
def test_a_profile_finds_its_kind_in_any_case_and_with_a_version(check, group, kind):
    item, said = check({"profiles": [{"group": group, "kind": kind} | FULL]})

    assert (item["problem"], said) == ("degraded", "")


@pytest.mark.parametrize(
    ("profile", "status", "expected"),
    [
        ({"reasons": {"ready/sealed": "suspended"}}, ready("False", "Sealed"), ("suspended", None)),
        ({"reasons": {"SEALED": "suspended"}}, ready("False", "Sealed"), ("suspended", None)),
        ({"conditions": {"ready": "negative"}}, ready(), ("degraded", "degraded")),
        ({"phases": {"limbo": "degraded"}}, {"phase": "Limbo"}, ("degraded", "degraded")),
        (
            {"normal": [{"reason": "failed", "why": "A drill"}]},
            ready("False", "Failed"),
            ("degraded", None),
        ),
    ],
)
def test_case_is_ignored_in_conditions_reasons_and_phases(check, profile, status, expected):
    item, _ = check({"profiles": [{"group": "store.acme.test"} | profile]}, status)

    assert (item["verdict"], item["problem"]) == expected


def profile(group="store.acme.test", **more):
    return {"profiles": [{"group": group, **more} | FULL]}


@pytest.mark.parametrize(
    ("config", "meant"),
    [
        (profile(kind="buckets"), "Bucket"),
        (profile(kind="bk"), "Bucket"),
        (profile(kind=NAME), "Bucket"),
        (profile(kind="Buckit"), "Bucket"),
        (profile("stor.acme.test"), "store.acme.test"),
        (profile("*.store.acme.test"), "store.acme.test"),
        (profile(NAME), "store.acme.test"),
        ({"exclude": ["Bucket"]}, NAME),
        ({"exclude": ["Buckets.store.acme.test"]}, NAME),
        ({"exclude": ["store.acme.test"]}, "*.store.acme.test"),
        ({"exclude": ["*.store.acme.test/v1"]}, "*.store.acme.test"),
        ({"operators": [{"kinds": ["bucket.store.acme.test"], "workloads": []}]}, NAME),
        ({"redaction": {"mask": [{"path": ".spec.a", "kinds": ["bk.store.acme.test"]}]}}, NAME),
        ({"redaction": {"mask": [{"path": ".spec.a", "kinds": ["*.store.acme.test"]}]}}, NAME),
    ],
)
def test_a_name_that_almost_matches_is_pointed_out(check, config, meant):
    item, said = check(config)

    assert item["verdict"] == "healthy"
    assert f"under {next(iter(config))}, which matches nothing here; did you mean {meant}?" in said


@pytest.mark.parametrize(
    "config",
    [
        profile(kind="BucketPolicy"),
        profile("queue.acme.test"),
        {"exclude": ["*.cilium.io", "*.queue.acme.test", "buckets.other.test"]},
    ],
)
def test_names_of_other_kinds_raise_no_doubt(check, config):
    assert check(config)[1] == ""


def test_a_server_points_out_a_near_miss_in_its_log(kindsight, control_plane, file):
    control_plane.install(crd("Crate", "spelling.test"))
    config = file({"exclude": ["Crate.spelling.test"]})

    server = kindsight("serve", "--kubeconfig", control_plane.kubeconfig(), "--config", config)

    eventually(lambda: "did you mean crates.spelling.test?" in server.output, 60)
