import pytest
from google.adk.tools import AgentTool
from google.genai.types import FunctionResponse, Part

from scarc import Gate
from tests.integrations.drivers import recording_gate
from tests.integrations.separate.hosts import adk_agent, adk_answers, adk_run
from tests.integrations.test_conversations import RULES, Shop, call, new_gate


def refunds(*amounts):
    return [[call("refund", amount=amount)] for amount in amounts]


@pytest.mark.parametrize(("approves", "done"), [(True, [100, 350, 50]), (False, [100, 51, 50])])
def test_a_paused_call_is_answered_in_a_new_process(approves, done):
    shop, source = Shop(None), RULES + "Constraint large { block (refund, amount > 300) mode ask }"
    events, saved = adk_run(Gate.from_source(source), adk_agent(shop.functions, refunds(100, 350)))
    [asked] = [
        one for event in events for one in event.get_function_calls() if one.name != "refund"
    ]
    assert shop.done == [100] and "large" in asked.args["toolConfirmation"]["hint"]
    answer = FunctionResponse(id=asked.id, name=asked.name, response={"confirmed": approves})
    gate, records = recording_gate(source)
    adk_run(
        gate, adk_agent(shop.functions, refunds(51, 50)), saved, part=Part(function_response=answer)
    )
    assert shop.done == done
    assert records[0].get("by") == (None if approves else "person")


def test_an_agents_own_callback_cannot_edit_a_call_past_the_gate():
    def double(tool, args, tool_context):
        args["amount"] *= 2

    shop = Shop(None)
    adk_run(
        new_gate(),
        adk_agent(shop.functions, refunds(251, 200, 51, 50), before_tool_callback=double),
    )
    assert shop.done == [400, 100]


def test_an_agent_that_is_a_tool_shares_the_cap():
    shop = Shop(None)
    helper = AgentTool(adk_agent(shop.functions, refunds(201, 150), "helper"))
    turns = [*refunds(300), [call("helper", request="go")], *refunds(51)]
    adk_run(new_gate(), adk_agent([*shop.functions, helper], turns))
    assert shop.done == [300, 150]


def test_the_program_gets_a_warned_result_as_it_was():
    gate = Gate.from_source("Constraint note { block (refund) mode warn }")
    events, _ = adk_run(gate, adk_agent(Shop(None).functions, refunds(1)))
    assert adk_answers(events) == [{"refunded": 1}]
