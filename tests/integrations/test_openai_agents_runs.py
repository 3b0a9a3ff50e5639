import asyncio

import agents
import pytest

from scarc import Gate
from tests.integrations.drivers import recording_gate
from tests.integrations.hosts import UNTRACED, outputs
from tests.integrations.talks import openai_agent
from tests.integrations.test_conversations import RULES, Shop, call, new_gate


@pytest.fixture
def shop():
    return Shop(None)


def run(agent, given="go", **options):
    return asyncio.run(agents.Runner.run(agent, given, run_config=UNTRACED, **options))


def refunding(gate, shop, *amounts):
    return openai_agent(gate, shop.functions, [[call("refund", amount=one)] for one in amounts])


def test_a_trimmed_session_keeps_its_past_in_a_shared_store(shop, tmp_path):
    session = agents.SQLiteSession("s", session_settings=agents.SessionSettings(limit=1))
    for amounts in [(300,), (201, 200)]:
        gate = Gate.from_source(RULES, history=tmp_path / "runs")
        run(refunding(gate, shop, *amounts), session=session)
    assert shop.done == [300, 200]


def test_trimmed_items_keep_their_past(shop):
    gate = new_gate()
    items = run(refunding(gate, shop, 300, 100)).to_input_list()
    run(refunding(gate, shop, 101, 100), items[-3:])
    assert shop.done == [300, 100, 100]


def test_a_conversation_at_the_provider(shop):
    gate = new_gate()
    for id, amount in [("a", 300), ("a", 201), ("b", 202)]:
        run(refunding(gate, shop, amount), conversation_id=id)
    [told] = outputs(run(refunding(gate, shop, 1), previous_response_id="resp_1"))
    assert shop.done == [300, 202] and "run" in told


@pytest.mark.parametrize(("approves", "done"), [(True, [100, 350, 50]), (False, [100, 51, 50])])
def test_a_paused_run_is_answered_in_a_new_process(shop, approves, done):
    source = RULES + "Constraint large { block (refund, amount > 300) mode ask }"
    saved = run(refunding(Gate.from_source(source), shop, 100, 350)).to_state().to_string()
    gate, records = recording_gate(source)
    agent = refunding(gate, shop, 51, 50)
    state = asyncio.run(agents.RunState.from_string(agent, saved))
    (state.approve if approves else state.reject)(state.get_interruptions()[0])
    run(agent, state)
    assert shop.done == done
    assert (records[0]["args"], records[0].get("by")) == (
        {"amount": 350},
        None if approves else "person",
    )


def test_the_program_gets_a_warned_result_as_it_was(shop):
    gate = Gate.from_source("Constraint note { block (refund) mode warn }")
    assert outputs(run(refunding(gate, shop, 1))) == [{"refunded": 1}]


def test_an_agent_that_is_a_tool_shares_the_cap(shop):
    gate = new_gate()
    helper = refunding(gate, shop, 201, 150).as_tool("helper", "Helps.")
    turns = [call("refund", amount=300), call("helper", input="go"), call("refund", amount=51)]
    run(openai_agent(gate, [*shop.functions, helper], [[one] for one in turns]))
    assert shop.done == [300, 150]
