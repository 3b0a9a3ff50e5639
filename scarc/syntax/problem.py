"""A mistake at a place in a chunk of text."""

from typing import Literal, NamedTuple, TypeAlias

from scarc.syntax.tree import Node

Severity: TypeAlias = Literal["error", "warning"]


class Fix(NamedTuple):
    """Text to put in place of a span."""

    title: str
    start: int
    end: int
    text: str


class Problem(NamedTuple):
    code: str
    start: int
    end: int
    message: str
    help: str
    severity: Severity = "error"
    fix: Fix | None = None


def warning(code: str, node: Node, message: str, advice: str, fix: Fix | None = None) -> Problem:
    return Problem(code, node.start, node.end, message, advice, "warning", fix)


class Stop(Exception):
    """Ends the reading of a declaration at a problem."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
