import signal
import time

import pytest

from scarc.history.redis import RedisDatabase
from scarc.history.store import Unreachable
from scarc.rules.limits import RUN_SECONDS
from tests.history.conftest import PASSWORD, eventually
from tests.history.shop import call, gate_over, left, message

pytestmark = pytest.mark.full


def test_a_run_is_one_key_that_expires(server):
    assert call(gate_over(f"unix://{server.folder}/s?password={PASSWORD}"), "refund", 1)
    (key,) = server.client.keys()
    assert RUN_SECONDS - 60 < server.client.ttl(key) <= RUN_SECONDS


def test_going_away_and_coming_back(server):
    gate = gate_over(server.url)
    failing = gate.begin("refund", {"amount": 5}, run="r")
    server.client.save()
    server.kill()
    assert f"Redis at 127.0.0.1:{server.port}" in message(gate)
    assert PASSWORD not in message(gate)
    failing.finish("failure", "no")
    assert call(gate, "credit", 3)
    server.start()
    other = gate_over(server.url)
    eventually(lambda: left(other) == 7)
    assert left(gate) == 7


@pytest.mark.parametrize("is_saved", [False, True], ids=["empty", "behind"])
@pytest.mark.parametrize("calls_meanwhile", [0, 3])
def test_coming_back_without_some_calls(server, is_saved, calls_meanwhile):
    gate, other = gate_over(server.url), gate_over(server.url)
    call(gate, "refund", 1)
    if is_saved:
        server.client.save()
    call(gate, "refund", 9)
    server.kill()
    server.start()
    for _ in range(calls_meanwhile):
        call(other, "credit", 0)
    assert "lost calls" in message(gate)
    assert "lost calls" in message(other)
    assert left(gate, "another") == 10


def test_a_server_that_hangs_delays_few_calls(server):
    gate = gate_over(server.url)
    call(gate, "refund", 1)
    server.process.send_signal(signal.SIGSTOP)
    start = time.monotonic()
    assert all("Timeout" in message(gate) for _ in range(40))
    assert time.monotonic() - start < 20  # one timeout each would be 40
    server.process.send_signal(signal.SIGCONT)
    eventually(lambda: left(gate) == 9)


@pytest.mark.parametrize("lost", [1, 2], ids=["begin", "finish"])
def test_a_commit_whose_answer_is_lost_counts_once(server, monkeypatch, lost):
    commits, send = [], RedisDatabase.send

    def lossy(self, *command):
        answer = send(self, *command)
        commits.extend(word for word in command[:1] if word == "EVAL")
        if command[0] == "EVAL" and len(commits) == lost:
            raise Unreachable("timeout")
        return answer

    monkeypatch.setattr(RedisDatabase, "send", lossy)
    gate = gate_over(server.url)
    assert call(gate, "credit", 3)
    assert left(gate) == 7


def test_a_wrong_password_and_a_damaged_key(server):
    said = message(gate_over(server.url.replace(PASSWORD, "mistyped")))
    assert "password" in said
    assert "mistyped" not in said
    call(gate_over(server.url), "refund", 1)
    server.client.hset(server.client.keys()[0], "head", "other")
    assert "damaged" in message(gate_over(server.url))
