import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarc import Gate
from scarc.rules.limits import LimitExceeded
from scarc.rules.views.sql import SQL
from scarc.rules.views.sql.reader import UNREADABLE, read_sql
from scarc.rules.views.sql.rendering import render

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
    # No semicolons.
    "IF OBJECT_ID('a') IS NOT NULL DROP TABLE a": "IF DROP",
    "SET NOCOUNT ON\nDELETE FROM a": "SET DELETE",
    "select 1\ngo\ntruncate table a\nGO 2\nuse b\nupdate c set x = 1": "SELECT TRUNCATE USE UPDATE",
    "BEGIN TRY DROP TABLE a END TRY BEGIN CATCH END CATCH": "BEGIN DROP END BEGIN END",
    "begin tran delete a select * from a where x = 1 commit": "BEGIN DELETE SELECT COMMIT",
    "if @a = 1 print 'x' else delete from a": "IF ELSE DELETE",
    "insert into a select * from b delete from b": "INSERT DELETE",
    "alter database a set single_user with rollback immediate drop database a": "ALTER DROP",
    "alter table a drop constraint c drop table b": "ALTER DROP",
    "create table a (x int) insert a values (1) drop table b": "CREATE INSERT DROP",
    "source a.sql\ndrop table a": "SOURCE DROP",
    "delete from a\n/\nselect 1 from b where x": "DELETE SELECT",
    "select 1\\G drop table a": "SELECT DROP",
    "begin for r in (select 1) loop drop table a; end loop; end": "BEGIN DROP END END",
    "do $$ begin for r in select 1 loop delete from a; end loop; end $$": "DO DELETE",
    # A verb that begins nothing.
    "how to drop table a": "HOW",
    "grant update, delete, truncate on a to b": "GRANT",
    "grant create table to b": "GRANT",
    "show create table a": "SHOW",
    "select * from a for update skip locked": "SELECT",
    "select 1 union all\nselect 2": "SELECT",
    "select truncate(a, 1), b delete, case when a then 1 else 2 end\nfrom c": "SELECT",
    "update a set\ncommit = 1,\nend = :end\nwhere x": "UPDATE",
    "insert into a values (1) on conflict do\nupdate set x = 1": "INSERT",
    "insert into a values (1) on duplicate key\nupdate x = 1": "INSERT",
    "merge a using b on x when matched then\ndelete when not matched then\ninsert values (1)": "MERGE",
    "alter table a add foreign key (x) references b on\ndelete cascade": "ALTER",
    "alter publication p drop table a": "ALTER",
    "create temp table a on commit drop as\nselect 1": "CREATE",
    "create policy p on a for\ndelete using (true)": "CREATE",
    "create procedure p as begin delete from a; delete from b; end; drop table c": "CREATE DROP",
    "create procedure p as delete from a\ngo\ndrop table c": "CREATE DROP",
    "create trigger t after insert on a begin delete from b; drop table c": "CREATE DROP",
    "delimiter $$\ncreate procedure p() begin delete from a; end$$\ndelimiter ;\ncall p()": "CREATE CALL",
    # Text that is run.
    "exec('drop table ' + @a)": "EXEC DROP",
    "exec sys.sp_executesql N'truncate table a'": "EXEC TRUNCATE",
    "exec sp_MSforeachtable @command1 = 'drop table ?'": "EXEC DROP",
    "declare @s nvarchar(max) = N''; select @s += 'drop table ' + n from a; exec(@s)": "DECLARE SELECT EXEC DROP",
    "set @s = concat('drop table ', @a); prepare p from @s": "SET PREPARE DROP",
    "begin execute immediate q'[drop table a]'; end;": "BEGIN EXECUTE DROP END",
    'execute immediate """drop table a"""': "EXECUTE DROP",
    "do $$ declare s text := 'drop table a'; begin execute s; end $$": "DO DROP",
    "do $$ begin execute format('truncate %I', n); end $$": "DO TRUNCATE",
    "select 'drop table ' || n from a \\gexec": "SELECT EXECUTE DROP",
    "exec log_line 'drop table a'": "EXEC",
    "set @s = 'drop table a'; exec('select 1')": "SET EXEC",
    "--command=drop table a": "DROP",
    "-edrop table a": "DROP",
    # Comments and quotes.
    "--note=drop table a\nselect 1": "SELECT",
    "// note\ndrop table a": "DROP",
    "# drop table a\nselect 1 # then delete b": "SELECT",
    "/*!40000 drop table a */": "DROP",
    "select [drop table a] from b": "SELECT",
    "select '''it's'''": "SELECT",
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
    "select * from `p-1.d.a`, my-project.d.b, [Order Details], db..c": "a|b|order details|c",
    "update u set x = 1 from users u join #ids i on i.id = u.id": "users #ids",
    "drop table identifier('s.A')": "a",
    "delete top (10) from a": "a",
    "delete a, b from a join b on x join c on y": "a b c",
}
FIELDS = {
    "targets": {
        "select * from a": "",
        "with x as (select * from a) delete from b using c": "b",
        "update a set x = (select y from b) from c": "a",
        "update a join b on x set y = 1": "a b",
        "delete u from a join users u on x": "users",
        "insert into a select * from b": "a",
        "alter table a add x int references b": "a",
        "drop table a, b": "a b",
        "select x into a from b": "a",
        "copy a to stdout": "",
    },
    "schemas": {
        'select s.f(t.x) from db."HR".a t join `p.d.b` on true, c': "hr d s",
        "drop schema if exists a, b cascade": "a b",
        "drop database [Shop]": "shop",
        "grant select on all tables in schema a to b": "a",
        "use a": "a",
        "set search_path to a, b": "a b",
    },
    "columns": {
        "select a, t.b as x, c y, count(*), 2 * d from t, u v where e is not null order by f desc": "a b c d e f",
        "select t.*, a::date, date '2020-01-01', extract(year from b) from t": "* a b t.*",
        "select distinct top 5 * from t join u using (a) join v on v.b = :c": "* a b t.* u.* v.*",
        "select x.*, y.a from t x join u as y on b": "* a b t.*",
        "with w as (select a from t) select * from w where a in (select * from u)": "a * u.*",
        "delete from t returning *": "* t.*",
        "insert into t (a, b) values (1, default) on conflict (c) do update set d = 1": "a b c d",
        "update t set a = case when b then c end where d in (select e from u)": "a b c d e",
        "create table t (a varchar(9) not null, b int references u, primary key (a))": "a b",
        "alter table t add column if not exists a int, drop b": "a b",
        "create index i on t (a)": "a",
        "drop table a, b": "",
    },
    "functions": {
        "select NOW(), s.f(g(1)), cast(a as char(2)) from h(1) x(a) where a in (1)": "now f g h",
        "insert into t (a) values (f(1)), (2)": "f",
        "select sum(a) filter (where b) over (partition by c) from t": "sum",
        "exec dbo.p 1": "p",
        "call p(1)": "p",
    },
    "literals": {
        "select 'It''s', N'b', $$c$$, -1.5, a - 2, 1e3, $4, \"d\" -- 'e'": "It's b c -1.5 2 1e3",
        "select 'O\\'Brien'": "O'Brien",
    },
    "assigned": {
        'update t set a = 1, t."B" = case when c then 2 end, (d, e) = (select 1, 2) where f = 3': "a b d e",
        "update t set a = b is distinct from c, d += 1 from u, v returning e": "a d",
        "insert into t (a, b) select 1, 2 on conflict (c) do update set d = 1": "a b d",
        "insert into t (a) values (1) on duplicate key update b = 2": "a b",
        "merge into t using u on x when matched then update set a = 1 when not matched then insert (b) values (2)": "a b",
        "insert into t (select a, b from u)": "",
        "insert into t values (1)": "",
        "set a = 1": "",
    },
    "words": {"select f(a), 'b', \"c\", 1 from t -- d": "SELECT F A FROM T"},
    "actions": {
        "alter table s.t add a int, drop b cascade, drop constraint c": "ADD COLUMN|DROP COLUMN|DROP CONSTRAINT",
        "alter table if exists only t alter column a drop not null, drop index i": "ALTER COLUMN|DROP INDEX",
        "alter table t drop constraint a, column b": "DROP CONSTRAINT|DROP COLUMN",
        "alter table t drop (a, b), truncate partition p": "DROP COLUMN|TRUNCATE PARTITION",
        "alter table t rename to u": "RENAME",
    },
}
EVERY_ROW = [
    *(f"delete from a where {condition}" for condition in (
        "1=1 returning *", "1 = 1 -- all", "true", "1", "(2 > 1) and not false", "'a' = 'a'",
        "x = 1 or 1 <> 0", "a.x = a.x", "x like '%'", "x is null or x is not null", "exists (select 1)",
    )),
    "delete from a where 1 = 1 if @@rowcount = 0 print 'a'",
    "delete from a # where x = 1",
    "delete from a #where x = 1",
    "delete from a // where x = 1",
    "delete from a select * from a where x = 1",
    "update a set x = (select 1 where y)",
    "update a set x = 1 from b join c on b.i = c.i",
    "delete from a using b join c on b.i = c.i",
    "update a left join b on a.i = b.i set x = 1",
    "update a join b on 1 = 1 set x = 1",
    "exec('delete from ' + @a)",
]  # fmt: skip
SOME_ROWS = [
    *(f"delete from a where {condition}" for condition in (
        "1=1 and x = 3", "x", "1 = 0", "a.x = b.x", "? = ?", "random() = random()", "not true",
        "x between 1 and 1", "x not like '%'", "(x or true) and y", "current of c",
    )),
    "update a set x = x #- '{a}' where y",
    "update a set x = x #>> '{a}' where y",
    "update a set x = x # 4 where y",
    "update a set x = 'O\\'Brien' where y = 'O\\'Neil'",
    "update a set x = 'C:\\' where y = 'D:\\'",
    "update a set x = 'http://b' # it's\nwhere y",
    "update a join b on a.i = b.i set x = 1",
    "update u set x = 1 from a u join #b b on b.i = u.i",
    "delete u from a u inner join b on b.i = u.i",
    "exec('delete from ' + @a + ' where x = 1')",
    "set @s = 'delete from a'; set @s = @s + ' where x = 1'; exec(@s)",
]  # fmt: skip


