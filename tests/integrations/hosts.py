"""Each framework, driven by its own scripted model: one call, and what the model is told."""

import asyncio

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from mcp import Client
from mcp.server import MCPServer
from pydantic_ai.models.function import FunctionModel

from scarc.integrations import mcp, openai_agents
from scarc.integrations.langchain import ScarcMiddleware, tool_node
from scarc.integrations.pydantic_ai import ScarcCapability
from tests.integrations.drivers import recording_gate as recording_gate
from tests.integrations.drivers import statuses as statuses

UNTRACED = agents.RunConfig(tracing_disabled=True)


class ChatModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def chat_call(name, args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": "c1"}])


def chat_model(name, args):
    return ChatModel(messages=iter([chat_call(name, args), AIMessage("done")]))


def scripted_model(*calls):
    steps = [
        [function_call(name, args, call_id=f"{name}{n}")] for n, (name, args) in enumerate(calls)
    ]
    return ScriptedModel([*steps, [assistant_message("done")]])


def outputs(result):
    return [item.output for item in result.new_items if isinstance(item, agents.ToolCallOutputItem)]


def function_model(name, args):
    def respond(messages, info):
        if len(messages) == 1:
            return pydantic_ai.ModelResponse([pydantic_ai.ToolCallPart(name, args, "c1")])
        return pydantic_ai.ModelResponse([pydantic_ai.TextPart("done")])

    return FunctionModel(respond)


def tool_return(result):
    parts = [part for message in result.all_messages() for part in message.parts]
    return next(part for part in parts if isinstance(part, pydantic_ai.ToolReturnPart))


def _invoke(graph, messages, sync):
    state = {"messages": messages}
    state = graph.invoke(state) if sync else asyncio.run(graph.ainvoke(state))
    return next(message.text for message in state["messages"] if message.type == "tool")


def langchain_host(gate, function, args, sync, context=None):
    middleware = [ScarcMiddleware(gate, context=context)]
    agent = create_agent(chat_model(function.__name__, args), [function], middleware=middleware)
    return _invoke(agent, ["go"], sync)


def langgraph_host(gate, function, args, sync, context=None):
    node = tool_node([function], gate, context=context, handle_tool_errors=True)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools")
    return _invoke(graph.compile(), [chat_call(function.__name__, args)], sync)


def openai_host(gate, function, args, sync, context=None):
    tool = agents.function_tool(function, strict_mode=False)
    agent = agents.Agent("a", model=scripted_model((tool.name, args)), tools=[tool])
    openai_agents.protect(agent, gate, context=context)
    if sync:
        return outputs(agents.Runner.run_sync(agent, "go", run_config=UNTRACED))[0]
    return outputs(asyncio.run(agents.Runner.run(agent, "go", run_config=UNTRACED)))[0]


def pydantic_host(gate, function, args, sync, context=None):
    capabilities = [ScarcCapability(gate, context=context)]
    model = function_model(function.__name__, args)
    agent = pydantic_ai.Agent(model, tools=[function], capabilities=capabilities)
    return str(tool_return(agent.run_sync("go") if sync else asyncio.run(agent.run("go"))).content)


def mcp_host(gate, function, args, sync, context=None):
    server = mcp.protect(MCPServer("s", log_level=None), gate, context=context)
    server.add_tool(function)

    async def call():
        async with Client(server) as client:
            return (await client.call_tool(function.__name__, args)).content[0].text

    return asyncio.run(call())


HOSTS = [langchain_host, langgraph_host, openai_host, pydantic_host, mcp_host]
