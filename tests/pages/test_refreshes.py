"""A refresh is answered with 304 exactly while its page would be the same."""

import gzip
from datetime import timedelta

import pytest
from django.utils import timezone

from resources.models import Cluster, Kind
from tests.support.manifests import crd, custom, ready
from tests.support.mirror import ago, edited, stamp

WIDGETS = crd()
OBJECT = "/objects/prod/widgets.example.test/default/web"
PAGES = ["/", "/triage", "/kinds/widgets.example.test", OBJECT, "/search?q=web", "/timeline"]


@pytest.fixture
def widget(mirror):
    made = custom(WIDGETS, "web", status=ready(False, "Failed", "No disk", stamp(ago(hours=1))))
    mirror.put(mirror.install(WIDGETS), made, at=ago(hours=1))
    mirror.sweep()
    return made


def tab(reader, path):
    """Gives a function that refreshes it, as static/refresh.js does, and returns the status."""
    headers = {"HX-Request": "true"}

    def refresh():
        answer = reader.get(path, headers=headers)
        headers["If-None-Match"] = answer.get("ETag", "")
        return answer.status_code

    assert refresh() == 200
    refresh.headers = headers
    return refresh


def skip(monkeypatch, **length):
    real = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: real() + timedelta(**length))


@pytest.mark.parametrize("path", PAGES)
def test_a_confirmation_is_no_change_and_a_new_error_is_one(admin, mirror, widget, path):
    refresh = tab(admin, path)
    Kind.objects.update(confirmed_at=timezone.now())
    assert refresh() == 304

    status = ready(False, "Refused", "No key")
    mirror.put(Kind.objects.get(), edited(widget, status=status))
    mirror.sweep()
    assert [refresh(), refresh()] == [200, 304]


@pytest.mark.parametrize("path", PAGES)
def test_a_page_turns_stale_with_the_clock_alone(admin, widget, monkeypatch, path):
    for model in (Kind, Cluster):
        model.objects.update(confirmed_at=ago(seconds=20))
    refresh = tab(admin, path)
    skip(monkeypatch, seconds=11)
    assert refresh() == 200


def test_an_object_becomes_stuck_with_the_clock_alone(admin, mirror, monkeypatch):
    waiting = ready("Unknown", "Pending", "", stamp(ago(minutes=14, seconds=50)))
    mirror.put(mirror.install(WIDGETS), custom(WIDGETS, "web", status=waiting))
    refresh = tab(admin, "/kinds/widgets.example.test")
    assert refresh() == 304
    skip(monkeypatch, seconds=11)
    assert refresh() == 200


def test_one_viewers_tag_is_of_no_use_to_another(admin, member, widget):
    headers = tab(admin, OBJECT).headers
    assert member({"namespaces": ["shop"]}).get(OBJECT, headers=headers).status_code == 404


@pytest.mark.parametrize(
    ("path", "site", "compressed"),
    [("/", "same-origin", True), ("/", "cross-site", False), ("/account", "same-origin", False)],
)
def test_answers_are_compressed_unless_their_size_could_tell_a_secret(
    admin, widget, path, site, compressed
):
    answer = admin.get(path, headers={"Accept-Encoding": "gzip", "Sec-Fetch-Site": site})
    assert answer.has_header("Content-Encoding") is compressed
    assert b"</html>" in (gzip.decompress(answer.content) if compressed else answer.content)
