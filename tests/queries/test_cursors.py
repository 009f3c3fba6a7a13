import pytest

from resources.queries.paging import Position
from tests.support.manifests import crd, custom

KIND = "widgets.example.test"


@pytest.mark.parametrize(
    "path",
    [
        "/timeline?",
        "/search?sort=age&",
        f"/kinds/{KIND}?sort=age&",
        f"/objects/prod/{KIND}/default/a?",
    ],
)
def test_a_cursor_with_a_time_that_utc_lacks_is_refused(admin, mirror, path):
    mirror.put(mirror.install(crd()), custom(crd(), "a"))
    cursor = Position(1, 0, ("0001-01-01T00:00:00+23:00", 1)).encode()
    assert "does not belong to this list" in admin.text(f"{path}cursor={cursor}", 400)
