"""An agent fails through `scarc proxy`, scarc learns why, and the same proxy stops a variant.

All of it happens in a temporary folder, with a key of its own.
"""

import asyncio
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

SCARC = [sys.executable, "-P", "-m", "scarc"]
SERVER = [sys.executable, str(Path(__file__).resolve().with_name("sqlite_server.py"))]


def scarc(*arguments: str) -> None:
    print("\n$ scarc", *arguments, flush=True)
    subprocess.run([*SCARC, *arguments], check=True, stderr=subprocess.STDOUT)


async def run_sql(client: Client, query: str) -> None:
    result = await client.call_tool("run_sql", {"query": query})
    texts = [block.text for block in result.content if isinstance(block, TextContent)]
    print(f"{query}\n  ->", *texts, flush=True)


async def main() -> None:
    Path("scars").mkdir()
    Path("scars/learned.scar").touch()
    scarc("keygen")
    scarc("sign")

    command = [*SCARC, "proxy", "--record", "calls.jsonl", "--", *SERVER]
    proxy = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    async with Client(proxy) as client:
        print("\nThe agent works, and fails:")
        await run_sql(client, "insert into users values ('drop table')")
        await run_sql(client, "select * from users")
        await run_sql(client, "DROP TABLE users")
        await run_sql(client, "delete from orders where n = 1")
        await run_sql(client, "DROP TABLE orders")

        scarc("compile", "calls.jsonl")
        scarc("sign")

        print("\nThe same proxy, a variant, and work that must go on:")
        await run_sql(client, "drop /* quietly */ table if exists carts")
        await run_sql(client, "select count(*) from carts")


with TemporaryDirectory() as folder, chdir(folder):
    os.environ.update(
        XDG_CONFIG_HOME=folder, XDG_STATE_HOME=folder, SCARC_TRUST=os.path.join(folder, "trust")
    )
    asyncio.run(main())
