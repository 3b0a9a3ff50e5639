import json

import pytest

from scarc import Gate
from scarc.gate.verdict import Verdict
from scarc.integrations.serve import attempts
from scarc.integrations.serve.methods import Methods
from scarc.integrations.serve.rpc import answer
from tests.guides.runner import ROOT

RULES = (ROOT / "npm/test/shop.scar").read_text()


class Server:
    def __init__(self, history=None, context=None):
        self.records = []
        gate = Gate.from_source(RULES, self.records.append, history=history)
        self.methods = Methods(gate, context)

    def send(self, text):
        return json.loads(answer(text.encode(errors="surrogateescape"), self.methods) or "null")

    def __call__(self, method, **params):
        reply = self.send(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        )
        return reply["result"] if "result" in reply else reply["error"]["code"]

    def refund(self, amount, method="begin", **more):
        return self(method, tool="refund", args={"amount": amount}, **{"run": "r", **more})

    @property
    def statuses(self):
        return [record["status"] for record in self.records]


@pytest.fixture
def server():
    return Server()


def test_a_result_has_the_verdicts_members_and_a_block_is_recorded_once(server):
    result = server.refund(5000)
    assert result.keys() == {*Verdict._fields, "warning", "attempt"} and result["blocked"]
    again = server.refund(5000, "finish", attempt=result["attempt"], status="blocked")
    assert (again, server.statuses) == ({"finished": False}, ["blocked"])
    assert "slow" in server("check", tool="lookup", args={"order": "old"})["warning"]
    assert "over 1000" in server("digest", tools=["refund"])


@pytest.mark.parametrize(
    ("text", "code", "id"),
    [
        ('{"jsonrpc": "2.0", "method"', -32700, None),
        ('"\udcff"', -32700, None),
        ("NaN", -32700, None),
        pytest.param("[" * 100_000, -32700, None, id="deep"),
        ("[]", -32600, None),
        ("1", -32600, None),
        ('{"jsonrpc": "2.0", "method": 1}', -32600, None),
        ('{"id": 4, "method": "digest"}', -32600, 4),
        ('{"jsonrpc": "2.0", "id": true, "method": "digest"}', -32600, None),
        ('{"jsonrpc": "2.0", "id": 1e999, "method": "digest"}', -32600, None),
        ('{"jsonrpc": "2.0", "id": 0, "method": "a", "method": "digest"}', -32600, 0),
        ('{"jsonrpc": "2.0", "id": "a", "method": "digest", "params": 1}', -32600, "a"),
        ('{"jsonrpc": "2.0", "id": null, "method": "close"}', -32601, None),
        ('{"jsonrpc": "2.0", "id": 1, "method": "check", "params": ["a"]}', -32602, 1),
        ('{"jsonrpc":"2.0","id":1,"method":"check","params":{"tool":"a","tool":"b"}}', -32602, 1),
    ],
)
def test_error_codes(server, text, code, id):
    reply = server.send(text)
    assert (reply["error"]["code"], reply["id"]) == (code, id)


def test_a_mistyped_member_is_no_allowed_call(server):
    assert server("begin", tool="refund", arguments={"amount": 5000}) == -32602
    assert server("begin", args={}) == server("begin", tool="a", run=["r"]) == -32602
    name = server.refund(1)["attempt"]
    assert server("finish", attempt=name, status="fine") == -32602
    assert server("finish", attempt=name, status="ok") == {"finished": True}


def test_batches_and_notifications(server):
    note = '{"jsonrpc": "2.0", "method": "check", "params": {"tool": "a"}}'
    wrong = '{"jsonrpc": "2.0", "method": "nothing"}'
    assert server.send(note) is server.send(f"[{note}, {wrong}]") is None
    replies = server.send(f'[{note}, 1, {{"jsonrpc": "2.0", "id": 7, "method": "digest"}}]')
    assert [(one["id"], "error" in one) for one in replies] == [(None, True), (7, False)]
    assert len(server.records) == 3


@pytest.mark.parametrize(
    "args",
    [
        '{"amount": 5000, "amount": 1}',
        '{"amount": 1, "x": [{"args": "]}", "args": {}}]}',
        '{"amount": 1e999}',
        '{"amount": 1, "note": "\\ud800"}',
        pytest.param('{"amount": ' + "9" * 5000 + "}", id="huge"),
        pytest.param('{"amount": ' + "[" * 500 + "]" * 500 + "}", id="deep"),
        pytest.param('{"amount": ' + "[" * 50_000 + "]" * 50_000 + "}", id="deeper"),
    ],
)
def test_arguments_mean_what_their_text_does(server, args):
    params = f'{{"tool": "refund", "run": "r", "args": {args}, "context": {{"args": [1]}}}}'
    (reply,) = server.send(
        f'[{{"jsonrpc": "2.0", "id": 1, "method": "begin", "params": {params}}}]'
    )
    expected = Gate.from_source(RULES).check("refund", args, run="r")
    assert (reply["result"]["blocked"], reply["result"]["message"]) == expected[:5:4]


def test_finish_by_id_does_not_guess(server):
    server.refund(300, id=0), server.refund(300, id=0, run="other")
    assert server("finish", id=0) == server("finish", status="ok") == -32602
    assert server("finish", id=0, run="r", error="no such order") == {"finished": True}
    assert server("finish", id=0, result="done") == {"finished": True}
    assert server.statuses == ["failure", "ok"]
    assert [server.refund(300, run=run)["blocked"] for run in ("r", "other")] == [False, True]


@pytest.mark.parametrize("id", [None, "a"])
def test_another_replica_finishes_a_call_and_it_counts_once(tmp_path, id):
    one, other = Server(tmp_path / "runs"), Server(tmp_path / "runs")
    name = one.refund(200, id=id)["attempt"]
    assert other("finish", attempt=name) == {"finished": False}
    assert other.refund(200, "finish", attempt=name, id=id) == {"finished": True}
    assert [one.refund(amount, "preview")["blocked"] for amount in (300, 301)] == [False, True]
    assert (one.statuses, other.statuses) == ([], ["ok"])


def test_the_oldest_open_call_gives_way_and_can_still_finish(server, monkeypatch):
    monkeypatch.setattr(attempts, "MAX_OPEN", 2)
    first, _, _ = (server.refund(150)["attempt"] for _ in range(3))
    assert server.statuses == ["unknown"] and server.refund(150, "preview")["blocked"]
    server.refund(150, "finish", attempt=first, status="failure")
    assert not server.refund(150, "preview")["blocked"]
    server.methods.close()
    assert server.statuses == ["unknown", "failure", "unknown", "unknown"]


def test_recall_takes_a_part_only_after_the_rest(server):
    calls = [{"tool": "lookup", "id": "1", "args": {}, "result": {"order": "A"}}]
    cancel = {"tool": "cancel", "args": {"order": "A"}, "run": "r"}
    mark = server("recall", run="r", calls=calls, since="another server's")["mark"]
    assert server("check", **cancel)["blocked"]
    server("recall", run="r", calls=calls, since=mark)
    assert not server("check", **cancel)["blocked"]


def test_the_servers_context_outweighs_the_callers():
    call = {"tool": "wipe", "context": {"role": "admin"}}
    assert not Server()("check", **call)["blocked"]
    assert Server(context={"role": "guest"})("check", **call)["blocked"]
