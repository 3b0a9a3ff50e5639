"""What holds between different subjects of one call. Proofs rely on each statement here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from scarc.prover.proof.cells import POSSIBLE, Cell, Fact, cell_for
from scarc.prover.proof.checks import EXISTS, FALSE, TRUE, UNDECIDED, Check, Demand, check_for
from scarc.prover.proof.formula import (
    AllOf,
    AnyOf,
    Claim,
    Formula,
    leaves,
    negated,
)
from scarc.rules.model import Move, Step, Subject, direct_steps
from scarc.rules.reading import Node, Reading
from scarc.rules.values import Undecided, text_of
from scarc.rules.views import VIEWS, WHOLE_LIST_VIEWS, field_at

_EMPTY_TEXT = check_for("in", ("",))
_ZERO = check_for("in", (0,))
# These read one text, and are false for an absent value. Letter case has no cell of its own.
_SCALAR_VIEWS = [move for move in VIEWS if move not in (*WHOLE_LIST_VIEWS, Move.LOWER, Move.TIME)]


def lemmas(formulas: Iterable[Formula]) -> tuple[Formula, ...]:
    """Formulas that hold for every call, about the subjects that these ones mention."""
    mentioned: dict[Cell | Fact, None] = {}
    listed: dict[tuple[Cell, Check], None] = {}
    for leaf in (leaf for formula in formulas for leaf in leaves(formula)):
        if isinstance(leaf, Fact):
            mentioned[Fact(leaf.kind, leaf.subject)] = None
            continue
        mentioned[leaf.cell] = None
        check = leaf.demand.check
        if leaf.cell.is_plain and check.op == "in" and check.is_textual and leaf.demand.is_positive:
            listed[leaf.cell, check] = None
    cells = [one for one in mentioned if isinstance(one, Cell) and one.is_plain]
    pairs = ((cell, check, view) for cell, check in listed for view in cells if view is not cell)
    return (
        *_lemmas(tuple(mentioned)),
        *(lemma for pair in pairs for lemma in (*_viewed(*pair), *_as_first_undashed(*pair))),
        *(lemma for cell, check in listed for lemma in _implied(cell, check)),
    )


@lru_cache(maxsize=4096)
def _lemmas(mentioned: tuple[Cell | Fact, ...]) -> tuple[Formula, ...]:
    cells = [one for one in mentioned if isinstance(one, Cell) and one.is_plain]
    found: list[Formula] = []
    for cell in (one for one in mentioned if isinstance(one, Cell)):
        found += _about_a_time(cell)
    for cell in cells:
        found += _about_one(cell)
        found += [lemma for other in cells if other is not cell for lemma in _between(cell, other)]
    for fact in (one for one in mentioned if isinstance(one, Fact)):
        if fact.kind == "present" and Move.EACH not in fact.subject.steps:
            found += [AnyOf((negated(sign), fact)) for sign in _signs_of(fact.subject, cells)]
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=4096)
def _viewed(cell: Cell, listed: Check, view: Cell) -> list[Formula]:
    """Where a subject is one of some texts, its views are what they make of those texts."""
    rest = steps_after(cell.subject, view.subject)
    if not rest or rest[0] not in _SCALAR_VIEWS or cell.is_set or listed.lowered or listed.on_path:
        return []
    alike: dict[Formula, list[str]] = {}
    for text in listed.constants:
        if (known := _reading_of(text, rest, view)) is not None:
            alike.setdefault(known, []).append(text)
    return [
        AnyOf((Claim(cell, Demand(check_for("in", tuple(texts)), FALSE | UNDECIDED), "one"), known))
        for known, texts in alike.items()
    ]


def _as_first_undashed(cell: Cell, listed: Check, other: Cell) -> Iterator[Formula]:
    """A command's first arg, if it has no dash, is its first operand."""
    steps = cell.subject.steps
    part = _undashed_part(steps[:-1])
    if part is None or steps[-1] != 0 or cell.is_set or listed.lowered:
        return
    plain = tuple(text for text in listed.constants if not text.startswith("-"))
    if plain and other.subject == Subject((*part, 0), cell.subject.root):
        check = check_for("in", plain)
        is_another = Claim(cell, Demand(check, FALSE | UNDECIDED), "one")
        yield AnyOf((is_another, Claim(other, Demand(check, TRUE), "one")))


