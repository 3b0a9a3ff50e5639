import sqlite3
import time
from contextlib import closing

import pytest

from scarc.history import file, shared
from scarc.rules.limits import RUN_SECONDS
from tests.history.conftest import eventually
from tests.history.shop import call, gate_over, left, message


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.db"


def test_the_file_is_private_even_if_it_was_made_beforehand(path):
    path.touch(0o644)
    for target in (path, path.parent / "new" / "runs.db"):
        call(gate_over(target), "refund", 1)
        assert target.stat().st_mode & 0o777 == 0o600


def test_a_forgotten_run_leaves_nothing_in_the_file(path, monkeypatch):
    gate = gate_over(path)
    gate.begin("get", {}, run="old").finish("ok", result={"id": "Haddad", "status": "pending"})
    assert b"Haddad" in path.read_bytes()
    monkeypatch.setattr(file, "time", lambda: time.time() + RUN_SECONDS + 1)
    call(gate, "refund", 1)
    assert b"Haddad" not in path.read_bytes()


def test_other_files_are_left_as_they_are(path):
    with closing(sqlite3.connect(path)) as theirs:
        theirs.execute("CREATE TABLE orders (id)")
    for content, cause in ((path.read_bytes(), "another program's"), (b"notes\n" * 99, "damaged")):
        path.write_bytes(content)
        assert cause in message(gate_over(path))
        assert path.read_bytes() == content
    assert "not a file" in message(gate_over(path.parent))
    assert "cannot be opened" in message(gate_over(path / "below"))


def test_a_changed_byte_is_noticed(path):
    gate_over(path).begin("get", {}, run="r").finish("ok", result={"id": 1, "status": "sending"})
    path.write_bytes(path.read_bytes().replace(b"sending", b"pending"))
    assert "damaged" in gate_over(path).check("cancel", {"id": 1}, run="r").message


def test_what_happened_during_an_outage_is_added_afterwards(path):
    gate = gate_over(path)
    failing = gate.begin("refund", {"amount": 5}, run="r")
    whole = path.read_bytes()
    path.write_bytes(b"x" * 5000)
    failing.finish("failure", "no")
    assert call(gate, "credit", 3)
    assert "damaged" in message(gate)
    path.with_name("whole").write_bytes(whole)
    path.with_name("whole").replace(path)
    other = gate_over(path)
    eventually(lambda: left(other) == 7)


def test_a_run_with_more_waiting_than_the_limit_is_undecided(path, monkeypatch):
    monkeypatch.setattr(shared, "MAX_WAITING", 3)
    path.mkdir()
    gate = gate_over(path)
    assert all(call(gate, "credit", 1) for _ in range(3))
    path.rmdir()
    assert "lost calls" in message(gate)
    assert "lost calls" in message(gate_over(path))
    assert left(gate, "another") == 10
