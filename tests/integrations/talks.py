"""Each framework, through one invocation of a conversation that may have been stored before."""

import asyncio
import json
from uuid import uuid4

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, messages_from_dict, messages_to_dict
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from pydantic_ai.models.function import FunctionModel

from scarc.integrations.langchain import ScarcMiddleware, tool_node
from scarc.integrations.openai_agents import protect
from scarc.integrations.pydantic_ai import ScarcCapability
from tests.integrations.drivers import Talk
from tests.integrations.hosts import UNTRACED, ChatModel


class ReadingModel(ChatModel):
    read: str = ""

    def _generate(self, messages, *args, **options):
        self.read = str([message.content for message in messages])
        return super()._generate(messages, *args, **options)


def reading_model(turns):
    calls = [[{"id": id, "name": name, "args": args} for id, name, args in turn] for turn in turns]
    return ReadingModel(messages=iter([*(AIMessage("", tool_calls=one) for one in calls), "done"]))


def _stateless(graph, model, saved):
    state = graph.invoke({"messages": [*messages_from_dict(json.loads(saved or "[]")), "go"]})
    return Talk(json.dumps(messages_to_dict(state["messages"])), model.read)


def langchain_talk(gate, functions, turns, saved=None):
    model = reading_model(turns)
    return _stateless(
        create_agent(model, functions, middleware=[ScarcMiddleware(gate)]), model, saved
    )


def langchain_thread_talk(gate, functions, turns, saved=None):
    model = reading_model(turns)
    saver, thread = saved or (InMemorySaver(), uuid4())
    agent = create_agent(model, functions, middleware=[ScarcMiddleware(gate)], checkpointer=saver)
    asyncio.run(agent.ainvoke({"messages": ["go"]}, {"configurable": {"thread_id": thread}}))
    return Talk((saver, thread), model.read)


def langgraph_talk(gate, functions, turns, saved=None):
    model, graph = reading_model(turns), StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node(tool_node(functions, gate)).add_edge(START, "model").add_edge("tools", "model")
    return _stateless(graph.add_conditional_edges("model", tools_condition).compile(), model, saved)


def openai_agent(gate, functions, turns):
    steps = [[function_call(name, args, call_id=id) for id, name, args in turn] for turn in turns]
    tools = [
        f if isinstance(f, agents.FunctionTool) else agents.function_tool(f, strict_mode=False)
        for f in functions
    ]
    model = ScriptedModel([*steps, [assistant_message("done")]])
    return protect(agents.Agent("a", model=model, tools=tools), gate)


def openai_talk(gate, functions, turns, saved=None):
    agent = openai_agent(gate, functions, turns)
    given = [*json.loads(saved or "[]"), {"role": "user", "content": "go"}]
    result = asyncio.run(agents.Runner.run(agent, given, run_config=UNTRACED))
    return Talk(json.dumps(result.to_input_list()), str(agent.model.calls[-1].input))


def openai_session_talk(gate, functions, turns, saved=None):
    agent, session = (
        openai_agent(gate, functions, turns),
        saved or agents.SQLiteSession(uuid4().hex),
    )

    async def stream():
        result = agents.Runner.run_streamed(agent, "go", session=session, run_config=UNTRACED)
        async for _ in result.stream_events():
            pass

    asyncio.run(stream())
    return Talk(session, str(agent.model.calls[-1].input))


def pydantic_agent(gate, functions, turns, read=None, **options):
    steps = iter(turns)

    def respond(messages, info):
        if read is not None:
            read[:] = [getattr(part, "content", "") for one in messages for part in one.parts]
        calls = [pydantic_ai.ToolCallPart(name, args, id) for id, name, args in next(steps, [])]
        return pydantic_ai.ModelResponse(calls or [pydantic_ai.TextPart("done")])

    capabilities = [ScarcCapability(gate)]
    return pydantic_ai.Agent(
        FunctionModel(respond), tools=functions, capabilities=capabilities, **options
    )


def pydantic_talk(gate, functions, turns, saved=None):
    read, history = [], pydantic_ai.ModelMessagesTypeAdapter.validate_json(saved or "[]")
    result = asyncio.run(
        pydantic_agent(gate, functions, turns, read).run("go", message_history=history)
    )
    return Talk(result.all_messages_json(), str(read))


TALKERS = [
    langchain_talk,
    langchain_thread_talk,
    langgraph_talk,
    openai_talk,
    openai_session_talk,
    pydantic_talk,
]