@lru_cache(maxsize=4096)
def _implied(cell: Cell, listed: Check) -> list[Formula]:
    """Values that come with a value, as the flags `-r` and `-f` do with `-rf`."""
    steps = cell.subject.steps
    named = [step.removeprefix(POSSIBLE) if isinstance(step, str) else step for step in steps]
    field = field_at(named[-3:-1]) if steps[-1:] == (Move.EACH,) else None
    if field is None or field.implies is None or listed.lowered:
        return []

    def has(value: str) -> Claim:
        return Claim(cell, Demand(check_for("in", (value,)), TRUE), "some")

    return [
        AnyOf((negated(has(value)), AllOf(tuple(map(has, implied)))))
        for value in listed.constants
        if (implied := field.implies(value))
    ]


def _reading_of(text: str, steps: tuple[Step, ...], view: Cell) -> Formula | None:
    # A relative text starts from `$cwd` or a command's folder, and a rule's own from `$project`.
    if steps == (Move.PATH,) and text.startswith(("/", "~/")):
        return Claim(view, Demand(check_for("in", (text,), on_path=True), TRUE), "one")
    if any(isinstance(step, Move) and step is not Move.EACH for step in steps[1:]):
        return None
    reading, node, walked = Reading("", {}), Node(text, ()), direct_steps(Subject(steps))
    found = [] if steps[0] is Move.PATH else list(reading.scalars(node, walked))
    if steps[0] is Move.PATH or any(isinstance(value, Undecided) for value in found):
        return None
    texts = tuple(dict.fromkeys(text_of(value) for value in found if value is not None))
    is_listed = Claim(view, Demand(check_for("in", texts), TRUE), "every" if view.is_set else "one")
    known: list[Formula] = [*map(negated, view.doubts)]
    if None not in found:
        known.append(is_listed)
    elif not view.is_set:
        known.append(AnyOf((negated(_has_value(view)), is_listed)))
    records = reading.walk(node, walked[:1], 0)[0].value
    if steps[2:] == (Move.EACH,) and isinstance(records, list) and len(records) == 1:
        known += [Claim(view, Demand(check_for("in", (one,)), TRUE), "some") for one in texts]
    return AllOf(tuple(known))


def _has_value(cell: Cell) -> Claim:
    return Claim(cell, Demand(EXISTS, TRUE | UNDECIDED), "some" if cell.is_set else "one")


def steps_after(prefix: Subject, subject: Subject) -> tuple[Step, ...] | None:
    size = len(prefix.steps)
    is_below = subject.root == prefix.root and subject.steps[:size] == prefix.steps
    return subject.steps[size:] if is_below else None


def _signs_of(place: Subject, cells: list[Cell]) -> Iterator[Formula]:
    """What cannot be so unless there is a value at this place."""
    for cell in cells:
        rest = steps_after(place, cell.subject)
        if rest is not None and Move.LEN not in rest:
            yield _has_value(cell)
            yield from (doubt for doubt in cell.doubts if steps_after(place, doubt.subject))


def _about_one(cell: Cell) -> Iterator[Formula]:
    steps = cell.subject.steps
    field = field_at(steps[-2:])
    if field and field.only_where and not cell.is_set:
        name, values = field.only_where
        other = cell_for(Subject((*steps[:-1], name), cell.subject.root))
        is_so = Claim(other, Demand(check_for("in", values), TRUE), "one")
        yield AnyOf((negated(_has_value(cell)), is_so))


def _about_a_time(cell: Cell) -> Iterator[Formula]:
    """`time(x)` is absent just where `x` is."""
    steps, root = cell.subject
    if steps[-1:] == (Move.TIME,) and not (cell.is_set or cell.total or cell.test):
        pair = _has_value(cell), _has_value(cell_for(Subject(steps[:-1], root)))
        yield from (AnyOf((negated(one), other)) for one, other in (pair, pair[::-1]))


