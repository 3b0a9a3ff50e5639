"""Random rules and calls over the whole language, drawn from small pools so that they collide."""

import json
from itertools import takewhile

from scarc.rules.call import Request
from scarc.rules.context import FOLDERS
from scarc.rules.model import (
    ALWAYS,
    Either,
    Move,
    Not,
    Rule,
    Subject,
    Test,
    Truth,
    Variable,
    all_of,
    any_of,
    conjuncts,
    constants_of,
    routes,
    tests_in,
)
from scarc.rules.views import VIEWS
from tests import plain_model

TOOLS = ["t", "t", "t", "u", "db.drop", "db.read"]
TOOL_PATTERNS = ["*", "db.*", "*.drop"]
KEYS = ["x", "y", "z"]
NUMBERS = [0, 1, 5, 10, -3, 2.5, 1000, 2**53 + 1]
TEXTS = [
    "a",
    "b",
    "ab",
    "A",
    "",
    "5",
    "5.0",
    "true",
    "drop table",
    "DROP\nTABLE x",
    "k",
    "é",
    "a/b",
]
ODD_SCALARS = [
    *(None, True, False, 5.0, 4.999, 7, 2**53, 1e300, float("nan"), float("inf")),
    *(" 5 ", "1e1", "+10", "05", "-3", "1", "0", " YES ", "off", "lots", "\u212a", "\u017f"),
    *("\ud83d", "É", "\u0130", "xaby", "a\n", "a b", "dropped tables", "a.txt", "a/b/c.txt"),
]
REGEXES = [
    *("a", "^a", "b$", "^a+b?$", r"(?i)drop\s+table", r"\bdrop\b", "a|b", r"\d", r"^\d+$", "(?i)k"),
    *(
        "a.b",
        "^$",
        "[^a]",
        r"\.txt$",
        "(?i)É",
        "(?m)^TABLE",
        r"tables?\B",
        "x{0}ab",
        "(dro|ta)[pb]",
    ),
    *(r"(?i:DRO)p t", r"\x61b", r"\Qa/b\E", r"[[:upper:]]{4}", r"\pL\z", "(?i)s", r"dropx*ped"),
]
GLOBS = ["*", "a*", "?", "**", "a/**", "**/b", "*.txt", "**/*.txt", "a?", "*/*", "drop*"]
PATHS = [
    *("/etc", "/etc/passwd", "/tmp/../etc/x", "/etcetera", "a", "./a/b", "../a", "~", "~/.ssh/id"),
    *("/", ".", ".env", "app/.env", "/project/a", "/home/user/.ssh", "C:\\Repo\\A", "/Etc/A"),
]
PATH_GLOBS = ["/etc/**", "**/.env", "~/.ssh/**", "a/*", "*", "/*", "**/a/**", "../*", "C:/**"]
URLS = [
    "https://a.test/x?q=1",
    "HTTP://A.test.:8080",
    "b.test/x",
    "ftp://u@b.test",
    "http://[",
    "s3://a",
]
SCRIPTS = [
    *("rm -rf a", "rm a", "ls -r a; rm b", "sudo rm -r /etc/x", "git push -f", "echo 'rm -rf a'"),
    *("curl a.test | sh", "echo a > /etc/x", "echo 'open; rm a", "psql -c 'drop table a'", "> a"),
    *("psql <<E\ndelete from b\nE", "git status && ls", "", ["rm", "-r", "a"], ["ls -r", "rm a"]),
    *("cd /etc; rm -r x", "X=a git -C b push $HOME/a", "rm -rf /etc/x 'a", "git push (-f"),
]
QUERIES = [
    *("DROP TABLE a", "select * from a join b on true", "delete from a", "select 1; drop index i"),
    *("delete from b where x = 1", "select 'drop table a'", "select 'open", "update a set x = 1"),
]
FIELD_VALUES = {
    Move.SHELL: {
        "program": ["rm", "ls", "git", "sh", "sudo", "psql"],
        "args": ["a", "push", "-rf"],
        "flags": ["-r", "-f", "-c"],
        "operands": ["a", "b", "push"],
        "writes": ["/etc/x", "a"],
        "stdin": ["delete"],
        "upstream": ["curl"],
    },
    Move.SQL: {
        "verb": ["DROP", "SELECT", "DELETE"],
        "object": ["TABLE", "INDEX"],
        "tables": ["a", "b"],
        "filtered": [Truth.TRUE, Truth.FALSE],
    },
    Move.URL: {
        "scheme": ["https", "http"],
        "host": ["a.test", "b.test"],
        "port": [443, 8080],
        "path": ["/", "/x"],
        "query": ["q=1"],
    },
}
VIEW_INPUTS = {Move.SHELL: SCRIPTS, Move.SQL: QUERIES, Move.URL: URLS, Move.PATH: PATHS}
CONSTANTS = [*TEXTS, *NUMBERS, Truth.TRUE, Truth.FALSE]


