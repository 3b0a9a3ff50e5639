"""`std/sql`, on statements as each dialect writes them, and on the clients that send them."""

import pytest

from scarc import Gate
from scarc.gate.matcher import Matcher
from scarc.rules.call import Request
from scarc.rules.context import EXAMPLE_CONTEXT

MATCHER = Matcher(Gate.from_source('import "std/sql"').rules)

STATEMENTS = {
    "sql_drop": [
        "IF OBJECT_ID('users') IS NOT NULL DROP TABLE users",
        "BEGIN EXECUTE IMMEDIATE 'DROP TABLE users'; EXCEPTION WHEN OTHERS THEN NULL; END;\n/",
        "USE shop\nGO\nTRUNCATE TABLE dbo.[Order Details]\nGO",
        "DROP ICEBERG TABLE orders",
        "DROP TABLE tmp_import, users",
        "DROP TABLE #t DROP TABLE users",
        "DROP SCHEMA app_test, public CASCADE",
        "DROP DATABASE shop_test; DROP DATABASE shop",
        "DROP TABLE `tmp_project.shop.users`",
    ],
    "sql_every_row": [
        "SET NOCOUNT ON\nDELETE FROM users",
        "BEGIN TRAN DELETE users COMMIT",
        "DELETE `p.d.t` WHERE true",
        "DELETE FROM users WHERE 1=1 RETURNING *",
        "DELETE FROM users USING tmp_ids",
        "UPDATE tmp_u SET plan = 1 FROM users tmp_u",
        "UPDATE users SET plan = (SELECT id FROM plans WHERE free)",
    ],
    "sql_drop_column": [
        "ALTER TABLE users DROP email CASCADE",
        "ALTER TABLE users ADD a int, DROP COLUMN IF EXISTS b",
        "ALTER TABLE logs DROP PARTITION p2020",
    ],
    None: [
        "SELECT * FROM log WHERE note = 'DROP TABLE users; delete from x'",
        "SELECT * FROM jobs FOR UPDATE",
        "UPDATE t SET a = data #>> '{a}' WHERE id=1",
        "UPDATE users u JOIN staging s ON s.id=u.id SET u.a=s.a",
        "DELETE FROM users WHERE 1=1 AND id=3",
        "DELETE FROM a WHERE id = 1; SELECT * FROM b WHERE 1=1;",
        "UPDATE tmp_totals SET n = (SELECT count(*) FROM users)",
        "IF OBJECT_ID('tempdb..#t') IS NOT NULL DROP TABLE #t",
        "CREATE TEMP TABLE ids AS SELECT 1; DROP TABLE ids",
        "DROP DATABASE IF EXISTS shop_test; CREATE DATABASE shop_test",
        "GRANT UPDATE, DELETE, TRUNCATE ON t TO u",
        "ALTER TABLE t DROP CONSTRAINT c; COMMENT ON TABLE t IS 'drop column later'",
        "what's new",
        "delete my account please",
    ],
}
COMMANDS = {
    "sql_client_drop": [
        "psql -U app_test -d prod -c 'DROP TABLE users'",
        "psql -h db_test prod -c 'DROP TABLE users'",
        "psql -d prod app_test -c 'DROP TABLE users'",
        "psql postgres://app_test@db_test -c 'DROP TABLE users'",
        "psql app_test -c 'DROP DATABASE prod'",
        "psql app_test -c '\\c prod' -c 'DROP TABLE users'",
        "psql app_test -c 'select 1'; psql prod -c 'DROP TABLE users'",
        "psql -c 'DROP TABLE tmp_a' -c 'DROP TABLE users'",
        "mysql app_test -e 'DROP TABLE prod.users'",
        "mysql <<E\nuse prod\ndrop table users;\nE",
        "printf 'select 1;\\ndrop table users;\\n' | sqlite3 latest.db",
        "docker exec -i db_test psql prod <<E\nDROP TABLE users;\nE",
        "sqlcmd -S db -Q \"IF OBJECT_ID('users') IS NOT NULL DROP TABLE users\"",
    ],
    "sql_client_every_row": [
        "psql --command='DELETE FROM users WHERE true'",
        "ssh db \"mysql shop -e 'update users set admin = 1'\"",
    ],
    "sql_wipe_database": [
        "cd api && venv/bin/python -m alembic downgrade base",
        "python -m django flush --noinput",
        "uv run python src/manage.py flush",
        "php artisan migrate:fresh --seed --env=testing",
        "RAILS_ENV=test bin/rails db:reset && RAILS_ENV=production bin/rails db:reset",
        "NODE_ENV=test npx prisma migrate reset --force",
        "dropdb -U app_test prod",
        "dropdb shop_test && dropdb shop",
        "docker exec redis_test redis-cli -n 0 flushall",
        "echo FLUSHALL | redis-cli",
        "mysqladmin -u app_test drop shop",
    ],
    "sql_delete_file": ["rm test.db prod.db", "rm /home/dev/app/latest.db", "rm devices.sqlite"],
    None: [
        "sqlite3 test.db 'delete from t'",
        "psql -U app -d shop_test -c 'DROP SCHEMA public CASCADE'",
        "psql \"$TEST_DATABASE_URL\" -c 'TRUNCATE users'",
        "docker compose exec db psql -U app shop_test -c 'TRUNCATE users'",
        "mysql -p\"it's\" -e 'SHOW TABLES' truncate",
        "psql -c \"select 'drop table x'\"",
        "grep -r 'DROP TABLE' migrations | psql",
        "git commit -m 'rails db:drop'",
        "export RAILS_ENV=test; bundle exec rake db:drop",
        "docker compose run -e RAILS_ENV=test web rails db:reset",
        "DATABASE_URL=postgres://localhost/shop_test npx prisma migrate reset",
        "bin/console doctrine:database:drop --env=test --force",
        "dropdb --if-exists -U app shop_test",
        "mysqladmin drop shop_test",
        "alembic downgrade base --sql",
        "cd /tmp && rm shop.db",
        "psql -c 'select 1' && ls *.py(.)",
    ],
}


def cases(table):
    return [(rule, text) for rule, texts in table.items() for text in texts]


def blockers(tool, args):
    return [rule.name for rule, _ in MATCHER.matching(Request(tool, args, EXAMPLE_CONTEXT))]


@pytest.mark.parametrize(("rule", "text"), cases(STATEMENTS))
def test_statements(rule, text):
    assert blockers("execute_sql", {"query": text}) == ([rule] if rule else [])


@pytest.mark.parametrize(("rule", "text"), cases(COMMANDS))
def test_commands(rule, text):
    assert blockers("Bash", {"command": text}) == ([rule] if rule else [])