def _reads_one_text(view: Step, cell: Cell) -> bool:
    """`shell` reads a list of words whole, but one word of a command is no list."""
    steps = cell.subject.steps
    is_a_word = steps[-3:-2] == (Move.SHELL,) and isinstance(steps[-1], int)
    return view in _SCALAR_VIEWS or (view is Move.SHELL and is_a_word)


def _between(cell: Cell, other: Cell) -> Iterator[Formula]:
    rest = steps_after(cell.subject, other.subject)
    if rest and not cell.is_set and _reads_one_text(rest[0], cell) and Move.LEN not in rest:
        for sign in _signs_of(cell.subject, [other]):
            yield AnyOf((negated(sign), _has_value(cell)))
        if rest == (Move.PATH,):
            yield AnyOf((negated(_has_value(cell)), _has_value(other)))
    if not cell.is_set and is_among(cell, other):
        undecided = Claim(other, Demand(EXISTS, UNDECIDED), "some")
        own = (doubt for doubt in cell.doubts if doubt not in other.doubts)
        for doubt in own:
            wider = other.unreadable if doubt == cell.unreadable else None
            yield AnyOf((negated(doubt), wider or undecided))
    if cell.subject.steps[-1:] == (Move.LEN,) and not cell.is_set:
        measured = Subject(cell.subject.steps[:-1], cell.subject.root)
        if steps_after(measured, other.subject) in ((), (Move.EACH,)):
            has_text = Claim(other, Demand(_EMPTY_TEXT, FALSE), "one")
            is_empty = AnyOf((negated(_has_value(other)), negated(has_text)))
            if other.is_set:
                is_empty = AnyOf((Claim(other, Demand(_EMPTY_TEXT, TRUE), "every"),))
            if not other.domain.may_be_undecided and other.doubts == cell.doubts:
                yield AnyOf((Claim(cell, Demand(_ZERO, FALSE), "one"), is_empty))


@lru_cache(maxsize=4096)
def is_among(cell: Cell, wider: Cell) -> bool:
    """Whether each present value of the cell is one of the values of the wider, a set."""
    if not wider.is_set or cell is wider or cell.subject.root != wider.subject.root:
        return False
    if not (cell.is_plain and wider.is_plain):
        return False
    own, others = cell.subject.steps, wider.subject.steps
    fork = others.index(Move.EACH)
    if own[:fork] not in (others[:fork], _undashed_part(others[:fork])):
        return False
    own, others = own[fork:], others[fork:]
    if WHOLE_LIST_VIEWS.intersection(own + others) or any(isinstance(s, int) for s in others):
        return False
    path = [step for step in own if step is not Move.EACH and not isinstance(step, int)]
    wider_path = [step for step in others if step is not Move.EACH]
    # A subject that ends at an object stands for all that is inside it.
    inside = path[len(wider_path) :]
    return path[: len(wider_path)] == wider_path and all(
        isinstance(step, str) or step is Move.ANY for step in inside
    )


def _undashed_part(steps: tuple[Step, ...]) -> tuple[Step, ...] | None:
    """For the steps to a command's `args`, those to its `operands`."""
    match steps[-2:]:
        case (Move() as view, str(name)) if name and view in VIEWS:
            fields = VIEWS[view].fields.items()
            return next(
                ((*steps[:-1], key) for key, one in fields if one.undashed_of == name), None
            )
    return None


@lru_cache(maxsize=4096)
def operands_beside(cell: Cell) -> Cell | None:
    """For a command's `args`, its set of operands: an arg that has no dash is one of those."""
    steps = cell.subject.steps
    if steps[-1:] == (Move.EACH,) or (steps and isinstance(steps[-1], int)):
        steps = steps[:-1]
    part = _undashed_part(steps)
    if part is None or Move.EACH in steps or not cell.is_plain:
        return None
    return cell_for(Subject((*part, Move.EACH), cell.subject.root))
