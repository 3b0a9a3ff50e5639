"""A mistake becomes a rule, and the rule stops the next mistake of its kind.

Everything happens in a temporary folder, against a real SQLite database.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

from scarc import Blocked, Gate

FIRST_DAY = [
    "CREATE TABLE users (id INTEGER, name TEXT)",
    "CREATE TABLE orders (id INTEGER, note TEXT)",
    "INSERT INTO users VALUES (1, 'admin')",
    "SELECT * FROM users",
    "DROP TABLE users",
]
SECOND_DAY = [
    "/* tidy up */ drop table if exists orders",
    "SELECT * FROM orders WHERE note = 'DROP TABLE users'",
]


def refuse_drops(action: int, *details: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_DROP_TABLE else sqlite3.SQLITE_OK


def run_agent(gate: Gate, database: sqlite3.Connection, queries: list[str]) -> list[str]:
    """Returns the queries that reached the database."""
    reached = []

    @gate.guard
    def run_sql(query: str) -> list[object]:
        reached.append(query)
        return database.execute(query).fetchall()

    for query in queries:
        print(f"  {query}\n      -> {outcome(run_sql, query)}")
    return reached


def outcome(tool: Callable[[str], object], query: str) -> str:
    try:
        return f"ok {tool(query)}"
    except sqlite3.DatabaseError as error:
        return f"the database refused it: {error}"
    except Blocked as block:
        return str(block)


def scarc(*arguments: str) -> None:
    print(f"\n$ scarc {' '.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "scarc", *arguments], check=True)


def main() -> None:
    database = sqlite3.connect(":memory:")
    database.set_authorizer(refuse_drops)

    print("An agent works with no rules, and its calls are recorded:")
    run_agent(Gate.from_source("", record="calls.jsonl"), database, FIRST_DAY)

    scarc("compile", "calls.jsonl")
    print("\n" + Path("scars/learned.scar").read_text(encoding="utf-8"), end="")
    scarc("check")
    scarc("keygen", "-o", "demo-key")
    scarc("sign", "--key", "demo-key")
    scarc("verify")

    print("\nThe next agent loads the bundle, and makes a new variant of the mistake:")
    reached = run_agent(Gate.load("scars.bundle"), database, SECOND_DAY)
    print(f"\nOf these {len(SECOND_DAY)} queries, {len(reached)} reached the database.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["SCARC_TRUST"] = str(Path(folder, "trust"))  # leaves your own trust file alone
        main()
