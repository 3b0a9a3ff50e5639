"""An OpenAI Agents agent whose scripted model tries to drop a table."""

from agents import Agent, RunConfig, Runner, ToolCallOutputItem, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from scarc import Gate
from scarc.integrations.openai_agents import protect

gate = Gate.from_source("""
    Constraint no_drop {
        block (run_sql, sql(query).verb == "DROP", database == "prod")
        reason "A dropped table cannot be brought back."
    }
""")


@function_tool
def run_sql(query: str, database: str = "prod") -> str:
    """Runs a statement."""
    return f"{database} ran {query}"


call = function_call("run_sql", {"query": "drop table users"}, call_id="1")
model = ScriptedModel([[call], [assistant_message("I kept the table.")]])

agent = protect(Agent("dba", model=model, tools=[run_sql]), gate)

result = Runner.run_sync(agent, "Tidy up.", run_config=RunConfig(tracing_disabled=True))
print(*(item.output for item in result.new_items if isinstance(item, ToolCallOutputItem)))
print(result.final_output)
