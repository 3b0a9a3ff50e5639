"""What both shared stores must do."""

import copy
import multiprocessing
import os
import pickle
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scarc import Call, Gate, InputError
from scarc.history import file, shared, stored_run
from scarc.history.fields import Fields
from scarc.rules.limits import RUN_SECONDS
from tests.history.shop import call, gate_over, left
from tests.rules.runs.test_cases import CASES, feed

FORK = multiprocessing.get_context("fork")


def test_the_labelled_cases(history):
    for case in (case for case in CASES if not case.get("error")):
        writer, reader = (Gate.from_source(case["source"], history=history) for _ in range(2))
        for number, one in enumerate(case["calls"]):
            run = f"{case['name']} {number}" if one.get("run", True) else ""
            feed(writer, one.get("after", []), run)
            asked = one["tool"], one["args"], one.get("context"), run
            assert reader.check(*asked).blocked == one["blocked"], (case["name"], one)
            assert writer.begin(*asked).verdict.blocked == one["blocked"], (case["name"], one)


EACH_LAYOUT = """
let @mine = earlier(a)[.args.k == arg(k)]
Constraint total { block (total, sum(@mine.args.n) > arg(n) * 9) }
Constraint window { block (window, sum(@mine[.time > now() - 40s].args.n) > arg(n)) }
Constraint first { block (first, @mine[0].args.n > arg(n)) }
Constraint last { block (last, seen(a)[.k == arg(k)][-1].n > arg(n)) }
Constraint rows { block (rows, len(@mine[.args.n > arg(n)]) > 3) }
Constraint again { block (a, len(failed(a)[.same == true]) > 0) mode shadow }
"""


def test_a_long_run_has_the_verdicts_of_one_in_memory(history, monkeypatch):
    monkeypatch.setattr(stored_run, "_ROWS_IN_A_PAGE", 3)
    monkeypatch.setattr(stored_run, "_NUMBERS_IN_A_PAGE", 4)
    memory, *replicas = (Gate.from_source(EACH_LAYOUT, history=h) for h in (None, history, history))
    chance, unfinished, verdicts = random.Random(1), [], set()
    for second in range(90):
        key = chance.choice([1, 1.0, "1", "01", True, "x", "\ud800", None])
        args = {"k": key, "n": chance.choice([1, 2, 7, 0.1, 1e-30, "3"])}
        asked = args, {"now": second + chance.randrange(9)}, "r"
        for tool in ("total", "window", "first", "last", "rows"):
            verdict = memory.check(tool, *asked)
            assert chance.choice(replicas).check(tool, *asked) == verdict
            verdicts.add((tool, verdict.blocked))
        pair = [gate.begin("a", *asked) for gate in (memory, chance.choice(replicas))]
        assert pair[0].verdict == pair[1].verdict
        unfinished.append((pair, args))
        while unfinished and chance.random() < 0.6:
            pair, result = unfinished.pop(chance.randrange(len(unfinished)))
            status = chance.choice(["ok", "ok", "ok", "failure", "blocked"])
            for attempt in pair:
                attempt.finish(status, result=result)
    assert len(verdicts) == 10


def test_a_cold_process_reads_little_of_a_long_run(history, monkeypatch):
    def grow(run, count):
        calls = [
            Call("get", {}, "ok", id=f"g{n}", result={"id": n, "status": "pending"})
            for n in range(count)
        ]
        calls += [
            Call(tool, {"amount": 0}, "ok", id=str(n))
            for n in range(count)
            for tool in ("pay", "credit")
        ]
        gate_over(history).recall(run, calls)

    grow("short", 30)
    grow("long", 3000)
    read, original = set(), Fields.__getitem__
    monkeypatch.setattr(
        Fields, "__getitem__", lambda self, name: read.add(name) or original(self, name)
    )
    counts = []
    for run in ("short", "long"):
        read.clear()
        gate = gate_over(history)
        assert call(gate, "pay", 1, run)
        assert call(gate, "refund", 1, run)
        assert not gate.check("cancel", {"id": "7"}, run=run).blocked
        counts.append(len(read))
    assert counts[1] <= counts[0] + 6


