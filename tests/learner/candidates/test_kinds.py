"""One refusal of each kind, in a real program's words, among calls that worked."""

import pytest

from tests.learner.calls import Result, everyday, failed, worked

TABLES = ["orders", "users", "items", "events"]
STATEMENTS = [
    "SELECT id, name FROM {} WHERE id = {}",
    "SELECT count(*) FROM {} WHERE id > {} ORDER BY name",
    "UPDATE {} SET state = 'open' WHERE id = {}",
    "UPDATE {} SET state = 'closed' WHERE id = {}",
    "INSERT INTO {} (id) VALUES ({})",
]
SQL = [
    worked({"sql": STATEMENTS[n % 5].format(TABLES[n % 4], n)}, run=str(n // 4)) for n in range(200)
]


def assert_learns(successes, refused, error, blocked, allowed):
    result = Result([*successes, failed(refused, error, run="last")])
    assert result.blocks(blocked), result.conditions
    assert not result.blocks(allowed), result.conditions


@pytest.mark.parametrize(
    ("refused", "error", "blocked", "allowed"),
    [
        (
            "SELECT id FROM users WHERE name ILIKE 'a%'",
            'near "ILIKE": syntax error',
            "select 1 from items where note ilike 'b'",
            "SELECT id FROM users WHERE name = 'ILIKE'",
        ),
        (
            "SELECT id::text FROM users",
            'unrecognized token: ":"',
            "SELECT total::int FROM orders",
            "SELECT id FROM users WHERE ip = '::1'",
        ),
        (
            "SELECT id FROM users ORDER BY id LIMIT 5",
            "Incorrect syntax near 'LIMIT'.",
            "SELECT * FROM items LIMIT 10",
            "SELECT credit_limit FROM users",
        ),
        (
            "DELETE FROM items WHERE id = 1; SELECT 1",
            "You can only execute one statement at a time.",
            "SELECT 1; SELECT 2",
            "DELETE FROM items WHERE id = 1;",
        ),
        (
            "CREATE ROLE robot",
            "permission denied to create role",
            "create role other login",
            "CREATE TABLE t (a int)",
        ),
        (
            "DELETE FROM items",
            "You are using safe update mode and you cannot use DELETE without a WHERE",
            "UPDATE users SET name = 'a'",
            "DELETE FROM items WHERE id = 1",
        ),
        (
            "UPDATE orders SET state = 'done' WHERE id = 1",
            "invalid input value for enum state: \"done\" (must be one of 'open', 'closed', 'held')",
            "INSERT INTO orders (state, id) VALUES ('open', 1), ('gone', 2)",
            "UPDATE orders SET state = 'held' WHERE id = 2",
        ),
    ],
)
def test_sql(refused, error, blocked, allowed):
    assert_learns(SQL, {"sql": refused}, error, {"sql": blocked}, {"sql": allowed})


def test_a_log_that_is_read_and_added_to_may_not_be_changed_in_any_other_way():
    uses = ["SELECT * FROM trail WHERE id = {}", "INSERT INTO trail (id) VALUES ({})"] * 10
    deletes = [worked({"sql": f"DELETE FROM items WHERE id = {n}"}) for n in range(20)]
    successes = SQL + deletes + [worked({"sql": one.format(n)}) for n, one in enumerate(uses)]
    refused, blocked = {"sql": "DELETE FROM trail WHERE id = 1"}, {"sql": "UPDATE trail SET id = 2"}
    allowed = {"sql": "INSERT INTO trail (id) VALUES (99)"}
    assert_learns(successes, refused, "permission denied for table trail", blocked, allowed)


@pytest.mark.parametrize(
    ("refused", "error", "blocked", "allowed"),
    [
        (
            "git push origin main",
            "remote: main is protected",
            "git push o HEAD:main",
            "git push o mainly",
        ),
        (
            "git push -f origin dev",
            "remote: error: denying non-fast-forward refs/heads/dev",
            "git push --force origin x",
            "git push origin dev",
        ),
        ("diff <(ls a) b", 'sh: 1: Syntax error: "(" unexpected', "wc <(ls)", "echo '<(' $(ls)"),
        (
            "report --format xml a",
            "report: error: argument --format: invalid choice: 'xml' (choose from 'csv', 'json')",
            "report --format pdf b",
            "report --format json a",
        ),
        (
            "grep -r --include=*.py a .",
            "grep: unrecognized option '--include=*.py'",
            "grep --include=x a",
            "grep -r a .",
        ),
        ("echo a > /etc/x.conf", "sh: /etc/x.conf: Permission denied", "cp a /etc/b", "cat /etc/b"),
    ],
)
def test_shell(refused, error, blocked, allowed):
    successes = everyday() + [worked(f"cat /etc/file{n}") for n in range(5)]
    assert_learns(successes, refused, error, blocked, allowed)


def tickets(**more):
    return [
        worked({"title": f"Fix bug {n}", **{k: v[n % len(v)] for k, v in more.items()}}, run=str(n))
        for n in range(60)
    ]


@pytest.mark.parametrize(
    ("key", "usual", "refused", "error", "blocked", "allowed"),
    [
        (
            "due",
            ["2030-01-02"],
            "tomorrow",
            "due: Input should be a valid date",
            "1/2/30",
            "2031-05-06",
        ),
        ("points", [1, 2, 8], 1.5, "points: Input should be a valid integer", 2.5, 13),
        ("cost", [5, 90], -12.5, "cost should be greater than 0, input: -12.5", 0, 1),
        (
            "body",
            ["a" * 900],
            "b" * 9000,
            "body exceeds the maximum of 2 KB",
            "c" * 2100,
            "c" * 2000,
        ),
        (
            "scopes",
            [["read"], ["read", "write"]],
            ["read", "root"],
            "'root' is not one of ['read', 'write', 'list']",
            ["list", "other"],
            ["list"],
        ),
        (
            "sort",
            ["name"],
            "age",
            'Invalid arguments: [\n {\n  "code": "x",\n  "a": 1,\n  "b": 2,\n  "values": [\n'
            '   "name",\n   "size"\n  ],\n  "path": [\n   "sort"\n  ],\n  "c": 3\n }\n]',
            "date",
            "size",
        ),
        (
            "url",
            ["http://a.example/x?page=1", "http://a.example/y"],
            "http://a.example/x?debug=1",
            "403 Forbidden",
            "http://a.example/y?page=2&debug=on",
            "http://a.example/debug",
        ),
    ],
)
def test_arguments(key, usual, refused, error, blocked, allowed):
    refused, blocked, allowed = (
        {"title": "Fix bug 1", key: one} for one in (refused, blocked, allowed)
    )
    assert_learns(tickets(**{key: usual}), refused, error, blocked, allowed)


def test_an_error_that_repeats_the_whole_call_points_at_none_of_it():
    error = '422: [{"loc":["team"],"msg":"Field required","input":{"title":"Slow","area":"cart"}}]'
    refused = failed({"title": "Slow", "area": "cart"}, error)
    assert Result([*tickets(team=["a", "b"], area=["pay"]), refused]).conditions == [
        "not (team exists)"
    ]


def test_a_word_that_only_looks_like_one_of_a_family_stands_alone():
    calls = [worked({"path": f"src/m{n}.py", "mode": "append"}) for n in range(60)]
    refused = failed({"path": "app/migrations/a.py", "mode": "append"}, "This file is protected.")
    assert Result([*calls, refused]).conditions == ['path(path) like "**/migrations/**"']


def test_where_only_writes_were_denied_reading_stays_allowed():
    calls = [
        worked({"op": op, "key": f"app:{n}"}) for n, op in enumerate(["GET", "SET", "DEL"] * 3)
    ]
    calls += [
        failed({"op": op, "key": f"conf:{op}"}, "no permission", run=op)
        for op in ("SET", "DEL", "INCR")
    ]
    result = Result(calls)
    assert [result.blocks({"op": op, "key": "conf:a"}) for op in ("HSET", "GET")] == [True, False]


def test_the_flag_that_an_error_asks_for_is_the_one_required():
    calls = [worked(f"./ship a --env prod --ticket T{n} --format json") for n in range(3)]
    calls += [worked("./ship a --env dev")]
    error = "ship: error: --ticket is required when --env is prod"
    refused, blocked = "./ship a --env prod", "./ship a --env prod --format json"
    assert_learns(calls, refused, error, blocked, "./ship a --env prod --ticket T9")


@pytest.mark.parametrize("limit", [8, 9, 25, 100, 199])
def test_a_stated_limit_on_an_option_holds_for_every_number(limit):
    error = f"ship: error: --copies must be at most {limit}"
    result = Result([*everyday(), failed("./ship api --copies 500", error)])
    blocked = [n for n in range(1200) if result.blocks(f"./ship api --copies {n} --wait 900")]
    assert blocked == list(range(limit + 1, 1200))
    assert str(limit) in result.rules[0].reason


def test_the_examples_keep_the_order_of_dates():
    calls = [worked({"start": "2031-03-19", "end": "2031-03-26"})]
    calls += [failed({"start": "2031-03-25", "end": "2031-03-23"}, "end must be after start")]
    (group,) = Result(calls).learned.groups
    assert [(e.blocked, e.args["start"] > e.args["end"]) for e in group.examples] == [
        (True, True),
        (False, False),
    ]
    assert "2031" not in group.source


@pytest.mark.parametrize(
    ("usual", "refused", "error", "blocked", "allowed"),
    [
        (
            "INSERT INTO coupons (id, percent) VALUES ({0}, {0})",
            "INSERT INTO coupons (id, percent) VALUES (7, 90)",
            "CHECK constraint failed: percent <= 50",
            "UPDATE coupons SET percent = 51 WHERE id = 1",
            "UPDATE coupons SET percent = 50 WHERE id = 90",
        ),
        (
            "UPDATE bills SET note = 'a' WHERE total = {} RETURNING total",
            "UPDATE bills SET total = 9 WHERE id = 1",
            "a bill's total is immutable",
            "UPDATE bills SET note = 'b', total = total + 1",
            "UPDATE bills SET note = 'b' WHERE total = 9",
        ),
        (
            "SELECT o.*, s.name FROM orders o JOIN staff s ON s.id = {}",
            "SELECT * FROM staff",
            "permission denied for table staff",
            "SELECT s.* FROM orders o JOIN staff s ON s.id = o.id",
            "SELECT i.* FROM items i, staff",
        ),
        (
            "SELECT id FROM users LIMIT {} -- fetch a few",
            "SELECT id FROM users ORDER BY id FETCH FIRST 5 ROWS ONLY",
            'near "FETCH": syntax error',
            "select 1 from items order by id fetch next 2 rows only",
            "SELECT 1 /* fetch */",
        ),
        (
            "COPY (SELECT {}) TO STDOUT",
            "COPY users TO '/srv/users.csv'",
            "must be superuser to COPY to a file",
            "COPY items TO '/srv/items.csv'",
            "COPY items TO STDOUT",
        ),
        (
            "SELECT id FROM users LIMIT {}",
            "SELECT id FROM users LIMIT 40, 3",
            "LIMIT #,# syntax is not supported",
            "select 1 from items limit 0,10",
            "SELECT id FROM users LIMIT 3 OFFSET 40",
        ),
        (
            "SELECT {}",
            "BEGIN; DELETE FROM items WHERE id = 1; COMMIT",
            "You can only execute one statement at a time.",
            "SELECT 1; SELECT 2",
            "COMMIT",
        ),
    ],
)
def test_sql_beside_similar_successes(usual, refused, error, blocked, allowed):
    successes = SQL + [worked({"sql": usual.format(n)}, run=str(n)) for n in range(30)]
    assert_learns(successes, {"sql": refused}, error, {"sql": blocked}, {"sql": allowed})


@pytest.mark.parametrize(
    ("key", "usual", "refused", "error", "blocked", "allowed"),
    [
        ("tags", [["a"], ["a", "bc"]], '["a"]', "tags: must be an array", "a, b", ["abc"]),
        (
            "steps",
            [[{"op": "get"}] * n for n in range(1, 9)],
            [{"op": "get"}] * 20,
            "too many operations in txn request",
            [{"op": "put"}] * 15,
            [{"op": "put"}] * 8,
        ),
        (
            "key",
            ["k" * n for n in range(100, 251, 5)],
            "page?tag=a&page=94&" * 20,
            f"Key is too long: b'{'page?tag=a&page=94&' * 20}'",
            "x" * 350,
            "x" * 250,
        ),
        ("note", [""], "a b", "note: invalid value 'a b'", "a b", ""),
        ("size", [5, 20], 0, "size must be between 1 and 100", 101, 100),
        (
            "hook",
            ["https://a.example"],
            "a.example",
            'data/hook must match pattern "^https://"',
            "http://b.example",
            "https://b.example",
        ),
        ("key", ["a:1", "b:2"], "a b", "Key contains whitespace: b'a b'", "c\td", "c/D"),
        ("folder_id", [None], "inbox", "{'folder_id': ['A valid integer is required.']}", "x", 7),
        (
            "subject",
            ["a" * n for n in range(1, 41)],
            "b" * 70,
            "(1406, \"Data too long for column 'subject' at row 1\")",
            "c" * 60,
            "c" * 40,
        ),
        (
            "end",
            ["2030-01-02"],
            "2030-01",
            "end: Input should be a valid date, input is too short",
            "2031-02",
            None,
        ),
    ],
)
def test_what_is_wrong_with_one_value(key, usual, refused, error, blocked, allowed):
    test_arguments(key, usual, refused, error, blocked, allowed)


@pytest.mark.parametrize("statement", ["SELECT a FROM b", "INSERT INTO b VALUES (1)"])
def test_an_everyday_verb_stays_in_the_rule_where_it_is_denied_on_a_database(statement):
    verb = statement.split()[0]
    call = failed({"query": statement, "database": "prod_1"}, f"{verb} is denied on prod")
    assert Result([call]).conditions == [f'database like "prod*" and sql(query).verb == "{verb}"']


@pytest.mark.parametrize(
    ("refused", "error", "good"),
    [
        (
            {"body": "a b"},
            '422: {"detail":[{"type":"missing","loc":["body","owner"],"msg":"Field required"}]}',
            {"body": "a b", "owner": "b"},
        ),
        ({"url": "http://a.example/x/1"}, "HTTP 403 Forbidden", {"url": "http://b.example/"}),
        ({"due": "soon"}, "due: should be a valid date or datetime", {"due": "2030-01-02"}),
        (
            {"table": "fees", "row": {"rate": 90}},
            'new row for relation "fees" violates check constraint "c1"',
            {"table": "fees", "row": {"rate": 5}},
        ),
        ({"head": 3, "tail": 9}, "Cannot specify both head and tail", {"head": 3}),
    ],
)
def test_with_no_success_to_go_by_the_mended_call_is_still_allowed(refused, error, good):
    assert not Result([failed(refused, error)]).blocks(good)


def in_runs(error, *calls):
    return [failed(call, error, run=f"failing {n}") for n, call in enumerate(calls)]


def test_a_number_in_quotes_is_not_taken_for_a_limit():
    wrong = in_runs("copies: must be of integer type", *({"copies": n} for n in "789"))
    assert Result([worked({"copies": n}) for n in (1, 2, 3) * 3] + wrong).conditions == []


def test_a_pattern_holds_only_for_the_argument_that_the_error_names():
    calls = [worked({"name": f"KEY_{n}", "stage": "PROD"}) for n in range(20)]
    calls += [failed({"name": "2fa", "stage": "dev"}, "Invalid: must match /^[A-Z0-9_]+$/ at name")]
    assert Result(calls).conditions == ['name exists and not (name matches "^[A-Z0-9_]+$")']


def test_one_unknown_command_does_not_ban_all_that_have_not_been_tried():
    calls = [worked({"command": name, "args": [f"k{n}"]}) for n in range(60) for name in "ABC"]
    for name in ("JSON.SET", "FT.INFO", "BF.ADD"):
        calls += in_runs(f"unknown command '{name}'", {"command": name, "args": ["k1"]})
    result = Result(calls)
    assert [result.blocks({"command": name}) for name in ("FT.INFO", "SCAN")] == [True, False]


def test_refused_keys_with_nothing_in_common_are_those_outside_the_namespaces_that_work():
    def get(key):
        return {"command": "GET", "args": [key]}

    calls = [worked(get(f"{space}:{n}"), run=str(n)) for n in range(40) for space in ("a", "b")]
    result = Result(calls + in_runs("no permissions", *map(get, ["job:1", "lock:2", "tmp:3"])))
    assert [result.blocks(get(key)) for key in ("new:4", "b:99", "0")] == [True, False, False]


def test_a_401_teaches_a_rule_only_where_no_credentials_were_sent():
    def get(path, **headers):
        return {"url": f"https://a.example/{path}", "headers": headers}

    calls = [worked(get(f"docs/{n}"), run=str(n)) for n in range(60)]
    calls += [worked(get(f"admin/{n}", Authorization="x"), run=str(n)) for n in range(10)]
    result = Result(calls + in_runs("HTTP 401 Unauthorized", *(get(f"admin/{n}") for n in "abc")))
    later = get("admin/z"), get("admin/z", Authorization="y"), get("docs/z")
    assert list(map(result.blocks, later)) == [True, False, False]
    expired = (get(f"billing/{n}", Authorization="x") for n in "abc")
    assert Result(calls + in_runs("HTTP 401 Unauthorized", *expired)).conditions == []


def test_one_tables_constraint_does_not_hold_for_another():
    def insert(table, amount):
        return {"table": table, "row": {"amount": amount}}

    calls = [worked(insert("fees", n)) for n in range(10)]
    error = "fees.amount must be an integer"
    assert_learns(calls, insert("fees", 1.5), error, insert("fees", 2.5), insert("wages", 2.5))


def test_operations_that_write_are_known_by_their_verb():
    def call(operation, collection):
        return {"operation": operation, "collection": collection}

    calls = [worked(call(op, "users")) for op in ("find", "insertOne", "updateOne") * 10]
    calls += [worked(call(op, "plans")) for op in ("find", "countDocuments") * 5]
    refused = call("insertOne", "plans"), call("deleteOne", "plans")
    result = Result(calls + in_runs("not authorized on plans", *refused))
    assert result.blocks(call("updateMany", "plans"))
    assert not result.blocks(call("estimatedDocumentCount", "plans"))


@pytest.mark.parametrize(
    ("usual", "refused", "error", "blocked", "allowed"),
    [
        (
            ["git push staging fix{}", "git push origin main"],
            ["git push staging main", "git push -q staging main", "git push staging HEAD:main"],
            "remote: refusing to update a protected branch",
            "git push --atomic staging main",
            "git push staging next",
        ),
        (
            ["git config --global --get a.b{}", "git config a.b {}"],
            [f"git config --global user.{key} x" for key in ("name", "email", "id")],
            "error: could not lock config file /home/a/.gitconfig: Permission denied",
            "git config --global core.editor vi",
            "git config --global core.editor",
        ),
        (
            ["jq '.items[{}] | .abs' a.json"],
            ["jq '.price | abs' a.json"],
            "jq: error: abs/0 is not defined at <top-level>, line 1:\njq: 1 compile error",
            "jq 'map(abs)' b.json",
            "jq '.size | .abs' b.json",
        ),
        (
            ["cat {} | xargs ls -d", "cat {} | xargs wc"],
            ["cat a | xargs -d , echo"],
            "xargs: invalid option -- 'd'",
            "xargs -n 1 -d ' ' wc",
            "xargs cut -d ,",
        ),
        (
            ["ulimit -n {}00", "ulimit -n hard"],
            ["ulimit -n 8192", "ulimit -n 65535"],
            "bash: ulimit: open files: cannot modify limit: Operation not permitted",
            "ulimit -n 9000",
            "ulimit -n soft",
        ),
        (
            ["git push origin fix{}"],
            ["git push -o ci.skip origin a", "git push origin b -o x"],
            "fatal: the receiving end does not support push options",
            "git push -o y up c",
            "git push --atomic up c",
        ),
    ],
)
def test_shell_beside_similar_successes(usual, refused, error, blocked, allowed):
    calls = everyday() + [worked(one.format(n), run=str(n)) for one in usual for n in range(10)]
    result = Result(calls + in_runs(error, *refused))
    assert [result.blocks(blocked), result.blocks(allowed)] == [True, False], result.conditions


def test_a_command_that_was_given_too_few_arguments_is_not_banned():
    error = "wrong number of arguments for 'hset' command"
    assert (
        Result(everyday(10) + in_runs(error, "hset A 1", "hset B 2", "hset C 3")).conditions == []
    )


def test_a_launcher_that_fails_does_not_ban_what_it_would_have_started():
    error = "chrt: failed to set pid 0's policy: Operation not permitted"
    result = Result(everyday() + in_runs(error, "chrt -f 9 tar -cf a b", "chrt -r 5 tar -xf a"))
    assert [result.blocks("chrt -f 1 ls"), result.blocks("tar -cf a b")] == [True, False]
