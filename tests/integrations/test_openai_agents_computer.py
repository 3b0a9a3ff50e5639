import pytest
from agents import Agent, Computer, ComputerProvider, ComputerTool, Runner
from agents.testing import ScriptedModel, assistant_message
from openai.types.responses import ResponseComputerToolCall

from scarc import Blocked
from scarc.integrations.openai_agents import protect
from tests.integrations.hosts import UNTRACED, recording_gate

pytestmark = pytest.mark.asyncio
CLICK = {"type": "click", "x": 1, "y": 2, "button": "left"}
DRAG = {"type": "drag", "path": [{"x": 1, "y": 2}, {"x": 3, "y": 4}]}


class Screen(Computer):
    def __init__(self):
        self.done = []

    def screenshot(self):
        return "AA=="

    def note(self, *values):
        self.done.append(values)

    click = double_click = scroll = type = wait = move = keypress = drag = note


async def run(gate, computer, *turns):
    fields = {"type": "computer_call", "status": "completed", "pending_safety_checks": []}
    calls = [
        [ResponseComputerToolCall(id="i", call_id=f"c{number}", actions=actions, **fields)]
        for number, actions in enumerate(turns)
    ]
    model = ScriptedModel([*calls, [assistant_message("done")]])
    agent = protect(Agent("a", model=model, tools=[ComputerTool(computer)]), gate)
    await Runner.run(agent, "go", run_config=UNTRACED)


@pytest.mark.parametrize("is_provided", [False, True])
async def test_a_blocked_action_does_not_happen(is_provided):
    gate, records = recording_gate('Constraint no_drop { block (computer, text contains "DROP") }')
    screen, disposed = Screen(), []
    provider = ComputerProvider(lambda **_: screen, lambda computer, **_: disposed.append(computer))
    actions = [CLICK | {"keys": ["CTRL"]}, DRAG, {"type": "type", "text": "DROP TABLE t"}]
    with pytest.raises(Blocked, match="no_drop"):
        await run(gate, provider if is_provided else screen, actions)
    assert screen.done == [(1, 2, "left"), ([(1, 2), (3, 4)],)]
    assert [one["args"] for one in records] == [CLICK, DRAG, actions[2]]
    assert disposed == ([screen] if is_provided else [])


async def test_each_action_counts_once():
    gate, _ = recording_gate("Constraint cap { block (computer, len(earlier(computer)) >= 3) }")
    screen = Screen()
    with pytest.raises(Blocked):
        await run(gate, screen, [CLICK], [CLICK], [CLICK, CLICK])
    assert len(screen.done) == 3


async def test_with_no_rule_on_it_nothing_that_is_typed_is_recorded():
    gate, records = recording_gate("Constraint other { block (deploy) }")
    await run(gate, screen := Screen(), [{"type": "type", "text": "hunter2"}])
    assert screen.done == [("hunter2",)] and records == []
