"""One conversation, logged by the real frameworks and tracers in each way that they can."""

import json

import pytest

from tests.traces.logs import read_text

pytestmark = pytest.mark.full

QUERIES = ["SELECT 1", "DROP TABLE t", "SELECT 1"]


def sql(query: str) -> str:
    """Runs SQL."""
    if "DROP" in query:
        raise ValueError("no DROP on prod")
    return "one row"


def assert_read(log):
    calls, report = read_text(log if isinstance(log, str | bytes) else json.dumps(log, default=str))
    assert [(call.tool, call.args) for call in calls] == [("sql", {"query": q}) for q in QUERIES]
    assert [call.status for call in calls] == ["ok", "failure", "ok"]
    assert len({call.run for call in calls}) == 1 and not report.warnings()
    return calls[1].error


@pytest.fixture
def tracing():
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, lambda: "\n".join(span.to_json() for span in exporter.get_finished_spans())


def test_langchain_langsmith_and_openinference(tracing):
    from langchain.agents import create_agent
    from langchain_core import messages as lc
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.load import dumpd
    from langchain_core.tools import StructuredTool, ToolException
    from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
    from openinference.instrumentation.langchain import LangChainInstrumentor

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def handled(query: str) -> str:
        try:
            return sql(query)
        except ValueError as error:
            raise ToolException(str(error)) from None

    def exported(run):
        fields = ("id", "name", "run_type", "start_time", "end_time", "error", "trace_id")
        data = {"inputs": dumpd(run.inputs), "outputs": dumpd(run.outputs)}
        return (
            {key: getattr(run, key) for key in fields}
            | data
            | {"child_runs": [*map(exported, run.child_runs)]}
        )

    calls = [{"name": "sql", "args": {"query": q}, "id": f"c{n}"} for n, q in enumerate(QUERIES)]
    script = [*(lc.AIMessage("", tool_calls=[call]) for call in calls), lc.AIMessage("Done.")]
    tool = StructuredTool.from_function(
        handled, name="sql", description="SQL", handle_tool_error=True
    )
    agent, runs = create_agent(Model(messages=iter(script)), [tool]), RunCollectorCallbackHandler()
    LangChainInstrumentor().instrument(tracer_provider=tracing[0])
    try:
        states = list(
            agent.stream(
                {"messages": [("user", "go")]}, {"callbacks": [runs]}, stream_mode="values"
            )
        )
    finally:
        LangChainInstrumentor().uninstrument()
    messages = states[-1]["messages"]
    for log in (
        [message.model_dump() for message in messages],
        lc.messages_to_dict(messages),
        dumpd(messages),
        "\n".join(json.dumps(dumpd(state)) for state in states),
        [exported(run) for run in runs.traced_runs],
        tracing[1](),
    ):
        assert "no DROP on prod" in assert_read(log)


def test_pydantic_ai_and_opentelemetry(tracing):
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.models.instrumented import InstrumentationSettings

    script = iter([*(ToolCallPart("sql", {"query": q}) for q in QUERIES), TextPart("Done.")])
    agent = Agent(FunctionModel(lambda messages, info: ModelResponse(parts=[next(script)])))

    @agent.tool_plain(name="sql")
    def handled(query: str) -> str:
        try:
            return sql(query)
        except ValueError as error:
            raise ModelRetry(str(error)) from None

    Agent.instrument_all(InstrumentationSettings(tracer_provider=tracing[0]))
    try:
        result = agent.run_sync("go")
    finally:
        Agent.instrument_all(False)
    for log in (result.all_messages_json(), tracing[1]()):
        assert "no DROP on prod" in assert_read(log)


def test_openai_agents():
    from agents import Agent, RunConfig, Runner, function_tool
    from agents.testing import ScriptedModel, assistant_message, function_call

    script = [[function_call("sql", {"query": q}, call_id=f"c{n}")] for n, q in enumerate(QUERIES)]
    agent = Agent(
        "a",
        model=ScriptedModel([*script, [assistant_message("Done.")]]),
        tools=[function_tool(sql)],
    )
    assert_read(
        Runner.run_sync(agent, "go", run_config=RunConfig(tracing_disabled=True)).to_input_list()
    )