def listed(names):
    return names.split("|" if "|" in names else None)


@pytest.mark.parametrize(("text", "verbs"), VERBS.items())
def test_verbs(text, verbs):
    assert [s["verb"] for s in read_sql(text) if s["verb"]] == verbs.split()


@pytest.mark.parametrize(("text", "tables"), TABLES.items())
def test_tables(text, tables):
    assert read_sql(text)[0]["tables"] == listed(tables)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("create or replace temp view v as select 1", "VIEW"),
        ("drop materialized view v", "VIEW"),
        ("drop temporary tables a", "TABLE"),
        ("create definer = x trigger t before insert on a", "TRIGGER"),
        ("drop iceberg table a", "TABLE"),
        ("drop schema view", "SCHEMA"),
        ("drop table function f", "FUNCTION"),
        ("select 1", None),
    ],
)
def test_object(text, kind):
    assert read_sql(text)[0]["object"] == kind


@pytest.mark.parametrize(
    ("field", "text", "values"),
    [(field, *case) for field, cases in FIELDS.items() for case in cases.items()],
)
def test_lists(field, text, values):
    assert read_sql(text)[0][field] == listed(values)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "insert into t (a, b) values ('x', -1), (null, true)",
            [{"a": "x", "b": "-1"}, {"b": "true"}],
        ),
        ("update t set a = 'x'::s.kind, b = date '1', c = 1 + 1, d = $1", [{"a": "x", "b": "1"}]),
        ("update t set a = '1'::int + 1, (b, c) = (2, '') where d = 4", [{"b": "2", "c": ""}]),
        ("insert into t (a) overriding system value values (1)", [{"a": "1"}]),
        ("insert into t set a = 1", [{"a": "1"}]),
        ("select * from t where a = 1", []),
    ],
)
def test_rows(text, rows):
    assert read_sql(text)[0]["rows"] == rows


