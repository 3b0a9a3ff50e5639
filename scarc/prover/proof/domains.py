"""What is known of a subject's values before any test: proofs rely on each fact here."""

from __future__ import annotations

from typing import Literal, NamedTuple

from scarc.rules.model import Move, Step, Subject, Variable

ALWAYS_SUPPLIED = frozenset({Variable("tool"), Variable("cwd"), Variable("home")})
# The fields that an unreadable script leaves undecided.
UNREADABLE_FIELDS = frozenset({"args", "flags", "operands", "stdin", "upstream"})
FALLIBLE_VIEWS = (Move.SHELL, Move.SQL, Move.URL)

_SEGMENT = r"(?:[^/\\.][^/\\]*|\.[^/\\.][^/\\]*|\.\.[^/\\]+)"
_NO_SMALL_LETTERS = "^[^a-z]*$"

ROOT = "(?:[A-Za-z]:)?"
FOLDER = f"^{ROOT}(?:/{_SEGMENT})+$"


class Domain(NamedTuple):
    """`shape` is a pattern that the text of every value matches."""

    kind: Literal["scalar", "text", "path", "count", "truth"] = "scalar"
    shape: str = ""
    may_be_absent: bool = True
    may_be_undecided: bool = False
    fillers: tuple[str, ...] = ("x", "y", "other")  # for examples, where nothing else is asked


_PATH = Domain("path", f"^{ROOT}(?:/|(?:/{_SEGMENT})+)$", fillers=("/tmp/x", "x", "/srv/y", "/"))
_COUNT = Domain("count", "^(?:0|[1-9][0-9]*)$")
_FIELDS: dict[tuple[Step, Step], Domain] = {
    (Move.SHELL, "program"): Domain("text", "^[^/]*$", fillers=("echo", "ls", "cat")),
    (Move.SHELL, "upstream"): Domain("text", "^[^/]+$", fillers=("cat", "ls", "echo")),
    (Move.SHELL, "flags"): Domain("text", "^-", fillers=("-v", "-q", "--quiet")),
    (Move.SQL, "verb"): Domain("text", _NO_SMALL_LETTERS, fillers=("SELECT", "DROP", "UPDATE")),
    (Move.SQL, "object"): Domain("text", _NO_SMALL_LETTERS, fillers=("TABLE", "INDEX", "VIEW")),
    (Move.SQL, "tables"): Domain("text", "^[^A-Z]*$", fillers=("t", "u", "items")),
    (Move.SQL, "filtered"): Domain("truth"),
    (Move.URL, "scheme"): Domain("text", "^[a-z][a-z0-9+.-]*$", fillers=("https", "http", "ftp")),
    (Move.URL, "host"): Domain("text", "^[^A-Z/]*$", fillers=("example.com", "example.org")),
    (Move.URL, "port"): _COUNT,
    (Move.URL, "path"): Domain("text", fillers=("/", "/x", "/y")),
}


def domain_of(subject: Subject) -> Domain:
    """The subject has no `|`, and does not end in `lower`."""
    steps = [s for s in subject.steps if s is not Move.EACH and not isinstance(s, int)]
    if not subject.steps and subject.root in ALWAYS_SUPPLIED:
        if subject.root == Variable("tool"):
            return Domain("text", may_be_absent=False, fillers=("tool", "other"))
        return Domain("text", ".", may_be_absent=False, fillers=("/srv/app", "/opt", "/"))
    if steps[-1:] == [Move.PATH]:
        return _PATH
    if subject.steps[-1:] == (Move.LEN,):
        return _COUNT._replace(may_be_absent=False)
    return _FIELDS.get((steps[-2], steps[-1]), Domain()) if len(steps) > 1 else Domain()
