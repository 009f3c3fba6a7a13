import re
import stat

from playwright.sync_api import expect

from tests.support import ADMIN_TOKEN
from tests.support.browser import assert_accessible
from tests.support.waiting import eventually


def test_from_the_printed_link_to_a_colleagues_token_and_its_end(kindsight, page):
    server = kindsight("serve", "--no-cluster")
    link = eventually(lambda: re.search(r"http://\S+token=\S+", server.output))[0]
    assert ADMIN_TOKEN not in server.output
    assert {stat.S_IMODE(path.stat().st_mode) for path in server.data_dir.iterdir()} == {0o600}

    page.goto(link)
    assert page.url == server.url + "/"
    page.goto(server.url + "/account")
    page.get_by_role("textbox", name="Person").fill("ana")
    page.get_by_role("button", name="Make a token").click()
    secret = page.locator("#new-token").inner_text()
    assert_accessible(page)
    page.get_by_role("button", name="Sign out").click()

    page.goto(server.url + "/account")
    assert_accessible(page)
    page.get_by_label("Token").fill(secret)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("You have no grant")).to_be_visible()

    assert kindsight("person", "disable", "ana", data_dir=server.data_dir).wait() == 0
    page.reload()
    expect(page.get_by_role("heading", name="Sign in to Kindsight")).to_be_visible()
    assert secret not in server.output


def test_the_token_form_on_a_phone(kindsight, page, context, browser_errors):
    server = kindsight("serve", "--no-cluster")
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(server.url + "/account")
    page.get_by_label("Token").fill(ADMIN_TOKEN)
    page.get_by_role("button", name="Sign in").click()

    person = page.get_by_role("textbox", name="Person")
    person.fill("team:ci")
    page.get_by_label("Read-only").check()
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_role("alert").filter(has_text="no colon")).to_be_in_viewport()
    expect(person).to_have_value("team:ci")
    assert ["400" in error for error in browser_errors] == [True]
    browser_errors.clear()

    person.fill("continuous.integration.of.the.payments.team@subsidiary.example.com")
    page.get_by_role("button", name="Make a token").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert server.api("/account", token=copied)["name"] == person.input_value()
    assert [token["readOnly"] for token in server.api("/tokens")["items"]] == [True]
    assert page.evaluate("document.documentElement.scrollWidth") == 320
