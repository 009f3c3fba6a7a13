import pytest

from resources.models import Cluster, Gap, Kind, Resource
from resources.sync.store import gaps
from tests.cluster.mirrors import (
    READ_CRDS,
    READ_WIDGETS,
    WIDGETS,
    cluster_error,
    history,
    kind_in,
    settle,
    widget,
    write_kubeconfig,
)
from tests.support.control_plane import ControlPlane
from tests.support.waiting import eventually


def is_standing_by(caplog):
    return "is read only once" in caplog.text


@pytest.mark.parametrize("known_by", ["uid", "server"])
def test_two_contexts_for_one_cluster_count_once(plane, faults, sync, tmp_path, caplog, known_by):
    user = plane.new_user()
    plane.grant(user, [READ_CRDS, READ_WIDGETS])
    second = faults.kubeconfig() if known_by == "uid" else plane.kubeconfig(user)
    plane.create(widget("a"))
    config = write_kubeconfig(tmp_path / "config", first=plane.kubeconfig(), second=second)
    sync(config, all_contexts=True)
    eventually(lambda: is_standing_by(caplog))
    settle(plane, cluster=Cluster.objects.get().slug)
    assert history("a") == [0]


def test_renamed_context_goes_on_with_its_history(plane, sync, tmp_path):
    plane.create(widget("a"))
    running = sync(plane.kubeconfig(context="test"))
    settle(plane)
    running.stop()
    sync(plane.kubeconfig(context="renamed"))
    settle(plane)
    assert list(Cluster.objects.values_list("slug", "context")) == [("test", "renamed")]
    assert history("a") == [0]


def test_context_never_writes_into_an_import_of_its_name(plane, sync):
    Cluster.objects.create(slug="test", imported=True)
    sync(plane.kubeconfig())
    settle(plane, cluster="test-2")
    assert not Kind.objects.filter(cluster__imported=True)


def test_cluster_that_hangs_delays_no_other(plane, faults, sync, tmp_path):
    arn = "arn:aws:eks:eu-west-1:123456789012:cluster/prod"
    hung = faults.hang()
    contexts = {"slow": faults.kubeconfig(), arn: plane.kubeconfig()}
    sync(write_kubeconfig(tmp_path / "config", **contexts), all_contexts=True)
    slug = eventually(lambda: Cluster.objects.filter(context=arn).first()).slug
    settle(plane, cluster=slug)
    assert hung.hits
    assert Cluster.objects.get(slug="slow").confirmed_at is None


def test_context_that_now_points_to_another_cluster(plane, sync, tmp_path, caplog):
    plane.create(widget("a", 1))
    path = write_kubeconfig(tmp_path / "config", test=plane.kubeconfig())
    running = sync(path)
    settle(plane)
    with ControlPlane() as other:
        other.install(WIDGETS)
        other.create(widget("a", 2))
        write_kubeconfig(path, test=other.kubeconfig())
        settle(other)
        assert history("a") == [1, "deleted", 2]
        assert gaps.REPLACED in Gap.objects.values_list("reason", flat=True)
        assert "now points to another cluster" in caplog.text

        # And then to a cluster that another context mirrors.
        running.stop()
        write_kubeconfig(path, test=other.kubeconfig(), first=plane.kubeconfig())
        sync(path, all_contexts=True)
        settle(plane, cluster="first")
        write_kubeconfig(path, test=plane.kubeconfig(), first=plane.kubeconfig())
        assert "mirrored as first" in cluster_error()
        kind_in("stale")
        uid = plane.items(WIDGETS)[0]["metadata"]["uid"]
        assert Resource.objects.filter(uid=uid, deleted_at=None).count() == 1
