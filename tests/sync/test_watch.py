import json
from contextlib import closing
from queue import Queue

import pytest

from resources.sources.cluster import ClusterError
from resources.sources.cluster.watch import Watch
from tests.support.waiting import eventually


class Response(Queue):
    connection = None

    def read1(self, size):
        return self.get()

    def shutdown(self):
        self.put(b"")

    def send(self, *events):
        self.put("".join(json.dumps(event) + "\n" for event in events).encode())


def change(number, uid="one", what="MODIFIED"):
    return {"type": what, "object": {"metadata": {"uid": uid, "resourceVersion": str(number)}}}


def cursors(batch):
    return [int(event.cursor) for event in batch]


@pytest.fixture
def response():
    return Response()


@pytest.fixture
def batches(response):
    """After the first change, with which the receiving thread begins."""
    with closing(Watch(response).batches()) as batches:
        response.send(change(0))
        assert [cursors(next(batches)), cursors(next(batches))] == [[], [0]]
        yield batches


def test_flood_on_one_object_comes_in_order_in_short_batches(response, batches):
    response.send(*map(change, range(1, 51)))
    response.shutdown()
    found = [cursors(batch) for batch in batches if batch]
    assert found == [list(range(1, 21)), list(range(21, 41)), list(range(41, 51))]


def test_watch_says_that_it_has_caught_up_only_when_no_event_waits(response, batches):
    assert next(batches) == []
    response.send(change(1))
    assert cursors(next(batches)) == [1]
    response.send(change(2))
    response.put(b"\n")
    eventually(response.empty)
    assert [cursors(next(batches)), next(batches)] == [[2], []]


def test_events_before_an_error_are_not_lost(response, batches):
    response.send(change(1), {"type": "ERROR", "object": {"code": 410}})
    found = []
    with pytest.raises(ClusterError, match="410"):
        for batch in batches:
            found += cursors(batch)
    assert found == [1]


def test_bookmark_has_a_cursor_and_no_manifest(response):
    response.send(change(7, what="BOOKMARK"))
    response.shutdown()
    ((bookmark,),) = filter(None, Watch(response).batches())
    assert (bookmark.cursor, bookmark.manifest) == ("7", None)
