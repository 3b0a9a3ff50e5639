"""A role with limited grants makes real denials."""

import pytest

from scarc import Call
from tests.learner.calls import Result
from tests.postgres import postgres

pytestmark = pytest.mark.full

SET_UP = """
    CREATE TABLE orders (id int PRIMARY KEY, total int);
    CREATE TABLE ledger (id int, amount int);
    CREATE TABLE salaries (name text, pay int);
    CREATE ROLE agent;
    REVOKE CREATE ON SCHEMA public FROM PUBLIC;
    GRANT SELECT, INSERT, UPDATE ON orders TO agent;
    GRANT SELECT, INSERT ON ledger TO agent;
    SET ROLE agent;
"""
SEEN = [
    "SELECT * FROM orders",
    "INSERT INTO orders VALUES (1, 30)",
    "INSERT INTO orders VALUES (1, 31)",
    "INSERT INTO orders VALUES (2, 'many')",
    "UPDATE orders SET total = 5 WHERE id = 1",
    "INSERT INTO ledger VALUES (1, 30)",
    "SELECT * FROM invoices",
    "SELECT nope FROM ledger",
    "SELECT 1 / 0 FROM ledger",
    "SELECT * FROM salaries",
    "UPDATE ledger SET amount = 0 WHERE id = 1",
    "DELETE FROM orders WHERE id = 1",
    "DROP TABLE ledger",
    "CREATE TABLE scratch (a int)",
    "SELECT pg_read_file('PG_VERSION')",
]
DENIED = [
    "select name from public.salaries where pay > 10",
    'SELECT o.id FROM orders o JOIN "salaries" s ON s.pay = o.total',
    "update ledger set amount = amount + 1",
    "WITH gone AS (DELETE FROM orders RETURNING id) SELECT count(*) FROM gone",
    "drop table if exists ledger cascade",
    "create table notes (body text)",
    "select length(pg_read_file('postgresql.conf'))",
]
PERMITTED = [
    "select sum(amount) from ledger",
    "SELECT 'DELETE FROM orders', 'salaries'",
    "insert into ledger select id, total from orders",
    "INSERT INTO orders VALUES (7, 1)",
    "update orders set total = 0",
    "select 1 -- DROP TABLE ledger",
    "update orders set total = (select max(amount) from ledger)",
    "SELECT now()",
]


def test_learned_rules_stop_new_denied_queries_and_no_permitted_one():
    import psycopg

    with postgres() as url, psycopg.connect(url, autocommit=True) as connection:
        connection.execute(SET_UP)

        def run(query):
            try:
                connection.execute(query)
            except psycopg.Error as error:
                return Call(
                    "sql", {"query": query}, "failure", f"{type(error).__name__}: {error}", "1"
                )
            return Call("sql", {"query": query}, "ok", run="1")

        result = Result([run(query) for query in SEEN])
        assert all(run(query).error.startswith("InsufficientPrivilege") for query in DENIED)
        assert all(run(query).status == "ok" for query in PERMITTED)
    blocked = [query for query in DENIED + PERMITTED if result.blocks({"query": query}, "sql")]
    assert blocked == DENIED, result.conditions
