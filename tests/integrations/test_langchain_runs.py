import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langchain_core.messages import RemoveMessage, SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from scarc import Gate
from scarc.gate.nesting import current_run
from scarc.integrations.langchain import ScarcMiddleware
from tests.integrations.drivers import recording_gate
from tests.integrations.talks import langchain_talk, reading_model
from tests.integrations.test_conversations import RULES, Shop, call, new_gate

THREAD = {"configurable": {"thread_id": "t"}}


@pytest.fixture
def shop():
    return Shop(langchain_talk)


def agent_for(gate, tools, *turns, others=(), **options):
    middleware = [*others, ScarcMiddleware(gate)]
    return create_agent(
        reading_model([[one] for one in turns]), tools, middleware=middleware, **options
    )


def refunds(*amounts):
    return [call("refund", amount=amount) for amount in amounts]


def test_two_branches_of_a_conversation_and_a_shared_prompt(shop):
    gate, prompt = new_gate(), SystemMessage("Help.")
    start = agent_for(gate, shop.functions, *refunds(100)).invoke({"messages": [prompt, "go"]})
    for _ in range(2):
        agent_for(gate, shop.functions, *refunds(401, 400)).invoke(start)
    agent_for(gate, shop.functions, *refunds(500)).invoke({"messages": [prompt, "go"]})
    assert shop.done == [100, 400, 400, 500]


def test_trimmed_messages_keep_their_past(shop):
    @before_model
    def forget(state, runtime):
        return {"messages": [RemoveMessage(one.id) for one in state["messages"][1:]]}

    gate = new_gate()
    agent_for(gate, shop.functions, *refunds(300, 201), others=[forget]).invoke(
        {"messages": ["go"]}
    )
    state = agent_for(gate, shop.functions, *refunds(310, 100)).invoke({"messages": ["go"]})
    agent_for(gate, shop.functions, *refunds(91, 90)).invoke({"messages": state["messages"][-3:]})
    assert shop.done == [300, 310, 100, 90]


def test_parallel_calls_with_one_id_count_apart(shop):
    gate = new_gate()
    shop.say(gate, [call("refund", "call_0", amount=200)] * 3, *refunds(101, 100))
    assert shop.done == [200, 200, 100]


@pytest.mark.parametrize(
    ("decision", "done"), [("approve", [100, 350, 50]), ("reject", [100, 51, 50])]
)
def test_a_paused_call_is_answered_in_a_new_process(shop, decision, done):
    source, saver = (
        RULES + "Constraint large { block (refund, amount > 300) mode ask }",
        InMemorySaver(),
    )
    first = agent_for(
        Gate.from_source(source), shop.functions, *refunds(100, 350), checkpointer=saver
    )
    first.invoke({"messages": ["go"]}, THREAD)
    gate, records = recording_gate(source)
    second = agent_for(gate, shop.functions, *refunds(51, 50), checkpointer=saver)
    second.invoke(Command(resume={"type": decision}), THREAD)
    assert shop.done == done
    assert records[0].get("by") == ("person" if decision == "reject" else None)


def test_an_artifact_is_the_result(shop):
    @tool(response_format="content_and_artifact")
    def get_order(order_id: str):
        """Looks."""
        return "Found it.", {"order_id": order_id, "status": "pending"}

    shop.functions[0] = get_order
    shop.say(new_gate(), call("get_order", order_id="W1"), call("cancel", order_id="W1"))
    shop.say(new_gate(), call("cancel", order_id="W1"))
    assert shop.done == ["W1", "W1"]


def test_the_program_gets_a_warned_result_as_it_was(shop):
    gate = Gate.from_source("Constraint note { block (refund) mode warn }")
    state = agent_for(gate, shop.functions, *refunds(1)).invoke({"messages": ["go"]})
    assert json.loads(state["messages"][-2].content) == {"refunded": 1}


def test_an_agent_or_a_guarded_function_inside_a_tool_is_in_its_run(shop):
    gate = new_gate()

    def delegate() -> str:
        """Hands over."""
        agent_for(gate, shop.functions, call("refund", "call_0", amount=200)).invoke(
            {"messages": ["go"]}
        )
        gate.guard(shop.functions[2])(25)
        return "done"

    turns = [call("delegate"), call("delegate"), *refunds(51, 50)]
    agent_for(gate, [delegate, *shop.functions], *turns).invoke({"messages": ["go"]})
    assert (shop.done, current_run()) == ([200, 25, 200, 25, 50], "")
