"""A read-only token leads to nothing that can write. test_routes.py tries it on every route."""

from django.test import Client

from dashboard.access import tokens
from dashboard.access.models import Session, Token


def test_the_api_issues_a_read_only_token_only_when_asked(script_of):
    script = script_of("ana")

    def issue(**body):
        return script.post("/api/v1/tokens", body, "application/json")

    issued = issue(readOnly=True).json()
    assert issued["readOnly"] and tokens.identify(issued["token"]).read_only
    assert not issue().json()["readOnly"]
    assert [issue(readonly=True).status_code, issue(readOnly="yes").status_code] == [400, 400]
    listed = script.get("/api/v1/tokens").json()["items"]
    assert [token["readOnly"] for token in listed] == [False, True, False]


def test_it_makes_no_token_even_beside_a_session(browser_of):
    browser, secret = browser_of("ana"), tokens.issue("ana", "test", read_only=True)[1]
    header = {"Authorization": f"Bearer {secret}"}
    for client in (Client(), browser):
        assert client.post("/api/v1/tokens", {}, "application/json", headers=header).json() == {
            "detail": "This token is read-only; to change something, use a token that is not."
        }
    assert Token.objects.count() == 2


def test_it_starts_no_session(db):
    client, secret = Client(), tokens.issue("admin", "test", read_only=True)[1]
    refused = client.post("/sign-in", {"token": secret})
    assert refused.status_code == 403 and "A read-only token is for" in refused.text
    client.get("/sign-in", {"token": secret})
    assert client.post("/sign-in", {"token": secret.replace("ksr_", "ksp_")}).status_code == 401
    assert not Session.objects.exists()
    assert client.get("/api/v1/account").status_code == 401
