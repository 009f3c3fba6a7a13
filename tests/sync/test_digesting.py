import threading

from resources.sources.cluster.collection import Page
from resources.sync.follow import digesting as gate
from tests.support.waiting import eventually


def test_list_that_is_nearest_its_end_goes_first_and_waits_as_bytes():
    order = []

    def digest(remaining):
        page = Page(
            b'{"items": [{"read": "again"}]}', [{"read": "once"}], "1", remaining, remaining
        )
        with gate.digesting(page):
            order.append((remaining, page.items()))

    threads = [threading.Thread(target=digest, args=[n]) for n in (9000, 0, 500)]
    with gate.digesting():
        with gate.digesting():
            for thread in threads:
                thread.start()
            eventually(lambda: len(gate._waiting) == 3)
            assert order == []
        for thread in threads:
            thread.join()
    assert order == [(remaining, [{"read": "again"}]) for remaining in (0, 500, 9000)]