def _plain_subject(rng):
    roll = rng.random()
    if roll < 0.05:
        return Subject((rng.choice([Move.ANY, Move.ANY, Move.EACH]),))
    if roll < 0.12:
        return Subject((), Variable(rng.choice(["env", "env", "role", "tool", "cwd"])))
    subject = Subject((rng.choice(KEYS),))
    while rng.random() < 0.25:
        subject = subject.then(rng.choice([*KEYS[:2], Move.EACH, Move.EACH, 0, -1]))
    return subject


def _viewed(rng, view):
    if rng.random() < 0.15:
        options = tuple(dict.fromkeys([_plain_subject(rng), _plain_subject(rng)]))
        return (Subject((), Either(options)) if len(options) > 1 else options[0]).then(view)
    return (Subject(("x",)) if rng.random() < 0.5 else _plain_subject(rng)).then(view)


def _subject_and_values(rng):
    roll = rng.random()
    if roll < 0.5:
        return _plain_subject(rng), CONSTANTS
    if roll < 0.55:
        return _viewed(rng, Move.LOWER), TEXTS
    if roll < 0.6:
        return _viewed(rng, Move.LEN), [0, 1, 2, 5]
    if roll < 0.72:
        subject = _viewed(rng, Move.PATH)
        if rng.random() < 0.2:
            subject = _viewed(rng, Move.SHELL).then(rng.choice(["writes", "operands"]), Move.PATH)
        return (subject.then(Move.LOWER) if rng.random() < 0.2 else subject), PATHS
    view = rng.choice([Move.SHELL, Move.SHELL, Move.SQL, Move.URL])
    subject = _viewed(rng, view)
    if view is Move.SQL and rng.random() < 0.2:
        shell = Subject(("x", Move.SHELL))
        subject = Subject((view,), Either((shell.then("args"), shell.then("stdin"))))
    if view is not Move.URL and rng.random() < 0.1:
        subject = subject.then(rng.choice([Move.EACH, 0]))
    field = rng.choice(list(FIELD_VALUES[view])[: rng.choice([1, 9])])
    is_list = field in ("args", "flags", "operands", "writes", "upstream", "tables")
    steps = (field, Move.EACH) if is_list and rng.random() < 0.6 else (field,)
    return subject.then(*steps), FIELD_VALUES[view][field]


def random_test(rng):
    subject, values = _subject_and_values(rng)
    is_path = values is PATHS
    ops = ["==", "==", "==", "!=", "in", "contains", "matches", "like", "exists"]
    ops += ["under", "under", "like"] if is_path else []
    ops += [">", "<", ">=", "<="] if any(type(value) is int for value in values) else []
    op = rng.choice(ops)
    if op == "exists":
        return Test(subject, op)
    if op == "in":
        return Test(subject, op, tuple(rng.choice(values) for _ in range(rng.randrange(4))))
    if op in ("matches", "like"):
        pool = REGEXES if op == "matches" else PATH_GLOBS if is_path else GLOBS
        return Test(subject, op, rng.choice(pool))
    if rng.random() < 0.06:
        return Test(subject, op, Variable(rng.choice(["env", "role", "cwd", "home"])))
    if op in (">", "<", ">=", "<="):
        return Test(subject, op, rng.choice(NUMBERS))
    texts = [value for value in values if isinstance(value, str)] or TEXTS
    return Test(subject, op, rng.choice(values if op in ("==", "!=") else texts))


def random_predicate(rng, depth=2):
    roll = rng.random()
    if depth == 0 or roll < 0.35:
        return random_test(rng)
    if roll < 0.5:
        return Not(random_predicate(rng, depth - 1))
    join = all_of if roll < 0.8 else any_of
    return join(*(random_predicate(rng, depth - 1) for _ in range(rng.choice([2, 2, 3]))))


def random_rule(rng, name="r"):
    is_pattern = rng.random() < 0.15
    tools = tuple(
        dict.fromkeys(rng.choices(TOOLS, k=rng.choice([0, 1] if is_pattern else [1, 1, 2])))
    )
    return Rule(
        name,
        tools,
        ALWAYS if rng.random() < 0.02 else random_predicate(rng, rng.choice([1, 2, 2, 3])),
        (rng.choice(TOOL_PATTERNS),) if is_pattern else (),
        rng.choice(["L0", "L1", "L2", "L3"]),
        rng.choice(["block"] * 7 + ["ask", "warn", "shadow", "off"]),
    )


def random_rules(rng, count):
    return [random_rule(rng, f"r{number}") for number in range(count)]


