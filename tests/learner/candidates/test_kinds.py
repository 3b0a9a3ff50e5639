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
