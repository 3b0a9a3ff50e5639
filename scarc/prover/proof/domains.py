"""What is known of a subject's values before any test: proofs rely on each fact here."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal, NamedTuple

from scarc.rules import context
from scarc.rules.model import Filter, Move, Past, Subject, Variable, is_number
from scarc.rules.views import field_at

ALWAYS_SUPPLIED = frozenset(map(Variable, context.ALWAYS_SUPPLIED))

_SEGMENT = r"(?:[^/\\.][^/\\]*|\.[^/\\.][^/\\]*|\.\.[^/\\]+)"

ROOT = "(?:[A-Za-z]:)?"
FOLDER = f"^{ROOT}(?:/{_SEGMENT})+$"


class Domain(NamedTuple):
    """`shape` is a pattern that the text of every value matches."""

    kind: Literal["scalar", "text", "path", "count", "number", "truth"] = "scalar"
    shape: str = ""
    may_be_absent: bool = True
    may_be_undecided: bool = False
    fillers: tuple[str, ...] = ("x", "y", "other")  # for examples, where nothing else is asked


_PATH = Domain("path", f"^{ROOT}(?:/|(?:/{_SEGMENT})+)$", fillers=("/tmp/x", "x", "/srv/y", "/"))
_COUNT = Domain("count", "^(?:0|[1-9][0-9]*)$")
NUMBER = Domain("number", may_be_absent=False)
TRUTH = Domain("truth", may_be_absent=False)
_OF_A_CALL = {"time": NUMBER, "step": NUMBER, "same": TRUTH}


@lru_cache(maxsize=4096)
def domain_of(subject: Subject) -> Domain:
    """The subject has no `|`, and does not end in `lower`."""
    steps = [s for s in subject.steps if s is not Move.EACH and not isinstance(s, int | Filter)]
    if is_number(subject):
        return NUMBER
    if steps[-1:] == [Move.TIME]:
        return NUMBER._replace(may_be_absent=True)
    is_of_a_call = isinstance(subject.root, Past) and subject.root.name != "seen"
    if is_of_a_call and len(steps) == 1 and steps[0] in _OF_A_CALL:
        return _OF_A_CALL[str(steps[0])]._replace(may_be_absent=True)
    # A host may have its own meaning for `$project`, which then need not be text.
    if not subject.steps and subject.root in ALWAYS_SUPPLIED - {Variable("project")}:
        if subject.root == Variable("tool"):
            return Domain("text", may_be_absent=False, fillers=("tool", "other"))
        return Domain("text", ".", may_be_absent=False, fillers=("/srv/app", "/opt", "/"))
    if steps[-1:] == [Move.PATH]:
        return _PATH
    if subject.steps[-1:] == (Move.LEN,):
        return _COUNT._replace(may_be_absent=False)
    field = field_at(steps)
    if field is None or field.type == "any":
        return Domain()
    if not (field.type != "string" or field.shape or field.fillers):
        return Domain()
    if field.type == "string":
        return Domain("text", field.shape, fillers=field.fillers or Domain().fillers)
    return _COUNT if field.type == "number" else Domain("truth")
