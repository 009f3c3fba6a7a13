"""An empty answer must not pass for good news."""

import re

import pytest

from resources.models import Cluster, Lease
from resources.sync.leases import lease_of
from tests.support.manifests import crd, custom, ready
from tests.support.mirror import ago

WIDGETS = crd()
KIND = "widgets.example.test"
LISTS = [f"/kinds/{KIND}/objects", "/objects", "/triage"]
ALL_LISTS = [*LISTS, "/kinds", "/timeline", f"/kinds/{KIND}/differences"]


@pytest.fixture
def kind(mirror):
    kind = mirror.install(WIDGETS)
    mirror.put(kind, custom(WIDGETS, "a", "shop", status=ready()))
    return kind


@pytest.fixture
def down(kind):
    return Cluster.objects.create(slug="down", context="down", error="It cannot be reached.")


def absent_cells(reader):
    return re.findall(r'<td class="muted" title="([^"]+)"', reader.html("/"))


@pytest.mark.parametrize("path", LISTS)
@pytest.mark.parametrize("query", [{}, {"cluster": "down"}])
def test_a_cluster_that_never_answered_is_unchecked(admin, down, path, query):
    unchecked = admin.api(path, **query)["unchecked"]
    assert [(one["cluster"], one["name"]) for one in unchecked] == [("down", "*")]


@pytest.mark.parametrize(
    ("page", "api"), [(f"/kinds/{KIND}", f"/kinds/{KIND}/objects"), ("/search", "/objects")]
)
@pytest.mark.parametrize("cluster", ["down", "locked"])
def test_what_was_never_read_has_no_count_and_no_export(admin, mirror, down, page, api, cluster):
    forbidden = mirror.install(WIDGETS, "locked", listed=False)
    mirror.set_state(forbidden, "forbidden", confirmed_at=None, error="No.")

    assert admin.api(api, cluster=cluster)["count"] is None
    assert admin.get(f"{page}?cluster={cluster}&format=csv").status_code == 400
    assert admin.api(api, cluster="prod", verdict="degraded")["count"] == 0
    assert admin.get(f"{page}?cluster=prod&verdict=degraded&format=csv").status_code == 200


@pytest.mark.parametrize("path", ALL_LISTS)
def test_namespaces_that_are_not_mirrored_get_a_warning(admin, mirror, kind, path):
    assert admin.api(path)["warnings"] == []
    mirror.cluster(namespaces=["shop"])
    warning = "Only some namespaces of prod are mirrored."
    assert admin.api(path)["warnings"] == admin.api(path, namespace="pay")["warnings"] == [warning]
    assert admin.api(path, namespace="shop")["warnings"] == []


def test_clusters_and_a_404_say_that_namespaces_are_not_mirrored(admin, mirror, kind):
    assert admin.api("/clusters")["items"][0]["namespaces"] is None
    mirror.cluster(namespaces=["shop"])
    assert admin.api("/clusters")["items"][0]["namespaces"] == ["shop"]
    assert b"not mirrored" in admin.get(f"/api/v1/objects/prod/{KIND}/pay/x").content
    assert b"not mirrored" not in admin.get(f"/api/v1/objects/prod/{KIND}/shop/x").content


@pytest.mark.parametrize("path", ALL_LISTS)
@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [("cluster", "prod", "prd"), ("kind", KIND, "widgets"), ("group", "example.test", "x.test")],
)
def test_a_slip_in_a_filter_gets_a_warning(admin, kind, path, name, right, wrong):
    assert admin.api(path, **{name: right})["warnings"] == []
    assert any(name in warning for warning in admin.api(path, **{name: wrong})["warnings"])


@pytest.mark.parametrize("query", ["labels=a", "q=a", "at=2026-01-01T00:00:00Z", "where=a=b"])
def test_kinds_refuse_a_filter_that_their_counts_would_ignore(admin, kind, query):
    assert admin.get(f"/api/v1/kinds?{query}").status_code == 400


def test_one_cluster_is_no_comparison(admin, mirror, kind):
    mirror.install(WIDGETS, "dev")
    text = admin.text(f"/compare/{KIND}?cluster=prd&cluster=dev")
    assert "Choose at least two clusters" in text
    assert "No difference" not in text


def test_the_grid_says_not_installed_only_where_it_knows(admin, member, mirror, down):
    mirror.cluster("dev")
    assert absent_cells(admin) == [
        "Not installed",
        "Not known, since the cluster could not be read",
    ]
    limited = member({"clusters": ["prod"]}, {"clusters": ["dev"], "apiGroups": ["x.test"]})
    assert absent_cells(limited) == ["Not installed, or not visible"]


def test_a_sync_that_died_before_its_first_confirmation_leaves_nothing_green(admin, mirror):
    kind = mirror.install(WIDGETS, listed=False)
    mirror.cluster(confirmed_at=None)
    mirror.put(kind, custom(WIDGETS, "a", status=ready()))

    def seen():
        (cluster,), (row,) = admin.api("/clusters")["items"], admin.api("/objects")["items"]
        return cluster["state"], row["lastKnown"]

    Lease.objects.create(name=lease_of("prod"), expires_at=ago(minutes=-5))
    assert seen() == ("syncing", False)
    Lease.objects.update(expires_at=ago(seconds=1))
    assert seen() == ("failed", True)


def test_an_audit_link_says_that_events_could_not_be_read(admin, mirror, kind):
    def shared():
        body = {"path": f"/objects/prod/{KIND}/shop/a"}
        link = admin.post("/api/v1/links", body, content_type="application/json").json()
        return admin.text(link["url"])

    assert "Events could not be read" not in shared()
    mirror.cluster(events_error="Forbidden.")
    assert "Events could not be read" in shared()
