import fcntl
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from scarc import Gate
from scarc.rules.call import Call
from scarc.traces import record_file
from scarc.traces.decoding import moment_of
from scarc.traces.read import ReadReport, read_traces
from scarc.traces.recorder import Recorder

RULE = 'Constraint no_drop { block (sql, query contains "DROP") }'


def recorded(call):
    records = []
    Recorder(records.append).write(call)
    return json.loads(json.dumps(records[0]))


def test_gate_records_privately_and_without_secrets(tmp_path):
    path = tmp_path / "new" / "calls.jsonl"
    gate = Gate.from_source(RULE, record=path)
    gate.check("sql", '{"query": "DROP TABLE t", "password": "swordfish"}')
    gate.begin("sql", {"password": "swordfish"}, run="r1").finish("failure", "not swordfish")
    first, second = read_traces(path)
    assert (first.status, first.rules, second.run) == ("blocked", ("no_drop",), "r1")
    assert first.run and moment_of(first.time)
    assert "swordfish" not in path.read_text() and path.stat().st_mode & 0o777 == 0o600


def test_arguments_that_are_not_json():
    args = {"path": Path("/a"), "day": date(2026, 1, 2), "n": Decimal(5), "set": {1}, 7: b"x"}
    assert recorded(Call("a", args))["args"] == {
        "path": "/a",
        "day": "2026-01-02",
        "n": 5,
        "set": [1],
        "7": "x",
    }
    loop = {}
    loop["self"] = loop
    assert "100 levels" in recorded(Call("a", loop))["args"]


@pytest.mark.parametrize("huge", ["word " * 10**6, list(range(10**5))], ids=["text", "list"])
def test_huge_argument_is_cut_and_its_neighbours_kept(huge):
    record = recorded(Call("Write", {"content": huge, "path": "/a"}, "failure", "x " * 10**6))
    assert record["cut"] and record["args"]["path"] == "/a" and len(json.dumps(record)) < 300_000


def test_full_disk_changes_no_verdict_and_is_said_once(capsys):
    gate = Gate.from_source(RULE, record="/dev/full")
    assert gate.check("sql", {"query": "DROP"}).blocked
    assert not gate.check("sql", {"query": "SELECT"}).blocked
    assert capsys.readouterr().err.count("not recorded") == 1


def test_line_that_half_fits_is_taken_back(tmp_path, monkeypatch):
    writer, write = Recorder(tmp_path / "r"), os.write
    writer.write(Call("a", {}))
    before = (tmp_path / "r").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda file, line: write(file, line[:9]))
        writer.write(Call("b", {}))
    assert (tmp_path / "r").read_bytes() == before


def test_record_after_a_dead_writers_half_line(tmp_path):
    (tmp_path / "r").write_text('{"tool": "a", "ar')
    Recorder(tmp_path / "r").write(Call("b", {}))
    assert [call.tool for call in read_traces(tmp_path / "r")] == ["b"]


def test_suspended_writer_does_not_hang_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(record_file, "LOCK_WAIT_SECONDS", 0.01)
    with (tmp_path / "r").open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        Recorder(tmp_path / "r").write(Call("a", {}))
    assert len(list(read_traces(tmp_path / "r"))) == 1


def test_many_writers_lose_nothing_across_rotations(tmp_path):
    program = """
import sys
from scarc.rules.call import Call
from scarc.traces.recorder import Recorder
for n in range(100):
    Recorder(sys.argv[1], max_bytes=400_000).write(Call("a", {"text": "x " * 5000}))
assert not {"msgspec", "dataclasses", "pathlib", "datetime"} & set(sys.modules) - before
"""
    program = "import sys; before = set(sys.modules)" + program
    writers = [subprocess.Popen([sys.executable, "-c", program, tmp_path / "r"]) for _ in range(3)]
    shared = Recorder(tmp_path / "r", max_bytes=400_000)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(shared.write, [Call("a", {"text": "x " * 5000})] * 300))
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    report = ReadReport()
    assert len({call.run for call in read_traces(tmp_path, report)}) == 4
    assert (report.calls, report.files, report.skipped) == (600, 16, 0)
    assert all(file.stat().st_size <= 400_000 for file in tmp_path.iterdir())


def test_a_full_file_never_takes_an_earlier_ones_place(tmp_path):
    (tmp_path / "r.4.gz").touch()
    writer = Recorder(tmp_path / "r", max_bytes=1)
    for tool in "abc":
        writer.write(Call(tool, {}))
    assert sorted(os.listdir(tmp_path)) == ["r", "r.4.gz", "r.5", "r.6"]
    assert [call.tool for call in read_traces(tmp_path)] == ["a", "b", "c"]


@pytest.mark.parametrize("clear", [Path.unlink, lambda path: path.rename(f"{path}.old")])
def test_a_file_that_is_taken_away_is_begun_anew(tmp_path, clear):
    writer = Recorder(tmp_path / "r")
    writer.write(Call("a", {}))
    clear(tmp_path / "r")
    writer.write(Call("b", {}))
    assert [call.tool for call in read_traces(tmp_path / "r")] == ["b"]


def test_a_function_gets_a_record_of_its_own():
    records, args = [], {"paths": ["a"]}
    Recorder(records.append).write(Call("a", args))
    args["paths"].clear()
    assert records[0]["args"] == {"paths": ["a"]}
