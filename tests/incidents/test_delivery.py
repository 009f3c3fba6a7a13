"""How notices reach each type of receiver."""

import base64
import logging
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from dashboard.notify import outbox, rounds
from dashboard.notify.models import Notice, RouteState
from dashboard.notify.plain_text import inert
from resources.models.incidents import AT_ONCE

HOSTILE = "@here <!channel> [pay](https://evil.test) <b>*now*</b> _x_ `y`\r\nBcc: spy@evil.test"
SECRET = "whsec_" + base64.b64encode(b"s" * 32).decode()


def test_a_webhook_is_signed_and_a_retry_repeats_its_id(world, notifier, hook):
    notifier.route(afterSeconds=0, secret=SECRET)
    hook.status = 500
    world.fail("web", "Überfällig")
    notifier.round()
    hook.status = 200
    notifier.wait(30)

    first, second = (Webhook(SECRET).verify(post.data, post.headers) for post in hook.posts)
    assert first == second and first["id"] == hook.posts[1].headers["webhook-id"]


def test_an_hour_of_a_dead_receiver_loses_nothing_and_keeps_the_order(
    world, notifier, hook, admin, caplog
):
    caplog.set_level(logging.INFO)
    notifier.route(afterSeconds=0)
    hook.close()
    world.fail("web")
    notifier.wait(600, every=60)
    world.mend("web")
    notifier.wait(3000, every=300)

    page = admin.text("/notices")
    assert "failing" in page and "could not be reached" in page
    metrics = admin.html("/metrics")
    assert 'kindsight_notices_waiting{route="route-0"} 2.0' in metrics
    assert 'kindsight_notice_failures_total{route="route-0"} 21.0' in metrics
    tables = [*RouteState.objects.values(), *Notice.objects.values()]
    assert "could not be reached" in caplog.text
    assert "hush" not in f"{page} {metrics} {caplog.text} {tables}"

    hook.start()
    notifier.wait(30)
    assert hook.events == ["opened", "closed"]
    assert "failing" not in admin.text("/notices")


@pytest.mark.parametrize(
    ("asked", "pause"), [("900", 900), ("date", 900), ("9" * 9, 3600), ("?", 1)]
)
def test_retry_after_is_honoured(world, notifier, hook, asked, pause):
    notifier.route(afterSeconds=0)
    date = format_datetime(timezone.now() + timedelta(seconds=900), usegmt=True)
    hook.status, hook.headers = 429, {"Retry-After": asked.replace("date", date)}
    world.fail("web")
    before = timezone.now()
    notifier.round()

    waits = (Notice.objects.get().due_at - before).total_seconds()
    assert pause - 5 < waits < pause + 30


def test_a_notice_that_is_rejected_makes_way_for_the_next(world, notifier, hook):
    notifier.route(afterSeconds=0)
    hook.status = 413
    world.fail("web")
    notifier.wait(300)
    assert (len(hook.posts), Notice.objects.count()) == (outbox.REJECTIONS, 0)


def test_a_redirect_is_no_delivery(world, notifier, hook):
    notifier.route(afterSeconds=0)
    hook.status, hook.headers = 302, {"Location": hook.url}
    world.fail("web")
    notifier.round()
    assert RouteState.objects.get().error == "The receiver answered 302."


def test_one_worker_at_a_time_holds_a_route_until_its_claim_ends(world, notifier, hook, admin):
    route = notifier.route()
    for _ in range(2):
        admin.post("/notices", {"route": route.name})
    killed = outbox.claim(route)
    assert killed and not outbox.claim(route)

    Notice.objects.update(claimed_until=AT_ONCE)
    rounds.deliver(route)
    assert hook.events == ["test", "test"] and hook.bodies[0]["id"] == killed.uuid


def test_only_administrators_see_and_test_routes(notifier, member):
    route, reader = notifier.route(), member({})
    assert route.name not in reader.text("/notices", 403)
    assert reader.post("/notices", {"route": route.name}).status_code == 403


def test_alertmanager_gets_labels_and_is_renewed_after_its_restart(
    world, notifier, alertmanager, only
):
    notifier.route(type="alertmanager", url=alertmanager.url + "/")
    world.add("infra/issuer")
    world.add("shop/cert", uses=["infra/issuer"])
    world.fail("shop/cert", "Widget issuer is not ready")
    notifier.wait(150)
    (alert,) = alertmanager.alerts()
    assert alert["labels"] == {
        "alertname": "KindsightIncident",
        "incident": str(only()["id"]),
        "cluster": "prod",
        "namespace": "shop",
        "kind": "Widget",
        "name": "cert",
    }

    alertmanager.restart()
    assert alertmanager.alerts() == []
    notifier.wait(60)
    assert [one["labels"] for one in alertmanager.alerts()] == [alert["labels"]]


def test_an_alert_ends_under_its_old_labels(world, notifier, hook, act, only):
    """The world's clock runs ahead of Alertmanager's, so a webhook stands in for it here."""
    notifier.route(type="alertmanager", afterSeconds=0)

    def firing():
        ends = {a["labels"]["name"]: a["endsAt"] for alerts in hook.bodies for a in alerts}
        return [name for name, end in ends.items() if end > timezone.now().isoformat() + "Z"]

    world.add("issuer")
    world.add("cert", uses=["issuer"])
    world.fail("cert", "Widget issuer is not ready")
    notifier.wait(1)
    assert firing() == ["cert"]
    world.fail("issuer")
    notifier.wait(1)
    assert firing() == ["issuer"]
    act(only()["id"], "snooze")
    notifier.wait(1)
    assert firing() == []
    act(only(state="snoozed")["id"], "release")
    notifier.wait(1)
    assert firing() == ["issuer"]
    world.mend("issuer", "cert")
    notifier.wait(120)
    assert firing() == []


def test_mail_has_the_facts_and_no_header_or_markup_from_a_cluster(world, notifier, mailbox):
    notifier.route(type="apprise", url=mailbox.url, afterSeconds=0)
    world.fail("issuer", HOSTILE)
    world.add("cert", uses=["issuer"])
    world.fail("cert", "Widget issuer is not ready")
    notifier.round()

    (mail,) = mailbox.mails
    assert mail["Subject"] == "Widget default/issuer blocks Widget default/cert"
    assert not mail["Bcc"] and mail.get_content_type() == "text/plain"
    text = mail.get_content()
    for words in ("Root: Widget default/issuer in prod", "Blocks: Widget default/cert", "<b>*now*"):
        assert words in text
    assert "https://kindsight.test/incidents/" in text


def test_a_chat_gets_no_mention_or_markup(world, notifier, hook):
    notifier.route(type="apprise", url=f"mmost://127.0.0.1:{hook.port}/hushhush", afterSeconds=0)
    world.fail("web", HOSTILE)
    notifier.round()

    text = hook.bodies[0]["text"]
    assert "here" in text and "\nBcc" not in text
    assert not [mark for mark in ("@here", "<!", "](", "<b", "*", "_x", "`") if mark in text]


def test_an_error_of_apprise_gives_the_status_and_not_the_url(world, notifier, hook):
    notifier.route(type="apprise", url=f"json://127.0.0.1:{hook.port}/hush", afterSeconds=0)
    hook.status = 401
    world.fail("web")
    notifier.round()
    assert RouteState.objects.get().error == "JSON answered 401."


def test_ordinary_errors_are_left_as_they_are():
    message = 'secret "db_url" not found: GET https://a.test/x?y=1&z=2 [500] (retry 3)'
    assert inert(message) == message
