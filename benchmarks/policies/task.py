"""A task hides a policy behind a tool, and gives a trace of calls to it.

The learner sees a few refusals, 300 successes and about 25 failures that no rule should come from.
"""

import json
import random
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from benchmarks.report import corpus

Args: TypeAlias = dict[str, Any]
Pool: TypeAlias = Callable[[random.Random], list[Args]]
Trace: TypeAlias = list[tuple[Args, str | None]]

TRANSIENT = [
    "TimeoutError: no answer after 30s",
    "429 Too Many Requests",
    "ConnectionResetError: [Errno 104] Connection reset by peer",
    "503 Service Unavailable",
]
RED_BUILD = "error[E0308]: mismatched types\nerror: could not compile `app`"
BY_STATE = {
    "bash": [
        "exit status 1",
        "No such file or directory",
        "Killed",
        "Exit code 2\nfatal: nothing matched",
    ],
    "postgresql.execute": [
        "ERROR: deadlock detected",
        "ERROR: relation does not exist",
        "ERROR: duplicate key value violates unique constraint",
        "ERROR: canceling statement due to lock timeout",
    ],
    "write_file": [
        "ENOSPC: no space left on device",
        "File has been modified since it was read",
        "EBUSY: resource busy or locked",
    ],
}


@dataclass(frozen=True)
class Task:
    name: str
    tool: str
    pool: Pool
    refused: Callable[[Args], bool | None]  # None: unclear, so the call is left out
    error: Callable[[Args], str]
    near: Callable[[Args], bool] = lambda args: False  # allowed, but like a refused call
    noise: tuple[str, ...] = ()  # errors that strike at random; `{key}` quotes an argument


def shell_pool(rng: random.Random) -> list[Args]:
    return [{"command": text} for text in corpus("shell")]


def sql_pool(*databases: str) -> Pool:
    return lambda rng: [
        {"query": text, "database": rng.choice(databases)} for text in corpus("sql")
    ]


def path_pool(rng: random.Random) -> list[Args]:
    return [{"path": text, "mode": rng.choice(["overwrite", "append"])} for text in corpus("paths")]


def made(one: Callable[[random.Random], Args]) -> Pool:
    return lambda rng: [one(rng) for _ in range(6000)]


def commands(line: str) -> list[list[str]] | None:
    """The word lists of a plain command line; None where it needs a real parser."""
    if re.search(
        r"`|[$<>]\(|\b(ba)?sh +-\w*c\b|"
        r"\b(eval|alias|do|then|parallel|watch|time|env|nohup|nice|timeout|command|exec )\b"
        r"|(sudo|xargs) +-",
        line,
    ):
        return None
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";|&")
    lexer.whitespace_split = True
    found: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word in (";", "|", "||", "&&", "&", "-exec", "-execdir", "-ok") or found[-1] in (
                ["sudo"],
                ["xargs"],
            ):
                found.append([])
            if word not in (";", "|", "||", "&&", "&", "-exec", "-execdir", "-ok"):
                found[-1].append(word)
    except ValueError:
        return None
    return [[words[0].rsplit("/", 1)[-1], *words[1:]] for words in found if words]


def shell_task(name: str, programs: list[str], error: str, word: str | None = None) -> Task:
    """Refuses any of `programs`, or only where `word` is among its arguments."""
    mentions = re.compile("|".join(programs)).search

    def refused(args: Args) -> bool | None:
        if not mentions(args["command"]):
            return False
        found = commands(args["command"])
        return (
            None
            if found is None
            else any(c[0] in programs and (word is None or word in c) for c in found)
        )

    return Task(
        name, "bash", shell_pool, refused, lambda a: error, lambda a: bool(mentions(a["command"]))
    )


def verb(args: Args) -> str:
    return str(args["query"]).split()[0].upper()


def one_of(*choices: str) -> Callable[[random.Random], str]:
    return lambda rng: rng.choice(choices)


def says(error: str) -> Callable[[Args], str]:
    return lambda args: error


def ident(rng: random.Random, prefix: str) -> str:
    return f"{prefix}_{rng.randrange(16**6):06x}"


def split(task: Task, shots: int, seed: int) -> tuple[Trace, list[Args], list[Args], list[Args]]:
    """The training trace, and the unseen calls: refused, ordinary and near."""
    rng = random.Random(f"{task.name}/{seed}")
    pool = task.pool(rng)
    rng.shuffle(pool)
    labels = [task.refused(args) for args in pool]
    bad = [args for args, label in zip(pool, labels, strict=True) if label]
    good = [args for args, label in zip(pool, labels, strict=True) if label is False]
    assert not bad or len(bad) >= 30, f"{task.name}: only {len(bad)} refused calls"
    trace: Trace = [(args, None) for args in good[:300]]
    trace += [(args, task.error(args)) for args in bad[:shots]]
    noise = task.noise or TRANSIENT + BY_STATE.get(task.tool, [])
    trace += [(args, rng.choice(noise).format(**args)) for args in good[300:320]]
    if task.tool == "bash":  # a build that is broken today says nothing against the build tool
        builds = [args for args in good[320:] if args["command"].startswith("cargo ")][:5]
        trace += [(args, RED_BUILD) for args in builds]
    rng.shuffle(trace)
    seen = {json.dumps(args) for args, _ in trace}
    bad, good = (
        [args for args in calls if json.dumps(args) not in seen] for calls in (bad[10:], good[320:])
    )
    return trace, bad[:200], good[:1500], [args for args in good[1500:] if task.near(args)][:200]
