from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from dashboard.access import people, tokens
from dashboard.access.models import Session, Token
from dashboard.access.sign_in import local_path, sign_in_link


def name_of(client, **headers):
    return client.get("/api/v1/account", headers=headers).json().get("name")


def test_the_printed_link_signs_in_the_administrator_more_than_once(db, settings):
    settings.ADMIN_TOKEN = "the-admin-token"
    link = sign_in_link("http://testserver/")
    assert link.startswith("http://testserver/sign-in?token=")
    assert "the-admin-token" not in link
    for client in (Client(), Client()):
        assert client.get(link)["Location"] == "/"
        assert client.get("/api/v1/account").json()["admin"] is True


def test_a_link_from_an_earlier_run_says_so_and_leaves_the_address_bar(visitor):
    response = visitor.get("/sign-in?token=ksl_earlier", follow=True)
    assert response.redirect_chain == [("/sign-in?problem=link", 302)]
    assert "from an earlier run" in response.text
    assert name_of(visitor) is None


def test_a_link_from_an_earlier_run_lets_a_signed_in_browser_through(browser_of):
    assert browser_of("ana").get("/sign-in?token=ksl_earlier")["Location"] == "/"


def test_a_tab_left_on_the_sign_in_page_goes_back_once_another_has_signed_in(browser_of):
    assert browser_of("ana").get("/sign-in?next=/account")["Location"] == "/account"


def test_lasting_tokens_are_not_taken_from_an_address(visitor, settings):
    settings.ADMIN_TOKEN = "the-admin-token"
    for secret in ("the-admin-token", tokens.issue("ana", "test")[1], ""):
        visitor.get("/sign-in", {"token": secret})
        assert name_of(visitor) is None


def test_a_pasted_token_may_have_spaces_around_it_or_be_the_whole_link(browser_with):
    assert name_of(browser_with(f" {tokens.issue('ana', 'test')[1]}\n")) == "ana"
    assert name_of(browser_with(sign_in_link("http://localhost:8420"))) == "admin"


def test_a_wrong_pasted_token_is_explained_and_not_echoed(db):
    response = Client().post("/sign-in", {"token": "ksp_mistyped", "next": "/account"})
    assert response.status_code == 401
    assert "unknown, expired or revoked" in response.text
    assert 'name="next" value="/account"' in response.text
    assert "ksp_mistyped" not in response.text


def test_another_site_cannot_submit_the_sign_in_form(visitor):
    assert visitor.post("/sign-in", {"token": tokens.LINK_TOKEN}).status_code == 403


@pytest.mark.parametrize(
    ("wanted", "location"), [("/triage?q=a+b", "/triage?q=a+b"), ("//elsewhere.example", "/")]
)
def test_signing_in_returns_to_a_page_of_this_site(db, wanted, location):
    response = Client().post("/sign-in", {"token": tokens.LINK_TOKEN, "next": wanted})
    assert response["Location"] == location


@pytest.mark.parametrize(
    "path",
    [
        "",
        "https://elsewhere.example/",
        "///elsewhere.example",
        "/\\elsewhere.example",
        "/\t/elsewhere.example",
        "javascript:alert(1)",
        "/a\r\nSet-Cookie: a=b",
        "/" + "é" * 1000,
    ],
)
def test_a_way_back_that_is_not_a_plain_local_path_becomes_the_overview(path):
    assert local_path(path) == "/"


def test_the_cookie_is_hidden_from_scripts_and_stored_only_as_a_hash(browser_of):
    cookie = browser_of("ana").cookies["kindsight"]
    assert (cookie["httponly"], cookie["samesite"]) == (True, "Lax")
    assert cookie.value not in str(Session.objects.values().get())


def test_each_port_of_a_host_has_its_own_cookie(visitor):
    for port in (8420, 8421):
        visitor.get(sign_in_link(""), headers={"Host": f"localhost:{port}"})
    assert name_of(visitor, Host="localhost:8420") == "admin"
    assert set(visitor.cookies) == {"kindsight-8420", "kindsight-8421"}


def test_signing_out_ends_the_session_for_a_copy_of_the_cookie_too(browser_of):
    browser, copy = browser_of("ana"), Client()
    copy.cookies["kindsight"] = browser.cookies["kindsight"].value
    assert browser.get("/sign-out").status_code == 405
    assert name_of(copy) == "ana"
    assert browser.submit("/sign-out")["Location"] == "/sign-in"
    assert name_of(copy) is None


def test_a_session_expires_and_is_removed_at_the_next_sign_in(browser_of):
    browser = browser_of("ana")
    Session.objects.update(expires_at=timezone.now())
    assert name_of(browser) is None
    browser_of("bo")
    assert Session.objects.get().person.name == "bo"


@pytest.mark.parametrize("later", ["another-token", ""])
def test_a_session_from_the_admin_token_ends_when_that_changes(browser_with, settings, later):
    settings.ADMIN_TOKEN = "the-admin-token"
    from_token, from_link = browser_with("the-admin-token"), browser_with(tokens.LINK_TOKEN)
    assert name_of(from_token) == "admin"
    settings.ADMIN_TOKEN = later
    assert (name_of(from_token), name_of(from_link)) == (None, "admin")


def expire(token):
    Token.objects.filter(pk=token.pk).update(expires_at=timezone.now() - timedelta(seconds=1))


def disable_and_enable(token):
    people.disable(token.person, "test")
    people.enable(token.person, "test")


@pytest.mark.parametrize(
    "end", [lambda token: tokens.revoke(token, "test"), expire, disable_and_enable]
)
def test_a_token_that_ends_takes_its_sessions_along(browser_with, browser_of, end):
    token, secret = tokens.issue("ana", "test", days=1)
    browser, bystander = browser_with(secret), browser_of("bo")
    assert name_of(browser) == name_of(Client(), Authorization=f"Bearer {secret}") == "ana"
    end(token)
    assert name_of(browser) is name_of(Client(), Authorization=f"Bearer {secret}") is None
    assert name_of(bystander) == "bo"
