"""The ways in which providers differ, and in which they fail."""

import random
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client

from dashboard.access import oidc_provider
from dashboard.access.models import Person
from dashboard.access.oidc_provider import BASIC, POST
from tests.support.identity_provider import visit_provider

FAILED = "/sign-in?problem=provider"
ANA = {"email": "ana@example.com", "email_verified": True}
OVERAGE = {
    "_claim_names": {"groups": "src1"},
    "_claim_sources": {"src1": {"endpoint": "https://graph.invalid/getMemberObjects"}},
}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:authlib")


@pytest.fixture(autouse=True)
def configured(register_client, configure_grants, db):
    register_client()
    configure_grants("[{groups: [sre]}]")


def advertise(provider, **metadata):
    provider.answer("discovery", lambda real: real | metadata)


def methods_tried(provider):
    return [BASIC if header else POST for header, _ in provider.token_requests]


@pytest.mark.parametrize(
    ("advertised", "setting", "registered", "tried", "landed"),
    [
        ([POST, BASIC], "", BASIC, [BASIC], "/"),
        ([POST, BASIC], "", POST, [BASIC, POST], "/"),
        ([POST], "", POST, [POST], "/"),
        (None, "", BASIC, [BASIC], "/"),
        (None, POST, POST, [POST], "/"),
        ([POST, BASIC], POST, POST, [POST], "/"),
        ([POST, BASIC], BASIC, POST, [BASIC], FAILED),
    ],
)
def test_the_secret_is_sent_as_the_client_is_registered(
    provider, register_client, sign_in, settings, advertised, setting, registered, tried, landed
):
    advertise(provider, token_endpoint_auth_methods_supported=advertised)
    register_client(registered)
    settings.OIDC_AUTH_METHOD = setting
    assert sign_in("1").landed == landed
    assert methods_tried(provider) == tried


@pytest.mark.parametrize(("error", "status"), [("invalid_grant", 400), ("server_error", 500)])
def test_a_code_is_sent_again_only_if_the_client_was_refused(provider, sign_in, error, status):
    advertise(provider, token_endpoint_auth_methods_supported=[BASIC, POST])
    provider.answer("token", {"error": error}, status)
    assert sign_in("1").landed == FAILED
    assert methods_tried(provider) == [BASIC]


def test_basic_credentials_are_encoded_and_stand_only_in_the_header(provider, visitor, settings):
    back = visit_provider(visitor, {"sub": "1"})
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = "urn:app", "a+b/c %41:é~"
    visitor.get(back)
    header, form = provider.token_requests[0]
    assert (header.username, header.password) == ("urn%3Aapp", "a%2Bb%2Fc%20%2541%3A%C3%A9~")
    assert form.keys() == {"grant_type", "code", "code_verifier", "redirect_uri"}


def test_the_authorization_endpoint_keeps_its_query(provider, visitor, issuer):
    advertise(provider, authorization_endpoint=f"{issuer}/oauth2/authorize?p=sign+in&empty=")
    query = urlsplit(visitor.get("/sign-in/oidc")["Location"]).query
    asked = dict(parse_qsl(query, keep_blank_values=True))
    assert (asked["p"], asked["empty"], asked["response_type"]) == ("sign in", "", "code")
    assert visitor.get(visit_provider(visitor, {"sub": "1"}))["Location"] == "/"


def test_the_provider_may_write_its_issuer_with_a_slash(provider, issuer):
    advertise(provider, issuer=f"{issuer}/")
    assert oidc_provider.discover().issuer == f"{issuer}/"


@pytest.mark.parametrize(("body", "status"), [({}, 401), ({}, 500), ([], 200), ({}, 200)])
def test_the_id_token_will_do_when_user_info_fails(provider, sign_in, settings, body, status):
    settings.OIDC_TRUST_EMAIL = True
    provider.answer("userinfo", body, status)
    for _ in range(2):
        assert sign_in("1", email="ana@example.com", groups=["sre"]).landed == "/"
    assert list(Person.objects.values_list("name", "groups")) == [("ana@example.com", ["sre"])]


@pytest.mark.parametrize("thin", [ANA, {"groups": ["sre"]}])
def test_an_outage_of_user_info_costs_nobody_their_name_or_groups(provider, sign_in, thin):
    sign_in("1", **ANA, groups=["sre"])
    provider.answer("userinfo", {}, 503)
    assert sign_in("1", **thin).landed == FAILED
    assert list(Person.objects.values_list("name", "groups")) == [("ana@example.com", ["sre"])]


def test_leaving_the_last_group_counts_where_user_info_is_always_refused(provider, sign_in):
    provider.answer("userinfo", {"error": "invalid_token"}, 401)
    sign_in("1", **ANA, groups=["sre"])
    assert sign_in("1", **ANA).landed == "/"
    assert Person.objects.get().groups == []


def test_groups_that_the_provider_withholds_are_reported(provider, sign_in, visitor, admin, caplog):
    provider.add_user("1", **ANA, **OVERAGE)
    page = visitor.get(visit_provider(visitor, {"sub": "1"}, "/triage?q=a"), follow=True)
    assert "did not list your groups" in page.text
    assert 'href="/triage?q=a">Continue without groups' in page.text
    assert "left out the groups of ana@example.com" in caplog.text
    assert "Not listed by the provider" in admin.text("/account")

    assert sign_in("1", **ANA, groups=["sre"]).landed == "/"
    assert "did not list" not in visitor.get("/account").text


def test_withheld_groups_stop_nobody_where_no_grant_names_a_group(sign_in, configure_grants):
    configure_grants("[{users: [ana@example.com]}]")
    assert sign_in("1", **ANA, **OVERAGE).landed == "/"


@pytest.mark.parametrize("endpoint", ["discovery", "token", "keys"])
@pytest.mark.parametrize("body", [[], None, "text", {}])
def test_an_answer_of_the_wrong_shape_fails_the_sign_in(provider, visitor, endpoint, body):
    back = visit_provider(visitor, {"sub": "1"})
    provider.answer(endpoint, body)
    assert visitor.get(back)["Location"] == FAILED


def test_no_wrong_value_in_an_answer_gives_a_server_error(provider):
    provider.add_user("1", **ANA)
    chance = random.Random(13)
    odd = [None, 1, True, "", "\0\n", "ftp:", [], [None], [{}], {}, {"a": []}]

    def spoil(real):
        return real | {chance.choice(sorted(real)): chance.choice(odd)}

    landed = set()
    for endpoint in ["discovery", "token", "keys", "userinfo"] * 10:
        provider.heal()
        browser = Client()
        back = visit_provider(browser, {"sub": "1"})
        provider.answer(endpoint, spoil)
        assert browser.get("/sign-in/oidc").status_code == 302
        landed.add(browser.get(back)["Location"])
    assert landed == {"/", FAILED}
