import threading

from resources.sync import digesting as gate
from tests.support.waiting import eventually


def test_list_that_is_nearest_its_end_goes_first():
    order = []

    def digest(remaining):
        with gate.digesting(remaining):
            order.append(remaining)

    threads = [threading.Thread(target=digest, args=[n]) for n in (9000, 0, 500)]
    with gate.digesting():
        with gate.digesting():
            for thread in threads:
                thread.start()
            eventually(lambda: len(gate._waiting) == 3)
            assert order == []
        for thread in threads:
            thread.join()
    assert order == [0, 500, 9000]
