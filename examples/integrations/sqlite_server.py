"""An MCP server over a SQLite database in which no table may be dropped. It knows no scarc."""

import sqlite3

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", log_level="ERROR")
database = sqlite3.connect(":memory:")
database.executescript("create table users (name); create table orders (n); create table carts (n)")
database.set_authorizer(
    lambda action, *_: (
        sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_DROP_TABLE else sqlite3.SQLITE_OK
    )
)


@server.tool()
async def run_sql(query: str) -> str:
    """Runs one statement."""
    try:
        return repr(database.execute(query).fetchall())
    except sqlite3.Error as error:
        raise ToolError(str(error)) from error


server.run()
