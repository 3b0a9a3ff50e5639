"""A gate's runs: what counts as a call, what is kept, and what the agent is told."""

import copy
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scarc import Blocked, Call, Gate, InputError, sign
from scarc.gate.nesting import Place
from scarc.history import memory
from scarc.reports.replay import replay
from scarc.rules.runs import queries, run, table
from tests.traces.logs import read
from tests.trust.world import rule

CAP = "Constraint cap { block (refund, amount + sum(earlier(refund).args.amount) > 500) }"
PENDING = """
let @order = seen(get_order)[.order_id == arg(order_id)][-1]
Constraint pending { block (cancel, @order.status != "pending") }
"""


def did(gate, tool, args, name="r", status="ok", **given):
    attempt = gate.begin(tool, args, given.pop("context", None), name, given.pop("id", None))
    attempt.finish("blocked" if attempt.verdict.blocked else status, **given)
    return not attempt.verdict.blocked


def room(gate, name="r"):
    return max(
        n for n in range(0, 501, 100) if not gate.check("refund", {"amount": n}, run=name).blocked
    )


def test_parallel_calls_cannot_all_pass_a_cap():
    gate = Gate.from_source(CAP)
    with ThreadPoolExecutor(10) as pool:
        attempts = list(
            pool.map(lambda _: gate.begin("refund", {"amount": 100}, run="r"), range(50))
        )
    assert sum(not attempt.verdict.blocked for attempt in attempts) == 5


def test_runs_are_apart_and_check_adds_nothing():
    gate = Gate.from_source(CAP, record=lambda call: None)
    did(gate, "refund", {"amount": 300})
    assert (room(gate), room(gate), room(gate, "other")) == (200, 200, 500)


def test_the_same_id_is_the_same_call_only_while_it_is_open_and_alike():
    gate = Gate.from_source(CAP)
    first, again = (gate.begin("refund", {"amount": 300}, run="r", id="1") for _ in "ab")
    assert not again.verdict.blocked
    assert gate.begin("refund", {"amount": 301}, run="r", id="1").verdict.blocked
    first.finish("ok")
    again.finish("ok")
    assert room(gate) == 200
    assert did(gate, "refund", {"amount": 100}, id="1")
    assert room(gate) == 100


@pytest.mark.parametrize(("status", "left"), [("ok", 0), ("blocked", 100), ("refused", 100)])
def test_an_asked_call_counts_only_if_it_ran(status, left):
    gate = Gate.from_source(
        CAP + "Constraint big { block (refund, amount == 100 and $ask == true) mode ask }"
    )
    did(gate, "refund", {"amount": 400})
    attempt = gate.begin("refund", {"amount": 100}, {"ask": True}, "r")
    assert attempt.verdict.ask
    attempt.finish(status)
    assert gate.check("refund", {"amount": 100}, {"ask": False}, "r").blocked == (left == 0)


def test_approved_calls_cannot_pass_a_cap_together():
    gate = Gate.from_source(CAP + "Constraint big { block (refund, amount >= 200) mode ask }")
    attempts = [gate.begin("refund", {"amount": 200}, run="r") for _ in range(3)]
    assert all(attempt.verdict.ask for attempt in attempts)
    assert [attempt.approve() for attempt in attempts] == [True, True, False]
    assert attempts[2].verdict.rule == "cap"
    attempts[0].finish("ok")
    assert room(gate) == 100


def test_a_call_that_is_withdrawn_or_fails_leaves_the_cap():
    gate = Gate.from_source(CAP)
    gate.begin("refund", {"amount": 500}, run="r").withdraw()
    did(gate, "refund", {"amount": 500}, status="failure")
    assert room(gate) == 500


