from scarc import Gate
from scarc.integrations.serve.methods import Methods

RULES = """
Constraint cap { block (refund, amount + sum(earlier(refund).args.amount) > 500) }
Constraint big { block (refund, amount > 200) mode ask }
"""


def test_two_approvals_cannot_pass_a_cap_together():
    ask = Methods(Gate.from_source(RULES))
    call = {"tool": "refund", "args": {"amount": 300}, "run": "r"}
    begun = [ask("begin", call, 0) for _ in "ab"]
    assert [one["ask"] for one in begun] == [True, True]
    first, second = (ask("approve", call | {"attempt": one["attempt"]}, 0) for one in begun)
    assert (first["blocked"], second["blocked"], second["rule"]) == (False, True, "cap")
