import pytest

from tests.support import ADMIN_TOKEN
from tests.support.kindsight import Kindsight


@pytest.fixture(scope="package")
def demo():
    server = Kindsight("demo")
    try:
        yield server.start()
    finally:
        server.close()


@pytest.fixture
def sign_in():
    def sign_in(page, server):
        page.goto(f"{server.url}/sign-in")
        page.get_by_label("Token").fill(ADMIN_TOKEN)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{server.url}/")

    return sign_in
