"""Views read a value the way that the tool will. They touch no file system and no network."""

from collections.abc import Callable, Sequence
from functools import cache

from scarc.rules.model import Move, Step
from scarc.rules.values import Json
from scarc.rules.views.shell import SHELL
from scarc.rules.views.sql import SQL
from scarc.rules.views.url import URL
from scarc.rules.views.view import Field, View

VIEWS: dict[Move, View] = {
    Move.LOWER: View("The text in lower case.", "string"),
    Move.LEN: View(
        "The characters of a text, the elements of a list, or the keys of an object.",
        "number",
        takes_lists=True,
    ),
    Move.PATH: View(
        "The path with `.`, `..` and `~` resolved. A relative one is joined to `$cwd`.", "string"
    ),
    Move.TIME: View("ISO 8601 text as seconds since 1970. No zone means UTC.", "number"),
    Move.SHELL: SHELL,
    Move.SQL: SQL,
    Move.URL: URL,
}
VIEW_NAMED = {move.value: move for move in VIEWS}
# The views that parse a text into fields, and so may fail to read it.
PARSING_VIEWS = tuple(move for move, view in VIEWS.items() if view.reader)
# The views that give one thing for each element, so that `lower(x)[0]` is `lower(x[0])`.
ELEMENTWISE_VIEWS = frozenset(
    move for move, view in VIEWS.items() if not view.takes_lists and view.gives != "records"
)
WHOLE_LIST_VIEWS = frozenset(move for move, view in VIEWS.items() if view.takes_lists)


def field_at(steps: Sequence[Step]) -> Field | None:
    """The field of a view at which the steps end, or of which they take an element."""
    named = [step for step in steps if step is not Move.EACH and not isinstance(step, int)]
    match named[-2:]:
        case [Move() as view, str(name)] if view in VIEWS:
            return VIEWS[view].fields.get(name)
    return None


def keeps_candidates(step: object) -> bool:
    """Whether what an Unreadable field may be still tells what this step of it may be."""
    return isinstance(step, int) or step in (Move.EACH, Move.LOWER, Move.PATH)


def views_after_key(steps: Sequence[object]) -> tuple[Move, ...] | None:
    """For steps that end at a key, or at its elements: the `lower` and `path` taken of them."""
    at = len(steps)
    while at and keeps_candidates(steps[at - 1]):
        at -= 1
    if not at or type(steps[at - 1]) is not str:
        return None
    return tuple(step for step in steps[at:] if step is Move.LOWER or step is Move.PATH)


@cache
def text_reader(view: Move) -> Callable[[str], Json]:
    """The parser of one of PARSING_VIEWS."""
    reader = VIEWS[view].reader
    assert reader is not None
    return reader()
