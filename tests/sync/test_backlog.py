import threading

import pytest
from django.utils import timezone

from resources.sources.cluster.collection import Notice
from resources.sync.follow.backlog import Backlog
from tests.support.waiting import eventually


def change(number):
    return Notice(str(number), {"metadata": {"uid": "one"}}, deleted=False, size=1)


def test_flood_on_one_object_lands_in_order_in_short_commits_and_shows_its_lag():
    commits, go_on = [], threading.Event()

    def commit(notices):
        commits.append([notice.cursor for notice in notices])
        go_on.wait()

    with Backlog(commit, abort=go_on.set) as backlog:
        backlog.add(change(0))
        arrived = timezone.now()
        eventually(lambda: commits)
        for number in range(1, 51):
            backlog.add(change(number))
        behind_since = backlog.behind_since
        go_on.set()
    assert behind_since <= arrived
    assert backlog.behind_since is None
    assert [len(cursors) for cursors in commits] == [1, 20, 20, 10]
    assert [cursor for cursors in commits for cursor in cursors] == list(map(str, range(51)))


def test_failed_commit_ends_the_watch_and_is_raised():
    aborted = threading.Event()
    with pytest.raises(ZeroDivisionError), Backlog(lambda _: 1 / 0, aborted.set) as backlog:
        backlog.add(change(0))
    assert aborted.is_set()
