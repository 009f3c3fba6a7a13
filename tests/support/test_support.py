"""The fixtures do what other tests trust them to do."""

import json

import psycopg
import pytest
import urllib3
from django.db import connection

from tests.support.browser import assert_accessible
from tests.support.manifests import column, crd, custom, ready
from tests.support.waiting import eventually


def client(control_plane, user="admin"):
    return urllib3.PoolManager(
        ca_certs=str(control_plane.ca_file),
        headers={"Authorization": f"Bearer {control_plane.tokens[user]}"},
        retries=False,
        timeout=10,
    )


def test_proxy_streams_a_watch_to_a_user_once_granted(control_plane, proxy):
    group = "watch.support.test"
    widgets = control_plane.install(crd(group=group, columns=[column("Size", ".spec.size")]))
    user = control_plane.new_user()
    http = client(control_plane, user)
    url = f"{proxy.url}{control_plane.list_path(widgets)}?watch=true&resourceVersion=0"
    assert http.request("GET", url).status == 403

    control_plane.grant(user, [{"apiGroups": [group], "resources": ["*"], "verbs": ["watch"]}])
    watch = http.request("GET", url, preload_content=False)
    control_plane.create(custom(widgets, "a", "shop", spec={"size": "L"}, status=ready("False")))

    pieces = watch.stream()
    assert json.loads(next(pieces))["type"] == "ADDED"
    assert json.loads(next(pieces))["object"]["status"] == ready("False")
    assert control_plane.table(widgets)["rows"][0]["cells"] == ["a", "L"]
    assert proxy.requests[-1].is_watch


def test_proxy_injects_each_fault_and_heals(control_plane, proxy):
    http, url = client(control_plane), f"{proxy.url}/version"
    proxy.answer(429, when=lambda request: request.path == "/version", retry_after=3)
    assert http.request("GET", f"{proxy.url}/api").status == 200
    assert http.request("GET", url).headers["Retry-After"] == "3"
    proxy.cut()
    with pytest.raises(urllib3.exceptions.ProtocolError):
        http.request("GET", url)
    proxy.hang()
    with pytest.raises(urllib3.exceptions.ReadTimeoutError):
        http.request("GET", url, timeout=0.3)
    proxy.refuse()
    with pytest.raises(urllib3.exceptions.NewConnectionError):
        http.request("GET", url)
    proxy.heal()
    assert http.request("GET", url).json()["major"] == "1"


def test_postgres_does_not_sort_bytewise(postgres_server):
    with psycopg.connect(postgres_server.fresh_url()) as database:
        assert database.execute("SELECT 'a' < 'B'").fetchone() == (True,)


def test_database_is_the_one_asked_for(db, pytestconfig):
    assert connection.vendor == ("postgresql" if pytestconfig.option.postgres else "sqlite")
    assert "django_migrations" in connection.introspection.table_names()


def test_browser_checks_see_faults_under_a_strict_csp(page, browser_errors):
    policy = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'">"""
    start = f'data:text/html,<html lang="en">{policy}<title>Test</title>'
    page.goto(f"{start}<main>Fine</main>")
    assert_accessible(page)
    assert browser_errors == []

    page.goto(f"{start}<button></button><script>1</script>")
    with pytest.raises(AssertionError, match="button-name"):
        assert_accessible(page)
    eventually(lambda: page.title() and any("CSP violation" in e for e in browser_errors))
    browser_errors.clear()