def test_what_a_tool_does_to_its_arguments_or_its_result_later_does_not_count():
    gate = Gate.from_source(CAP + PENDING)
    args, result = {"amount": 400}, {"order_id": "W1", "status": "shipped"}
    attempt = gate.begin("refund", args, run="r")
    args["amount"] = 0
    attempt.finish("ok")
    did(gate, "get_order", {}, result=result)
    result["status"] = "pending"
    assert room(gate) == 100
    assert not did(gate, "cancel", {"order_id": "W1"})


def test_a_run_keeps_only_what_rules_name():
    gate = Gate.from_source(CAP + PENDING)
    did(gate, "refund", {"amount": 1, "card": "SECRET"}, id="1")
    did(
        gate,
        "get_order",
        {"who": "SECRET"},
        result={"order_id": "W1", "status": "x", "to": {"a": "SECRET"}},
    )
    did(gate, "other", {"amount": "SECRET"}, result={"order_id": "SECRET"})
    kept = pickle.dumps(gate)
    assert b"W1" in kept and b"SECRET" not in kept


def test_a_copy_of_a_gate_counts_the_same_calls():
    gate = Gate.from_source(CAP)
    did(copy.deepcopy(gate), "refund", {"amount": 400})
    assert room(gate) == 100


@pytest.mark.parametrize(
    ("source", "name", "said"),
    [
        (
            PENDING,
            "r",
            "No result of get_order in this run has shown this order_id. Look it up first.",
        ),
        (PENDING, "", "a run is needed"),
        (
            "Constraint c { block (cancel, not (earlier(get)[.args.order_id == arg(order_id)] exists)) }",
            "r",
            "No call to get with this order_id has worked in this run. Make that call first.",
        ),
    ],
)
def test_the_message_says_what_to_do(source, name, said):
    message = Gate.from_source(source).check("cancel", {"order_id": "W1"}, run=name).message
    assert said in message and "decide" not in message


def test_guard_names_its_run_and_gives_its_result():
    gate = Gate.from_source(PENDING)
    get_order = gate.guard(tool="get_order", run="r")(
        lambda: {"order_id": "W1", "status": "pending"}
    )
    cancel = gate.guard(tool="cancel", run=lambda: "r")(lambda order_id: "done")
    with pytest.raises(Blocked):
        cancel("W1")
    get_order()
    assert cancel("W1") == "done"


def test_a_status_may_be_spelled_as_in_a_log_and_a_wrong_one_frees_nothing():
    gate = Gate.from_source(CAP)
    did(gate, "refund", {"amount": 100}, status="Success")
    with pytest.raises(InputError, match="faliure"):
        did(gate, "refund", {"amount": 100}, status="faliure")
    assert room(gate) == 300


def test_guard_counts_a_returned_error_as_a_failure():
    gate = Gate.from_source(CAP)
    gate.guard(tool="refund", run="r")(lambda amount: {"error": "card declined"})(400)
    assert room(gate) == 500


def test_a_call_through_a_framework_and_guard_counts_once():
    gate = Gate.from_source(CAP)
    with gate.begin("refund", {"amount": 300}, run="r", id="1"), Place("r", "refund", "1"):
        gate.guard(tool="refund")(lambda amount: "done")(300)
    assert room(gate) == 200


def test_a_replay_says_when_results_are_missing():
    rules = Gate.from_source(PENDING).rules
    calls = [
        {"tool": "get_order", "args": {}, "status": "ok"},
        {"tool": "cancel", "args": {"order_id": "W1"}, "status": "ok"},
    ]
    assert "record_results" in replay(read(*calls), rules).notes()[0]
    calls[0] = {"tool": "get_order", "args": {}, "result": {"order_id": "W1", "status": "pending"}}
    played = replay(read(*calls), rules)
    assert not played.notes() and not played.blocked.counts


def test_recall_adds_each_call_of_a_conversation_once():
    gate = Gate.from_source(CAP)
    calls = [Call("refund", {"amount": 100}, "ok", id=str(number)) for number in range(3)]
    gate.begin("refund", {"amount": 100}, run="r", id="0")  # its process ended before the result
    for known in (2, 2, 3):
        gate.recall("r", reversed(calls[:known]))
        assert room(gate) == 500 - 100 * known


