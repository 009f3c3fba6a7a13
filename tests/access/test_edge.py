import os
import runpy

import pytest
from django.test import Client

from dashboard.access.addresses import client_address
from dashboard.access.sign_in import sign_in_link
from tests.support import ADMIN_TOKEN

PUBLIC = {"Host": "kindsight.example.com"}


@pytest.fixture
def behind_tls(settings, monkeypatch, tmp_path, db):
    monkeypatch.setattr(os, "environ", {"KINDSIGHT_DATA_DIR": str(tmp_path)})
    os.environ["KINDSIGHT_PUBLIC_URL"] = "https://kindsight.example.com"
    found = runpy.run_path(str(settings.PACKAGE / "settings" / "values.py"))
    monkeypatch.undo()
    for name, value in found.items():
        if name.startswith(("SECURE_", "CSRF_", "SESSION_COOKIE_", "ALLOWED_HOSTS", "PUBLIC_URL")):
            setattr(settings, name, value)


def test_an_unknown_host_is_refused_with_the_remedy(visitor):
    response = visitor.get("/sign-in", headers={"Host": "elsewhere.example"})
    assert response.status_code == 400
    assert "KINDSIGHT_ALLOWED_HOSTS" in response.text


@pytest.mark.parametrize(
    ("path", "status"), [("/healthz", 200), ("/readyz", 200), ("/metrics", 401)]
)
def test_probes_and_scrapers_may_name_the_pods_address(behind_tls, path, status):
    assert Client().get(path, headers={"Host": "192.0.2.7:8420"}).status_code == status


@pytest.mark.parametrize("proto", ["https", "http", "http, https", None])
def test_behind_tls_cookies_are_secure_and_hsts_is_sent(behind_tls, proto):
    forwarded = {"X-Forwarded-Proto": proto} if proto else {}
    client = Client(enforce_csrf_checks=True, headers=PUBLIC | forwarded)
    client.get(sign_in_link(""), follow=True)
    page = client.get("/account")
    assert page["Strict-Transport-Security"].startswith("max-age=31536000")
    assert {name: cookie["secure"] for name, cookie in client.cookies.items()} == {
        "__Host-kindsight": True,
        "csrftoken": True,
    }
    form = {"csrfmiddlewaretoken": client.cookies["csrftoken"].value}
    origin = {"Origin": "https://kindsight.example.com"}
    assert client.post("/sign-out", form, headers=origin)["Location"] == "/sign-in"


@pytest.mark.parametrize("host", ["kindsight.example.com", "127.0.0.1:8420"])
def test_what_the_proxy_calls_http_signs_in_over_https_and_never_loops(behind_tls, host):
    client = Client(headers={"Host": host, "X-Forwarded-Proto": "http"})
    page = client.get("/triage?q=a", follow=True)
    assert [address for address, _ in page.redirect_chain] == [
        "/sign-in?next=/triage%3Fq%3Da",
        "https://kindsight.example.com/sign-in?next=/triage%3Fq%3Da&https=1",
    ]
    assert 'name="next" value="/triage?q=a"' in page.text
    script = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    assert client.get("/api/v1/triage", headers=script).status_code == 200


def test_plain_http_on_loopback_keeps_working(behind_tls):
    client = Client(enforce_csrf_checks=True, headers={"Host": "127.0.0.1:8420"})
    client.get(sign_in_link(""))
    page = client.get("/account")
    assert page.status_code == 200
    assert "Strict-Transport-Security" not in page
    form = {"csrfmiddlewaretoken": client.cookies["csrftoken"].value}
    origin = {"Origin": "http://127.0.0.1:8420"}
    assert client.post("/sign-out", form, headers=origin)["Location"] == "/sign-in"


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "", "127.0.0.1"),
        (1, "192.0.2.1", "192.0.2.1"),
        (1, "198.51.100.9, 192.0.2.1", "192.0.2.1"),
        (2, "198.51.100.9, 192.0.2.1,192.0.2.2", "192.0.2.1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1:50123", "192.0.2.1"),
        (1, "2001:DB8::1", "2001:db8::1"),
        (1, "[2001:db8::1]:443", "2001:db8::1"),
        (1, "2001:db8::1%<b>", "2001:db8::1"),
        (1, "<b>unknown</b>", "127.0.0.1"),
    ],
)
def test_the_client_is_whom_the_outermost_trusted_proxy_saw(
    rf, settings, proxies, forwarded, address
):
    settings.TRUSTED_PROXIES = proxies
    assert client_address(rf.get("/", headers={"X-Forwarded-For": forwarded})) == address