@pytest.mark.parametrize("text", EVERY_ROW + SOME_ROWS)
def test_filtered(text):
    changes = [one for one in read_sql(text) if one["verb"] in ("UPDATE", "DELETE")]
    assert changes
    assert all(one["filtered"] for one in changes) == (text in SOME_ROWS)


@pytest.mark.parametrize(
    ("text", "is_temporary"),
    [
        ("drop table #a, ##b", True),
        ("delete from @a", True),
        ("drop temporary table a", True),
        ("create temp table a (x int); truncate a", True),
        ("drop table #a, b", False),
        ("delete from a using #b", False),
        ("drop database a", False),
        ("insert into a . . (2)", False),
        ("create temp table a (x int); drop table s.a", False),
        ("create temp table a (x int); drop table a; drop table a", False),
    ],
)
def test_temporary(text, is_temporary):
    assert read_sql(text)[-1]["temporary"] is is_temporary


def test_a_statement_that_dialects_read_alike_is_listed_once():
    (statement,) = read_sql("select a # b\nfrom t")
    assert statement["columns"] == ["a", "b"]


def test_a_field_that_is_nested_too_deeply_to_work_out_blocks_the_call():
    gate = Gate.from_source('Constraint c { block (t, sql(q).tables == "a") }')
    assert gate.check("t", {"q": "select " + "with b as (select 1) " * 2000}).blocked


def test_text_that_doubles_at_each_step_is_refused():
    with pytest.raises(LimitExceeded):
        read_sql("set @s = 'ab';" + "set @s = @s + @s;" * 60 + "exec(@s)")


@pytest.mark.parametrize(
    "record",
    [
        {"verb": "SELECT", "columns": ["ssn", "*"], "functions": ["now"], "literals": ["it's"]},
        {
            "verb": "UPDATE",
            "targets": ["a"],
            "schemas": ["hr"],
            "literals": ["x"],
            "filtered": True,
        },
        {"verb": "DROP", "object": "DATABASE", "schemas": ["shop"]},
        {"verb": "DROP", "tables": ["a"], "temporary": True},
        {"actions": ["DROP COLUMN", "ADD CONSTRAINT"]},
    ],
)
def test_a_rendering_has_the_fields_that_it_was_given(record):
    (statement,) = read_sql(render([record], bool))
    for field, value in record.items():
        assert (
            set(value) <= set(statement[field])
            if isinstance(value, list)
            else statement[field] == value
        )


@given(st.lists(st.sampled_from(sorted({*" ".join([*VERBS, *TABLES, *SOME_ROWS]).split(" ")}))))
def test_any_order_of_words_is_read_without_a_fault(words):
    found = read_sql(" ".join(words))
    for one in found if isinstance(found, list) else []:
        assert one is UNREADABLE or dict(one).keys() == SQL.fields.keys()


@pytest.mark.parametrize("text", ["select 'a", 'select "a', "select /* a", "select $$ a"])
def test_an_unclosed_quote_or_comment_is_unreadable(text):
    assert read_sql(text) is UNREADABLE
