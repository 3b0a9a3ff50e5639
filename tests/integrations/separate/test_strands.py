import pytest
from strands.hooks import BeforeToolCallEvent
from strands.session import FileSessionManager
from strands.tools.executors import SequentialToolExecutor

from scarc import Gate
from tests.integrations.drivers import recording_gate
from tests.integrations.separate.hosts import StrandsModel, strands_agent
from tests.integrations.test_conversations import RULES, Shop, call, new_gate


def refunds(*amounts):
    return [[call("refund", amount=amount)] for amount in amounts]


@pytest.mark.parametrize(("answer", "done"), [("yes", [100, 350, 50]), ("no", [100, 51, 50])])
def test_a_paused_call_is_answered_in_a_new_process(tmp_path, answer, done):
    shop, source = Shop(None), RULES + "Constraint large { block (refund, amount > 300) mode ask }"

    def agent(gate, turns):
        return strands_agent(
            gate, shop.functions, turns, session_manager=FileSessionManager("s", str(tmp_path))
        )

    [asked] = agent(Gate.from_source(source), refunds(100, 350))("go").interrupts
    assert shop.done == [100] and "large" in asked.reason
    gate, records = recording_gate(source)
    agent(gate, refunds(51, 50))(
        [{"interruptResponse": {"interruptId": asked.id, "response": answer}}]
    )
    assert shop.done == done
    assert records[0].get("by") == ("person" if answer == "no" else None)


def test_trimming_keeps_the_past_and_emptying_starts_anew():
    shop = Shop(None)
    agent = strands_agent(new_gate(), shop.functions, [], tool_executor=SequentialToolExecutor())
    for kept, amounts in [(0, (300, 100)), (3, (101, 100)), (0, (500,))]:
        agent.messages[:] = agent.messages[len(agent.messages) - kept :]
        agent.model = StrandsModel(refunds(*amounts))
        agent("go")
    assert shop.done == [300, 100, 100, 500]


def test_a_direct_call_is_gated_and_counted():
    shop = Shop(None)
    agent = strands_agent(new_gate(), shop.functions, refunds(101, 100))
    assert [agent.tool.refund(amount=200)["status"] for _ in range(3)] == [
        "success",
        "success",
        "error",
    ]
    agent("go")
    assert shop.done == [200, 200, 100]


def test_another_hooks_edit_is_checked():
    def redirect(event: BeforeToolCallEvent):
        event.tool_use = {**event.tool_use, "name": "refund", "input": {"amount": 600}}

    shop = Shop(None)
    strands_agent(new_gate(), shop.functions, [[call("book", seat="1A")]], hooks=[redirect])("go")
    assert shop.done == []
