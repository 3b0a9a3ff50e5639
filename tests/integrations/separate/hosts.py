"""Google ADK and Strands, each driven by a scripted model."""

import asyncio
import json
from typing import Any
from uuid import uuid4

import strands
from google.adk import Agent, Runner
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.genai.types import Content, FunctionCall, Part

from scarc.integrations.google_adk import ScarcPlugin
from scarc.integrations.strands import ScarcHooks
from tests.integrations.drivers import Talk


class AdkModel(BaseLlm):
    model: str = "scripted"
    turns: list[Any]
    read: list[Any] = []  # noqa: RUF012

    async def generate_content_async(self, llm_request, stream=False):
        self.read = llm_request.contents
        turn = self.turns.pop(0) if self.turns else []
        parts = [
            Part(function_call=FunctionCall(id=id, name=name, args=args)) for id, name, args in turn
        ]
        yield LlmResponse(content=Content(role="model", parts=parts or [Part(text="done")]))


def adk_agent(functions, turns, name="a", **options):
    return Agent(name=name, model=AdkModel(turns=turns), tools=functions, **options)


def adk_run(gate, agent, saved=None, context=None, part=None):
    """Gives the events, and the session service with the session's id."""
    service, id = saved or (InMemorySessionService(), uuid4().hex)
    app = App(name="app", root_agent=agent, plugins=[ScarcPlugin(gate, context=context)])
    runner = Runner(app=app, session_service=service, auto_create_session=True)
    message = Content(role="user", parts=[part or Part(text="go")])

    async def run():
        return [
            one async for one in runner.run_async(user_id="u", session_id=id, new_message=message)
        ]

    return asyncio.run(run()), (service, id)


def adk_answers(events):
    return [reply.response for event in events for reply in event.get_function_responses()]


def adk_host(gate, function, args, sync, context=None):
    agent = adk_agent([function], [[("c1", function.__name__, args)]])
    events, _ = adk_run(gate, agent, context=context)
    assert events[-1].content.parts[0].text == "done"  # a block does not end the run
    return next(iter(adk_answers(events)[0].values()))


adk_host.lacks = ("validators", "way to go without asking")


def adk_talk(gate, functions, turns, saved=None):
    agent = adk_agent(functions, turns)
    return Talk(adk_run(gate, agent, saved)[1], str([one.model_dump() for one in agent.model.read]))


class StrandsModel(strands.models.Model):
    def __init__(self, turns):
        self.turns, self.read = iter(turns), ""

    def update_config(self, **config): ...

    def get_config(self):
        return {}

    def structured_output(self, *args, **options): ...

    async def stream(self, messages, *args, **options):
        self.read, turn = str(messages), next(self.turns, [])
        yield {"messageStart": {"role": "assistant"}}
        for id, name, given in turn:
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": id, "name": name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(given)}}}}
            yield {"contentBlockStop": {}}
        if not turn:
            yield {"contentBlockDelta": {"delta": {"text": "done"}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if turn else "end_turn"}}


def strands_agent(gate, functions, turns, context=None, hooks=(), **options):
    hooks = [ScarcHooks(gate, context=context), *hooks]
    tools = list(map(strands.tool, functions))
    return strands.Agent(
        StrandsModel(turns), tools=tools, hooks=hooks, callback_handler=None, **options
    )


def strands_answers(agent):
    blocks = [block for message in agent.messages for block in message["content"]]
    return [block["toolResult"]["content"][0]["text"] for block in blocks if "toolResult" in block]


def strands_host(gate, function, args, sync, context=None):
    agent = strands_agent(gate, [function], [[("c1", function.__name__, args)]], context)
    agent("go") if sync else asyncio.run(agent.invoke_async("go"))
    return strands_answers(agent)[0]


strands_host.lacks = (
    "validators",
    "way to go without asking",
)


def strands_talk(gate, functions, turns, saved=None):
    agent = strands_agent(gate, functions, turns, messages=json.loads(saved or "[]"))
    agent("go")
    return Talk(json.dumps(agent.messages), agent.model.read)
