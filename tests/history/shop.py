"""Rules and calls that the stores' tests share."""

from scarc import Gate

RULES = """
Constraint cap { block (refund, amount + sum(earlier(refund | credit).args.amount) > 10) }
Constraint hourly {
    block (pay, amount + sum(earlier(pay)[.time > now() - 1h].args.amount) > 1000000)
}
Constraint pending { block (cancel, seen(get)[.id == arg(id)][-1].status != "pending") }
"""


def gate_over(history):
    return Gate.from_source(RULES, history=history)


def call(gate, tool, amount, run="r"):
    """Whether the call was allowed. If so, it worked."""
    attempt = gate.begin(tool, {"amount": amount}, run=run)
    attempt.finish("blocked" if attempt.verdict.blocked else "ok")
    return not attempt.verdict.blocked


def left(gate, run="r"):
    """What the cap still allows, or None if it allows nothing."""
    allowed = (
        n for n in range(10, -1, -1) if not gate.check("refund", {"amount": n}, run=run).blocked
    )
    return next(allowed, None)


def message(gate, run="r"):
    verdict = gate.check("refund", {"amount": 1}, run=run)
    assert verdict.blocked
    assert verdict.undecided
    return verdict.message
