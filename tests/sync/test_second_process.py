import os
import signal
import socket
import subprocess
from contextlib import closing
from dataclasses import replace

import orjson
import pytest

from resources.reading.redaction import Redactor, parse_redaction
from resources.sources.cluster.collection import Page
from resources.sync.follow import second_process
from resources.sync.follow.second_process import LONG_LIST, read_ahead
from resources.sync.store.kinds import reader_of
from tests.support.manifests import column, crd, custom, ready

WIDGETS = crd(columns=[column("Size", ".spec.size", "integer")])


@pytest.fixture
def reader(mirror):
    redactor = Redactor(b"a key of this test", parse_redaction({"mask": [".spec.pin"]}, "c.yaml"))
    return reader_of(mirror.install(WIDGETS), replace(mirror.rules, redactor=redactor))


@pytest.fixture
def children(monkeypatch):
    started, start = [], subprocess.Popen

    def remember(*args, **options):
        started.append(start(*args, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", remember)
    return started


def page(number, remaining=LONG_LIST):
    spec = {"size": number, "password": "hunter2", "pin": "8675309", "note": "é\0"}
    items = [
        custom(WIDGETS, f"w{number}-{n}", spec=spec, status=ready(str(bool(n)), "Why"))
        for n in range(3)
    ]
    return Page(orjson.dumps({"items": items}), items, str(number), remaining, remaining)


def were_read(results):
    return [(each.cursor, readings is not None) for each, readings in results]


def test_long_list_reads_the_same_in_the_second_process(reader, children):
    first, *later = read_ahead(map(page, range(4)), reader)

    assert were_read([first, *later]) == [("0", False), ("1", True), ("2", True), ("3", True)]
    for each, readings in later:
        assert readings == [reader.read(item) for item in each.items()]
        assert "hunter2" not in repr(readings)
        assert "8675309" not in repr(readings)
    assert [child.poll() is not None for child in children] == [True]


def test_short_list_starts_no_process(reader, children):
    pages = (page(number, LONG_LIST - 1) for number in range(2))
    assert were_read(read_ahead(pages, reader)) == [("0", False), ("1", False)]
    assert children == []


def test_page_that_nests_too_deep_is_left_to_the_caller_and_the_next_is_not(reader):
    deep = page(1)
    deep.body = b'{"items": [{"spec": %s%s}]}' % (b"[" * 2000, b"]" * 2000)
    results = read_ahead(iter([page(0), deep, page(2)]), reader)
    assert were_read(results) == [("0", False), ("1", False), ("2", True)]


@pytest.mark.parametrize("after", [1, 2])
def test_list_goes_on_when_the_process_is_killed(reader, children, caplog, after):
    results = read_ahead(map(page, range(6)), reader)
    before = [next(results) for _ in range(after)]
    os.kill(children[0].pid, signal.SIGKILL)
    children[0].wait()

    found = were_read([*before, *results])
    assert [cursor for cursor, _ in found] == list("012345")
    assert found[3:] == [("3", False), ("4", False), ("5", False)]
    assert caplog.text.count("this one reads the rest") == 1


def test_list_goes_on_when_no_process_can_start(reader, monkeypatch, tmp_path):
    monkeypatch.setattr(second_process, "COMMAND", [tmp_path / "absent"])
    results = read_ahead(map(page, range(3)), reader)
    assert were_read(results) == [("0", False), ("1", False), ("2", False)]


def test_list_goes_on_when_the_process_hangs(reader, children, monkeypatch):
    monkeypatch.setattr(second_process, "PATIENCE", 0.2)
    results = read_ahead(map(page, range(3)), reader)
    next(results)
    os.kill(children[0].pid, signal.SIGSTOP)
    assert were_read(results) == [("1", False), ("2", False)]
    assert children[0].poll() == -signal.SIGKILL


def test_process_reads_nothing_if_the_code_has_changed_on_disk(reader, monkeypatch):
    monkeypatch.setattr(second_process, "COMMAND", [*second_process.COMMAND[:-1], "1.0"])
    assert were_read(read_ahead(map(page, range(2)), reader)) == [("0", False), ("1", False)]


def test_what_an_agent_prints_in_the_process_disturbs_nothing(reader, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text('print("Tracing is on", flush=True)')
    monkeypatch.syspath_prepend(tmp_path)
    assert were_read(read_ahead(map(page, range(2)), reader)) == [("0", False), ("1", True)]


def test_second_list_reads_by_itself_until_the_first_is_given_up(reader, children):
    second = read_ahead(map(page, range(4)), reader)
    with closing(read_ahead(map(page, range(4)), reader)) as first:
        next(first)
        assert were_read([next(second), next(second)]) == [("0", False), ("1", False)]
        assert len(children) == 1
    assert children[0].poll() is not None
    assert were_read(second) == [("2", False), ("3", True)]


def test_process_ends_by_itself_when_kindsight_is_gone(reader, children):
    with closing(second_process._Process(reader)) as process:
        process.send(page(0).body)
        assert process.receive()
        process._socket.shutdown(socket.SHUT_RDWR)
        assert children[0].wait(30) == 1


def test_code_in_the_working_directory_does_not_run(reader, monkeypatch, tmp_path):
    (tmp_path / "orjson.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert were_read(read_ahead(map(page, range(2)), reader)) == [("0", False), ("1", True)]