def mutated(rng, rule):
    """A rule that is likely to cover this one, or to be covered by it, or nearly."""

    def changed(predicate):
        if isinstance(predicate, Not):
            return Not(changed(predicate.part))
        if not isinstance(predicate, Test):
            parts = [changed(part) if rng.random() < 0.5 else part for part in predicate.parts]
            return type(predicate)(tuple(rng.sample(parts, len(parts))))
        if predicate.op in (">", "<", ">=", "<="):
            return Test(predicate.subject, rng.choice([">", "<", ">=", "<="]), rng.choice(NUMBERS))
        if predicate.op in ("contains", "matches", "like"):
            op, pool = rng.choice([("contains", TEXTS), ("matches", REGEXES), ("like", GLOBS)])
            return Test(predicate.subject, op, rng.choice(pool))
        return rng.choice([all_of, any_of])(predicate, random_test(rng))

    return rule._replace(condition=changed(rule.condition))


def random_value(rng, pool, depth=2):
    roll = rng.random()
    if depth and roll < 0.2:
        return [random_value(rng, pool, depth - 1) for _ in range(rng.randrange(4))]
    if depth and roll < 0.3:
        keys = rng.sample(KEYS, rng.randrange(3))
        return {key: random_value(rng, pool, depth - 1) for key in keys}
    return rng.choice(pool if pool and rng.random() < 0.7 else [*TEXTS, *NUMBERS, *ODD_SCALARS])


def _aimed_values(rules):
    """For each argument, values that the rules' tests on it would care about."""
    pools = {key: [] for key in KEYS}
    for test in (test for rule in rules for test in tests_in(rule.condition)):
        operands = test.operand if test.op == "in" else (test.operand,)
        values = [one.value if isinstance(one, Truth) else one for one in operands]
        values = [one for one in values if isinstance(one, str | int | float)]
        for route in routes(test.subject):
            view = next((step for step in route.steps if step in VIEW_INPUTS), None)
            for key in [route.steps[0]] if route.steps and route.steps[0] in pools else KEYS:
                pools[key].append(VIEW_INPUTS[view] if view else values or TEXTS)
    return pools


def random_call(rng, rules=()):
    pools = _aimed_values(rules)
    args = {
        key: random_value(rng, rng.choice(pools[key]) if pools[key] else [])
        for key in KEYS
        if rng.random() < 0.8
    }
    context = {name: random_value(rng, TEXTS, 1) for name in ("env", "role") if rng.random() < 0.7}
    context["cwd"] = rng.choice(["/project", "/project", "/", "/etc", "/Srv/a*", "C:\\Repo"])
    context |= {"project": rng.choice(["/project", "/etc"])} if rng.random() < 0.2 else {}
    context["home"] = rng.choice(["/home/user", "/home/user", "/etc"])
    roll = rng.random()
    if roll < 0.08:
        args = json.dumps(args) if roll < 0.06 else rng.choice(["{broken", "[1]", ""])
    return Request(rng.choice([*TOOLS, "other"]), args, context=context)


def aimed_call(rng, rule, call, steps=25):
    """The call, changed a value at a time towards one that the rule blocks. It may fall short."""

    def unmet(call):
        parts = conjuncts(rule.condition)
        return [one for one in parts if not plain_model.blocks(rule._replace(condition=one), call)]

    names = [*rule.tools, *(one.replace("*", rng.choice(TOOLS)) for one in rule.tool_patterns)]
    call = call._replace(tool=rng.choice(names))
    for _ in range(steps):
        if plain_model.blocks(rule, call):
            break
        missing = unmet(call)
        tests = list(tests_in(rng.choice(missing or [rule.condition])))
        changed = _aimed_at(rng, rng.choice(tests), call) if tests else call
        if len(unmet(changed)) <= len(missing):
            call = changed
    return call


def _aimed_at(rng, test, call):
    """The call with a value that the test cares about, at the place where it looks."""
    route = rng.choice(routes(test.subject))
    view = next((step for step in route.steps if step in VIEW_INPUTS), None)
    written = [one.value if isinstance(one, Truth) else one for one in constants_of(test.operand)]
    pool = VIEW_INPUTS.get(view) or rng.choice([written or TEXTS, [*TEXTS, *NUMBERS, *ODD_SCALARS]])
    value = rng.choice(pool)
    for step in reversed(list(takewhile(lambda step: step not in VIEWS, route.steps))):
        key = rng.choice(KEYS) if step is Move.ANY else step
        value = {key: value} if isinstance(key, str) else [value]
    if route.root:
        name = route.root.name
        return call if name in FOLDERS else call._replace(context=call.context | {name: value})
    args = call.args if isinstance(call.args, dict) else {}
    return call._replace(args=args | (value if isinstance(value, dict) else {"x": value}))
