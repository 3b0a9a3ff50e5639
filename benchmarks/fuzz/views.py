"""No text makes a view raise or break a fact that proofs use, or splits gate and evaluator."""

from contextlib import suppress

from benchmarks.fuzz import texts_in, words_in
from benchmarks.report import corpus
from scarc import Gate
from scarc.rules.call import Request
from scarc.rules.evaluator import blocking_rules
from scarc.rules.limits import LimitExceeded
from tests.prover.proof.test_domains import check_facts

# A tool for each, so that no rule's block hides another's.
_CONDITIONS = (
    'shell(x).program == "rm", shell(x).flags[*] == "-r"',
    'path(shell(x).writes) like "/etc/**"',
    'path(shell(x).changes) under "/etc" or shell(x).line contains "push -f"',
    'shell(x).subcommand == "push" or shell(x).via[*] == "sudo" or shell(x).env[*] == "A=1"',
    'shell(shell(x).remote).program == "rm" or shell(x).options[*] == "-d=prod"',
    'shell(x).program == "psql", sql(shell(x).stdin).verb == "DROP"',
    'sql(x).verb == "DELETE", sql(x).tables[*] == "a"',
    'sql(x).targets[*] == "t" or sql(x).actions[*] == "DROP COLUMN" or sql(x).literals[*] == "a"',
    'sql(x).rows.a > 1 or sql(x).assigned[*] == "a" or sql(x).words[*] == "TOP"',
    'url(x).host like "*.test" or lower(path(x)) under "~/.ssh"',
    "time(x) > 0",
)
_GATE = Gate.from_source(
    "\n".join(f"Constraint r{n} {{ block (t{n}, {test}) }}" for n, test in enumerate(_CONDITIONS))
)


def target(data: bytes) -> None:
    """The length chooses the rule, and whether the text is also sent as a list of words."""
    text = data.decode(errors="surrogateescape")
    with suppress(LimitExceeded):
        check_facts(text)
    tool, context = f"t{len(data) % len(_CONDITIONS)}", {"cwd": "/project", "home": "/home/user"}
    for value in [text] if len(data) % 3 else [text, text.split(" ")]:
        expected = bool(blocking_rules(_GATE.rules, Request(tool, {"x": value}, context)))
        assert _GATE.check(tool, {"x": value}, context).blocked == expected


def seeds() -> list[bytes]:
    texts = [text for name in ("shell", "sql", "paths") for text in corpus(name)[::200]]
    texts += ["http://a.test:1/?q", "2026-01-02T03:04:05.6+07:00"]
    return [*(text.encode() for text in texts), *texts_in("tests/rules/views/test_s*.py")]


def words() -> list[bytes]:
    return words_in("scarc/rules/views/**/*.py")
