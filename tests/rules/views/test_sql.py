import pytest

from scarc.rules.views.sql.reader import UNREADABLE, read_sql

VERBS = {
    "select 1; ; drop table a;": "SELECT DROP",
    "(select 1) union (select 2)": "SELECT",
    "with a as (select 1), b (x) as materialized (delete from t returning 1) select 1": "SELECT DELETE",
    "with recursive a as (select 1) cycle x, y set z using p update t set x = 1": "UPDATE",
    "create table b as with d as (delete from a returning *) select * from d": "CREATE DELETE",
    "copy (delete from a returning *) to stdout": "COPY DELETE",
    "explain delete from a": "EXPLAIN",
    "explain (analyze false) delete from a": "EXPLAIN",
    "explain (verbose, analyze) update a set x = 1": "EXPLAIN UPDATE",
    "do $x$ declare n int; begin if true then truncate a; end if; end $x$": "DO TRUNCATE",
    "do 'begin execute ''drop table '' || n; end'": "DO DROP",
    "do $$ begin raise notice 'drop table a'; end $$": "DO",
    "create function f() returns int as $$ drop table a; $$ language sql": "CREATE",
    "begin; delete from a; commit": "BEGIN DELETE COMMIT",
    "if exists (select 1) drop table a": "IF DROP",
    "\\c shop\ndrop table a": "DROP",
    ".mode csv\ndrop table a": "DROP",
    "select 'it''s; drop table a'": "SELECT",
    "select 'a\\'; drop table a; --'": "SELECT DROP",
    "select 'a\\''; drop table a; --'": "SELECT DROP",
    "select e'a\\'; drop table a; --'": "SELECT",
    "select 1 # it's\n; drop table a": "SELECT DROP",
    "select 1 # 2; drop table a": "SELECT DROP",
    "/* /* */ */ drop table a": "DROP",
    "\ufeffdrop table a": "DROP",
}
TABLES = {
    'select * from s."A" x, `b` y join [dbo].[c] on x.i = y.i, (d join e using (i))': "a b c d e",
    "select extract(year from t), a is distinct from b from c, generate_series(1, 2)": "c",
    "with a as (select * from a), b as (select * from a) select * from b, s.b": "a b",
    "with a as (select 1) select * from a": "",
    "with a as (select 1) delete from a": "a",
    "insert into a (x, y) select x, y from b on conflict (x) do update set x = 1, y = 2": "a b",
    "update only a set x = 1, y = 2 from b, c where true": "a b c",
    "delete from a using b, c": "a b c",
    "merge into a using b on true when matched then update set x = 1, y = 2": "a b",
    "drop table if exists a, s.b cascade": "a b",
    "truncate a, b": "a b",
    "alter table temp add x int references b, add y int": "temp b",
    "create unique index i on a (x)": "a",
    "grant select, update on a, b to c, d": "a b",
    "revoke all on a from c": "a",
    "copy a from stdin": "a",
    "select * from rows, program, tables for update of rows": "rows program tables",
    "select * from rows from (f(1), g(2))": "",
    "select x into temp a from b": "a b",
}


@pytest.mark.parametrize(("text", "verbs"), VERBS.items())
def test_verbs(text, verbs):
    assert [s["verb"] for s in read_sql(text) if s["verb"]] == verbs.split()


@pytest.mark.parametrize(("text", "tables"), TABLES.items())
def test_tables(text, tables):
    assert read_sql(text)[0]["tables"] == tables.split()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("create or replace temp view v as select 1", "VIEW"),
        ("drop materialized view v", "VIEW"),
        ("drop temporary tables a", "TABLE"),
        ("create definer = x trigger t before insert on a", "TRIGGER"),
        ("select 1", None),
    ],
)
def test_object(text, kind):
    assert read_sql(text)[0]["object"] == kind


def test_only_a_statements_own_where_filters_it():
    assert not read_sql("update a set x = (select 1 where true)")[0]["filtered"]
    assert read_sql("update a set x = 1 where y")[0]["filtered"]


@pytest.mark.parametrize("text", ["select 'a", 'select "a', "select /* a", "select $$ a"])
def test_an_unclosed_quote_or_comment_is_unreadable(text):
    assert read_sql(text) is UNREADABLE
