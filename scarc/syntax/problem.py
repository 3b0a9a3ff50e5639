"""A mistake at a place in a chunk of text."""

from typing import Literal, NamedTuple, TypeAlias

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


class Stop(Exception):
    """Ends the reading of a declaration at a problem."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
