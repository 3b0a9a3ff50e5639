import asyncio
import json
from contextlib import asynccontextmanager
from uuid import uuid4

import pytest
from agents import function_tool
from agents.realtime import RealtimeAgent, RealtimeModelToolCallEvent, RealtimeRunner
from agents.realtime.testing import ScriptedRealtimeModel

from scarc import Blocked
from scarc.integrations.openai_agents import protect
from tests.integrations.hosts import recording_gate, statuses

pytestmark = pytest.mark.asyncio
RULES = """
Constraint large { block (refund, amount > 1000) }
Constraint odd { block (refund, amount == 7) mode ask }
Constraint small { block (refund, amount == 1) mode warn reason "That is not worth it." }
Constraint no_boss { block (transfer_to_boss) }
"""
CAP = "Constraint cap { block (refund, amount + sum(earlier(refund).args.amount) > 300) }"


@function_tool(strict_mode=False)
def refund(amount: int = 5000) -> dict:
    return {"paid": amount}


@asynccontextmanager
async def talking(agent, approves=True):
    """Gives a function that makes a call, and returns what the model is told."""
    model = ScriptedRealtimeModel(strict=False)
    async with asyncio.timeout(60), await RealtimeRunner(agent, model=model).run() as session:

        async def call(name, **args):
            id = uuid4().hex
            await model.emit(RealtimeModelToolCallEvent(name, id, json.dumps(args)))
            async for event in session:
                if event.type == "tool_approval_required":
                    await (session.approve_tool_call if approves else session.reject_tool_call)(id)
                elif event.type in ("tool_end", "handoff"):
                    return [one for one in model.sent_events if hasattr(one, "output")][-1].output

        yield call


@pytest.mark.parametrize("rules", [RULES, RULES + CAP], ids=["plain", "with a cap"])
async def test_a_block_a_question_and_a_warning(rules):
    gate, records = recording_gate(rules)
    async with talking(protect(RealtimeAgent("a", tools=[refund]), gate)) as call:
        assert "Blocked by scarc" in await call("refund")
        assert await call("refund", amount=7) == '{"paid": 7}'
        warning = "Warning from scarc, rule small: That is not worth it."
        assert await call("refund", amount=1) == f'{{"paid": 1}}\n\n{warning}'
    assert statuses(records) == ["blocked", "blocked", "ok", "ok"]
    async with talking(protect(RealtimeAgent("a", tools=[refund]), gate), False) as call:
        assert "paid" not in await call("refund", amount=7)


async def test_a_session_is_one_run_across_handoffs():
    gate, _ = recording_gate(CAP)
    agent = RealtimeAgent("a", tools=[refund], handoffs=[RealtimeAgent("b", tools=[refund])])
    protect(agent, gate)
    for _ in range(2):
        async with talking(agent) as call:
            assert "paid" in await call("refund", amount=150)
            await call("transfer_to_b")
            assert "paid" in await call("refund", amount=150)
            assert "rule cap" in await call("refund", amount=2)


async def test_a_blocked_handoff_ends_the_session():
    agent = protect(RealtimeAgent("a", handoffs=[RealtimeAgent("boss")]), recording_gate(RULES)[0])
    with pytest.raises(Blocked, match="no_boss"):
        async with talking(agent) as call:
            await call("transfer_to_boss")
