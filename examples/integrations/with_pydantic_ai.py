"""A Pydantic AI agent whose scripted model tries to drop a table."""

from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from scarc import Gate
from scarc.integrations.pydantic_ai import ScarcCapability

gate = Gate.from_source("""
    Constraint no_drop {
        block (run_sql, sql(query).verb == "DROP", database == "prod")
        reason "A dropped table cannot be brought back."
    }
""")


def run_sql(query: str, database: str = "prod") -> str:
    """Runs a statement."""
    return f"{database} ran {query}"


def script(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    last = messages[-1].parts[-1]
    if not isinstance(last, ToolReturnPart):
        return ModelResponse([ToolCallPart("run_sql", {"query": "drop table users"})])
    print(last.content)
    return ModelResponse([TextPart("I kept the table.")])


agent = Agent(FunctionModel(script), tools=[run_sql], capabilities=[ScarcCapability(gate)])

print(agent.run_sync("Tidy up.").output)
