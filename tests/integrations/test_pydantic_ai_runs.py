import pydantic_ai
from pydantic_ai import DeferredToolRequests, DeferredToolResults

from scarc import Gate
from tests.integrations.drivers import recording_gate
from tests.integrations.hosts import tool_return
from tests.integrations.talks import pydantic_agent
from tests.integrations.test_conversations import RULES, Shop, call, new_gate

PAUSES = {"output_type": [str, DeferredToolRequests]}


def test_a_deferred_calls_result_counts_beside_a_later_call():
    def get_order(order_id: str):
        """Is answered later."""
        raise pydantic_ai.CallDeferred

    shop, gate = Shop(None), new_gate()
    tools = [get_order, *shop.functions[1:]]
    turns = [
        [call("get_order", "c1", order_id="W1"), call("refund", amount=1)],
        [call("cancel", order_id="W1")],
    ]
    agent = pydantic_agent(gate, tools, turns, **PAUSES)
    results = DeferredToolResults(calls={"c1": {"order_id": "W1", "status": "pending"}})
    agent.run_sync(
        message_history=agent.run_sync("go").all_messages(), deferred_tool_results=results
    )
    assert shop.done == [1, "W1"]


def test_a_denial_is_a_persons_and_counts_once():
    shop = Shop(None)
    gate, records = recording_gate(RULES)
    tools = [pydantic_ai.Tool(shop.functions[3], requires_approval=True)]
    agent = pydantic_agent(gate, tools, [[call("book", "c1", seat="1A")]], **PAUSES)
    results = DeferredToolResults(approvals={"c1": False})
    history = agent.run_sync(
        message_history=agent.run_sync("go").all_messages(), deferred_tool_results=results
    ).all_messages()
    pydantic_agent(gate, shop.functions, [[call("book", seat="1A")] for _ in range(2)]).run_sync(
        "go", message_history=history
    )
    assert [(one["status"], one.get("by")) for one in records] == [
        ("refused", "person"),
        ("failure", None),
        ("blocked", None),
    ]


def test_the_program_gets_a_warned_result_as_it_was():
    gate = Gate.from_source("Constraint note { block (refund) mode warn }")
    result = pydantic_agent(gate, Shop(None).functions, [[call("refund", amount=1)]]).run_sync("go")
    assert tool_return(result).content == {"refunded": 1}
