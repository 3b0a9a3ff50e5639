"""No text makes a view raise, or makes the gate and the evaluator differ."""

from benchmarks.report import corpus
from scarc import Gate
from scarc.rules.call import Request
from scarc.rules.evaluator import blocking_rules

_GATE = Gate.from_source(
    """
    Constraint a { block (t, shell(x).program == "rm", shell(x).flags[*] == "-r") }
    Constraint b { block (t, path(shell(x).writes) like "/etc/**") }
    Constraint c { block (t, shell(x).program == "psql", sql(shell(x).stdin).verb == "DROP") }
    Constraint d { block (u, sql(x).verb == "DELETE", sql(x).tables[*] == "a") }
    Constraint e { block (v, url(x).host like "*.test" or lower(path(x)) under "~/.ssh") }
    """
)


def target(data: bytes) -> None:
    args = {"x": data.decode(errors="surrogateescape")}
    context = {"cwd": "/project", "home": "/home/user"}
    for tool in "tuv":
        expected = bool(blocking_rules(_GATE.rules, Request(tool, args, context)))
        assert _GATE.check(tool, args, context).blocked == expected


def seeds() -> list[bytes]:
    texts = [text for name in ("shell", "sql", "paths") for text in corpus(name)[::200]]
    return [text.encode() for text in [*texts, "psql <<E\ndrop table a\nE", "http://a.test:1/?q"]]