def test_processes_racing_for_the_last_unit_of_a_cap(history):
    gate, runs = gate_over(history), [f"run {n}" for n in range(8)]
    for run in runs:
        assert call(gate, "refund", 9, run)
    barrier, winners = FORK.Barrier(5), FORK.SimpleQueue()

    def race():
        for run in runs:
            barrier.wait(60)
            winners.put(run if call(gate, "refund", 1, run) else "")

    processes = [FORK.Process(target=race) for _ in range(5)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 5
    assert sorted(filter(None, (winners.get() for _ in range(40)))) == runs


def test_threads_and_copies_share_a_cap(history):
    gate = gate_over(history)
    assert call(gate, "refund", 1)
    gates = [gate, copy.deepcopy(gate), pickle.loads(pickle.dumps(gate))] * 8
    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(lambda one: call(one, "refund", 1), gates)) == 9


def test_a_child_forked_while_a_thread_is_in_the_store_can_use_it(history):
    gate = gate_over(history)
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(lambda: all(call(gate, "pay", 1) for _ in range(40)))
        for _ in range(4):
            (child := FORK.Process(target=call, args=(gate, "refund", 1), daemon=True)).start()
            child.join(60)
            assert child.exitcode == 0
        assert busy.result()
    assert left(gate) == 6


def test_a_process_killed_between_check_and_result_still_counts(history):
    gate = gate_over(history)

    def die():
        gate.begin("refund", {"amount": 6}, run="r")
        os.kill(os.getpid(), signal.SIGKILL)

    (process := FORK.Process(target=die)).start()
    process.join()
    assert (process.exitcode, left(gate)) == (-signal.SIGKILL, 4)


def test_a_process_killed_at_any_moment_leaves_the_store_whole(history):
    gate, started = gate_over(history), FORK.Semaphore(0)

    def work():
        while call(gate, "pay", 1):
            started.release()

    for number in range(5):
        (process := FORK.Process(target=work)).start()
        assert started.acquire(timeout=60)
        time.sleep(0.003 * number)
        process.kill()
        process.join()
        started = FORK.Semaphore(0)
        assert call(gate, "pay", 1)


def test_a_call_is_finished_by_another_process(history):
    gate_over(history).begin("refund", {"amount": 6}, run="r", id="c1")
    for _ in range(2):
        gate_over(history).resume("refund", {"amount": 6}, run="r", id="c1").finish("ok")
    assert left(gate_over(history)) == 4


def test_a_run_is_forgotten_a_week_after_its_last_call(history, monkeypatch):
    def after(weeks):
        for module in (shared, file):
            monkeypatch.setattr(module, "time", lambda: time.time() + weeks * RUN_SECONDS)

    gate = gate_over(history)
    call(gate, "refund", 6)
    after(0.9)
    gate.begin("unrelated", {}, run="r")
    after(1.8)
    assert left(gate) == 4
    after(2.9)
    assert call(gate, "refund", 3)
    assert left(gate_over(history)) == 7


def test_replicas_are_bounded(history, monkeypatch):
    monkeypatch.setattr(shared, "_MOST_REPLICAS", 10)
    monkeypatch.setattr(shared, "_MOST_CACHED_BYTES", 1000)
    gate = gate_over(history)
    for number in range(30):
        call(gate, "refund", 6, f"run {number}")
    replicas = gate._history._replicas.values()
    assert len(replicas) <= 10
    assert sum(len(one.fields) for one in replicas) < 10
    assert left(gate, "run 0") == 4


@pytest.mark.parametrize(
    "target",
    ["", "postgres://a:secret@127.0.0.1/x", "redis://:secret/1@127.0.0.1", "redis://:secret", "redis://127.0.0.1?secret=1"],
)  # fmt: skip
def test_a_wrong_target_is_refused_without_its_password(target):
    with pytest.raises(InputError) as raised:
        gate_over(target)
    assert "secret" not in str(raised.value)
