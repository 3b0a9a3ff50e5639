"""A LangChain agent whose scripted model tries to drop a table."""

from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage

from scarc import Gate
from scarc.integrations.langchain import ScarcMiddleware

gate = Gate.from_source("""
    Constraint no_drop {
        block (run_sql, sql(query).verb == "DROP", database == "prod")
        reason "A dropped table cannot be brought back."
    }
""")


def run_sql(query: str, database: str = "prod") -> str:
    """Runs a statement."""
    return f"{database} ran {query}"


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, *tools: Any, **options: Any) -> Self:
        return self


call = {"name": "run_sql", "args": {"query": "drop table users"}, "id": "1"}
model = ScriptedModel(messages=iter([AIMessage("", tool_calls=[call]), "I kept the table."]))

agent = create_agent(model, [run_sql], middleware=[ScarcMiddleware(gate)])

for message in agent.invoke({"messages": [HumanMessage("Tidy up.")]})["messages"][2:]:
    print(message.text)
