import pytest
from django.db import OperationalError, connection
from django.test import Client

from dashboard.access import tokens


def test_a_page_sends_a_stranger_to_sign_in_and_remembers_the_way_back(visitor):
    response = visitor.get("/account?a=1&b=2")
    assert response["Location"] == "/sign-in?next=/account%3Fa%3D1%26b%3D2"


def test_an_overlong_address_is_not_remembered(visitor):
    assert visitor.get("/account?q=" + "x" * 20_000)["Location"] == "/sign-in"


def test_the_api_tells_a_stranger_how_to_send_a_token(visitor):
    response = visitor.get("/api/v1/account")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert "Authorization: Bearer" in response.json()["detail"]


def test_htmx_is_told_to_reload_when_the_session_has_ended(visitor):
    response = visitor.get("/account", headers={"HX-Request": "true"})
    assert (response.status_code, response["HX-Refresh"]) == (401, "true")


@pytest.mark.parametrize("path", ["/account", "/api/v1/account"])
@pytest.mark.parametrize("header", ["Bearer the-admin-token", "bearer  the-admin-token "])
def test_the_admin_token_works_on_pages_and_the_api(visitor, settings, path, header):
    settings.ADMIN_TOKEN = "the-admin-token"
    response = visitor.get(path, headers={"Authorization": header})
    assert (response.status_code, response["Cache-Control"]) == (200, "no-store")


@pytest.mark.parametrize("header", ["Bearer", "Bearer ", "Bearer é", "Bearer ksp_\0"])
def test_an_empty_or_odd_token_is_refused_when_no_admin_token_is_set(visitor, settings, header):
    settings.ADMIN_TOKEN = ""
    assert visitor.get("/account", headers={"Authorization": header}).status_code == 401


def test_a_wrong_token_does_not_fall_back_to_the_cookie(browser_of):
    response = browser_of("admin").get("/account", headers={"Authorization": "Bearer wrong"})
    assert response.status_code == 401


def test_basic_credentials_for_a_proxy_neither_sign_in_nor_skip_the_csrf_check(browser_of, visitor):
    headers = {"Authorization": "Basic dTpw"}
    browser = browser_of("ana")
    assert visitor.get("/account", headers=headers).status_code == 302
    assert browser.get("/account", headers=headers).status_code == 200
    assert browser.post("/account/tokens", headers=headers).status_code == 403


def test_a_bearer_token_needs_no_csrf_token(script_of):
    script = script_of("ana")
    assert script.post("/account/tokens").status_code == 200
    assert script.post("/api/v1/tokens", {}, "application/json").status_code == 201


def test_a_cookie_works_on_the_api_with_a_csrf_token_from_this_site(browser_of):
    browser = browser_of("ana")
    token = {"X-CSRFToken": browser.cookies["csrftoken"].value}

    def post(headers):
        return browser.post("/api/v1/tokens", {}, "application/json", headers=headers)

    assert "reload the page" in post({}).json()["detail"]
    assert post(token | {"Origin": "https://elsewhere.example"}).status_code == 403
    assert post(token).status_code == 201


def test_knowing_the_viewer_takes_one_read(
    browser_of, browser_with, script_of, settings, django_assert_num_queries
):
    settings.ADMIN_TOKEN = "the-admin-token"
    admin = Client(headers={"Authorization": "Bearer the-admin-token"})
    for client in (browser_of("ana"), script_of("ana"), browser_with("the-admin-token"), admin):
        with django_assert_num_queries(1) as queries:
            assert client.get("/api/v1/account").status_code == 200
        assert queries[0]["sql"].startswith("SELECT")


@pytest.mark.parametrize("path", ["/healthz", "/sign-in", "/static/django_htmx/django-htmx.js"])
def test_public_routes_make_no_query_even_with_a_cookie(
    browser_of, path, django_assert_num_queries
):
    browser = browser_of("ana")
    with django_assert_num_queries(0):
        response = browser.get(path)
        assert response.getvalue()
    assert response.status_code == 200


def test_a_public_page_has_no_viewer(browser_of):
    assert browser_of("ana").get("/sign-in").context["viewer"] is None


def test_a_database_that_is_down_gives_503_and_leaves_healthz_alone(visitor):
    def fail(*args):
        raise OperationalError("connection refused")

    headers = {"Authorization": f"Bearer {tokens.LINK_TOKEN}"}
    with connection.execute_wrapper(fail):
        assert visitor.get("/account", headers=headers).status_code == 503
        assert "database" in visitor.get("/api/v1/account", headers=headers).json()["detail"]
        assert visitor.get("/healthz", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/sign-in", "/account", "/no-such-page"])
def test_pages_carry_the_protective_headers(script_of, path):
    response = script_of("ana").get(path)
    policy = set(response["Content-Security-Policy"].split("; "))
    assert {"default-src 'none'", "script-src 'self'", "style-src 'self'"} <= policy
    assert {"img-src 'self'", "base-uri 'none'", "frame-ancestors 'none'"} <= policy
    assert response["X-Frame-Options"] == "DENY"
    assert response["X-Content-Type-Options"] == "nosniff"
    assert response["Referrer-Policy"] == "same-origin"