def test_a_run_survives_a_reload_that_changes_its_cap(world):
    source = world.bundle.with_name("scars") / "cap.scar"
    source.parent.mkdir(exist_ok=True)
    source.write_text(CAP)
    sign(key=world.bundle.with_name("admin"))
    gate = Gate.load(world.bundle)
    did(gate, "refund", {"amount": 300})
    source.write_text(CAP + CAP.replace("500", "400").replace("cap", "lower_cap"))
    sign(key=world.bundle.with_name("admin"))
    assert gate.reload() and room(gate) == 100


def test_a_run_is_forgotten_a_week_after_its_last_call(monkeypatch):
    gate, now = Gate.from_source(CAP), time.time()
    did(gate, "refund", {"amount": 300})
    for days, left in [(6, 200), (12, 200), (20, 500)]:
        monkeypatch.setattr(memory, "time", lambda days=days: now + days * 86_400)
        did(gate, "unrelated", {})
        assert room(gate) == left


def test_past_the_limit_the_lists_are_undecided(monkeypatch):
    for module in (run, queries):
        monkeypatch.setattr(module, "MAX_KEPT_CALLS", 5)
    gate = Gate.from_source(CAP)
    assert [did(gate, "refund", {"amount": 1}) for _ in range(8)] == [True] * 6 + [False] * 2
    assert "past the limit" in gate.check("refund", {"amount": 1}, run="r").message


@pytest.mark.parametrize(
    "condition",
    [
        "seen(get)[.id == arg(id) and .status exists][-1].status == 1",
        "len(earlier(get)[.args.id == arg(id) and now() - .time < 1h]) > 99",
        "len(earlier(get)[.args.user == $user and .args.id == arg(id)]) > 99",
        "sum(earlier(get)[.time > now() - 1h].args.price) < 0",
        "not (earlier(get)[path(.args.file) == path(file)] exists)",
        "not (earlier(get)[path(.args.files) == path(file)] exists)",
        "len(earlier(get)[.same == true]) > 99",
    ],
)
def test_a_lookup_a_count_and_a_sum_read_no_more_in_a_longer_run(condition, monkeypatch):
    gate = Gate.from_source(f"Constraint c {{ block (t, {condition}) }}")
    for n in range(300):
        args = {"id": str(n % 100), "user": "u", "price": 0.1, "file": f"src/{n}"}
        args["files"] = [f"../b/{n}", f"../a/src/{n}"]
        did(gate, "get", args, result={"id": n % 100, "status": 0})
    read = []
    monkeypatch.setattr(queries, "unpack", lambda row: read.append(row) or table.unpack(row))
    assert not gate.check(
        "t", {"id": "7", "file": "./src/7"}, {"user": "u", "cwd": "/p/a"}, "r"
    ).blocked
    assert len(read) <= 1


def test_a_child_that_is_forked_during_a_reload_can_reload(world, monkeypatch):
    world.sign(rule("a", "x == 1"))
    gate = Gate.load(world.bundle)
    advance, is_inside = gate._source.advance, threading.Event()

    def slowly(**given):
        is_inside.set()
        time.sleep(0.2)
        return advance(**given)

    monkeypatch.setattr(gate._source, "advance", slowly)
    thread = threading.Thread(target=gate.reload)
    thread.start()
    is_inside.wait()
    if not (child := os.fork()):
        signal.alarm(10)
        gate.reload()
        os._exit(0)
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_a_warning_blocks_nothing_and_reaches_the_model():
    gate = Gate.from_source('Constraint w { block (t, x == 1) mode warn instead "Use 2." }')
    verdict = gate.check("t", {"x": 1})
    assert (verdict.blocked, verdict.warned) == (False, ("w",))
    assert verdict.warning == "Warning from scarc, rule w. Instead: Use 2."
    assert "x is 1 (not blocked" in gate.digest()
