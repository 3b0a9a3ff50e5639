"""An MCP server with a gate inside it, and a client that tries to drop a table."""

import asyncio

from mcp import Client
from mcp.server import MCPServer
from mcp.types import TextContent

from scarc import Gate
from scarc.integrations.mcp import protect

gate = Gate.from_source("""
    Constraint no_drop {
        block (run_sql, sql(query).verb == "DROP", database == "prod")
        reason "A dropped table cannot be brought back."
    }
""")

server = protect(MCPServer("database"), gate)


@server.tool()
def run_sql(query: str, database: str = "prod") -> str:
    """Runs a statement."""
    return f"{database} ran {query}"


async def main() -> None:
    async with Client(server) as client:
        result = await client.call_tool("run_sql", {"query": "drop table users"})
    print(*(block.text for block in result.content if isinstance(block, TextContent)))


asyncio.run(main())
