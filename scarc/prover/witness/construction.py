"""Builds calls that are likely to be in a case. Only the evaluator says whether one is."""

from __future__ import annotations

from itertools import chain, islice
from math import inf
from random import Random
from typing import TYPE_CHECKING, Literal, NamedTuple

from scarc.prover.proof.cells import Cell, cell_for
from scarc.prover.proof.checks import (
    EXAMPLE_FOLDERS,
    EXISTS,
    TRUE,
    Demand,
    Folders,
    checks_for,
)
from scarc.prover.proof.domains import ALWAYS_SUPPLIED, Domain, domain_of
from scarc.prover.proof.formula import TOOL, Claim
from scarc.prover.proof.scalars import UNREADABLE
from scarc.prover.proof.search import Case
from scarc.prover.witness.grounding import ABSENT, Ground
from scarc.prover.witness.linking import as_time, linked_values
from scarc.prover.witness.samples import values
from scarc.rules.call import NO_RESULT, Call, Request
from scarc.rules.context import EXAMPLE_CONTEXT, EXAMPLE_NOW, FOLDERS
from scarc.rules.model import ORDER_OPS, Move, Now, Past, Step, Subject, Variable, constant
from scarc.rules.values import Json, number_of, text_of
from scarc.rules.views import PARSING_VIEWS, VIEWS, path_spellings
from scarc.rules.views.shell.rendering import invalid_script

if TYPE_CHECKING:
    from scarc.rules.views.view import Rendering, Spellings

BROKEN_ARGUMENTS = "{not JSON"

_THERE = Demand(EXISTS, TRUE)
_VIEWS = (*PARSING_VIEWS, Move.PATH)
_OTHER_FOLDERS = [("/srv/app", "/root"), ("/", "/root"), ("/home/user/app", "/home/user")]
_NOW = Subject((), Now())
_LONGEST = 100_000  # characters or elements that an example may be padded to


class _Need(NamedTuple):
    """A claim or a fact, with the steps that are still to be taken from the value being built."""

    steps: tuple[Step, ...]
    domain: Domain
    demand: Demand
    reach: Literal["one", "some", "every", "present", "undecided", "unreadable"]
    value: Json = None  # the very scalar, where one has been chosen

    def stepped(self) -> _Need:
        return _Need(self.steps[1:], *self[1:])

    def starts_with(self, step: Step) -> bool:
        return self.steps[:1] == (step,)

    @property
    def wants_a_value(self) -> bool:
        if self.reach not in ("one", "every"):
            return True
        if self.reach == "every" and Move.EACH in self.steps:
            return False
        return not self.demand.is_met(0 if Move.LEN in self.steps else None)


def call_in(case: Case, ground: Ground, rng: Random | None = None) -> Request:
    """The plainest call, or with `rng` a different one each time. The case has no listing."""
    return _Builder(case, rng).call(ground)


class _Builder:
    def __init__(self, case: Case, rng: Random | None) -> None:
        self._rng = rng
        self._linked = linked_values(case, rng)
        self._claims = [
            claim
            for claim in case.claims
            if not (claim.cell.total or claim.cell.test or claim.cell in self._linked)
        ]
        self._facts = case.facts
        self._folders: Folders = EXAMPLE_FOLDERS
        self._context: dict[str, Json] = {}
        self._undecided = {f.subject for f in case.facts if f.kind == "undecided" and f.holds}

    def call(self, ground: Ground) -> Request:
        if self._rng and self._rng.random() < 0.15 and self._minds_folders():
            self._folders = self._rng.choice(_OTHER_FOLDERS)
        cwd, home = (
            self._given(name, folder) for name, folder in zip(FOLDERS, self._folders, strict=True)
        )
        self._folders = cwd, home
        tool = self._given("tool", "tool")
        project = self._given("project", cwd)
        self._folders = project, home
        self._context = {"cwd": cwd, "home": home, "tool": tool, "project": project}
        for variable in self._variables():
            self._context[variable.name] = self._variable(variable)
        is_broken = Subject(()) in self._undecided
        args = BROKEN_ARGUMENTS if is_broken else self._object(self._needs(None))
        args = _as_json(args)
        now = self._linked.get(cell_for(_NOW), EXAMPLE_NOW)
        self._context |= {} if now == EXAMPLE_NOW else {"now": as_time(now)}
        usual = {"tool": tool, "project": self._context["cwd"], **EXAMPLE_CONTEXT}
        context = {k: v for k, v in self._context.items() if k not in usual or usual[k] != v}
        request = Request(tool, args, context=_as_json(context) or None)
        calls = {one: self._earlier(one, request, now) for one in dict.fromkeys(ground.run)}
        # Any result is also seen, and must not displace the one that is meant to be the latest.
        run = ground.run if calls and self._coin(False) else sorted(ground.run, key=_is_seen)
        after = [calls[element] for element in run]
        if not ground.needs_results:
            after = [call._replace(result=NO_RESULT) for call in after]
        if after and self._rng and self._rng.random() < 0.1:
            at = self._rng.randrange(len(after))
            after[at] = after[at]._replace(status="unknown", result=NO_RESULT)
        return request._replace(after=tuple(after))

    def _earlier(self, element: Subject, request: Request, now: Json) -> Call:
        """The call that is this element of a list of the run, or has it as its result."""
        past = element.root
        assert isinstance(past, Past)
        needs = [one.stepped() for one in self._needs(past) if one.starts_with(element.steps[0])]
        call = Call(past.tools[0], {}, "failure" if past.name == "failed" else "ok")
        if _is_seen(element):
            is_unsupplied = element in self._undecided
            needs = [need for need in needs if not need.starts_with(Move.LEN)]
            return call if is_unsupplied else call._replace(result=_as_json(self._object(needs)))

        def under(key: str) -> list[_Need]:
            return [need.stepped() for need in needs if need.starts_with(key)]

        args = _as_json(self._object(under("args")))
        if element.then("args") in self._undecided:
            args = BROKEN_ARGUMENTS
        elif not all(need.demand.is_met(args == request.args) for need in under("same")):
            args = {**args, "other": 1} if args == request.args else request.args
        if element.then("result") not in self._undecided:
            result = _as_json(self._value(under("result")))
            call = call if call.failed and result is None else call._replace(result=result)
        if (time := self._linked.get(cell_for(element.then("time")), now)) != now:
            at = _as_json(as_time(time))
            call = call._replace(time=at) if type(at) is str else call._replace(context={"now": at})
        error = self._value(under("error"))
        return call._replace(args=args, error=error if isinstance(error, str) else "")

    def _coin(self, usually: bool) -> bool:
        return usually != (self._rng is not None and self._rng.random() < 0.3)

    def _minds_folders(self) -> bool:
        return any(Move.PATH in claim.cell.subject.steps for claim in self._claims)

    def _given(self, name: str, usual: str) -> str:
        demands = [need.demand for need in self._needs(Variable(name)) if not need.steps]
        if all(demand.is_met(usual) for demand in demands):
            return usual
        domain = domain_of(Subject((), Variable(name)))
        return text_of(next(values(domain, demands, self._folders, self._rng), usual))

    def _variables(self) -> list[Variable]:
        roots = [fact.subject.root for fact in self._facts]
        roots += [cell.subject.root for cell in self._linked]
        for cell, demand, _ in self._claims:
            roots += [cell.subject.root, demand.check.variable]
        return [
            root
            for root in dict.fromkeys(roots)
            if isinstance(root, Variable) and root not in (*ALWAYS_SUPPLIED, ABSENT.root)
            if Subject((), root) not in self._undecided
        ]

    def _variable(self, variable: Variable) -> Json:
        needs = self._needs(variable)
        uses = [claim for claim in self._claims if claim.demand.check.variable == variable]
        if not uses or _any_wanted(needs):
            return self._value(needs, is_required=self._coin(True))
        check = uses[0].demand.check
        usual = 100 if check.op in ORDER_OPS else "/srv/shared" if check.on_path else "mine"
        if self._rng is None:
            return usual
        cells = {claim.cell for claim in uses}
        beside = [claim.demand.check for claim in self._claims if claim.cell in cells]
        pool = [value for one in beside if not one.is_truth for value in one.constants]
        return self._rng.choice([usual, usual, [], "", "/", 0, 10**6, *pool])

    def _needs(self, root: Variable | Past | None) -> list[_Need]:
        needs = [
            _Need(claim.cell.subject.steps, claim.cell.domain, self._bound(claim), claim.reach)
            for claim in self._claims
            if claim.cell.subject.root == root
        ]
        for kind, subject, holds in self._facts:
            if holds and subject.root == root and kind != "lacking" and kind != "too long":
                needs.append(_Need(subject.steps, domain_of(subject), _THERE, kind))
        for cell, value in self._linked.items():
            if cell.subject.root == root and value is not None:
                needs.append(_need_of(cell, value))
        return needs

    def _bound(self, claim: Claim) -> Demand:
        """A comparison with `$NAME`, as one with the value that it has been given."""
        check, allowed = claim.demand
        given = self._context.get(check.variable.name) if check.variable else None
        if check.op in ORDER_OPS and isinstance(given, str | int | float):
            given = number_of(given)
        elif check.op != "==" and isinstance(given, int | float):
            given = text_of(given)
        if not isinstance(given, str | int | float) or given in (inf, -inf):
            return claim.demand
        bound = checks_for(check.op, constant(given), check.lowered, check.on_path)
        return Demand(next(bound), allowed)

    def _value(self, needs: list[_Need], *, is_required: bool = False) -> Json:
        needs = [need.stepped() if need.starts_with(Move.LOWER) else need for need in needs]
        if not is_required and not _any_wanted(needs):
            return None
        sizes = [need.demand for need in needs if need.starts_with(Move.LEN)]
        needs = [need for need in needs if not need.starts_with(Move.LEN)]
        placed = [need for need in needs if need.steps and _is_position(need.steps[0])]
        if _any_wanted(placed):
            value: Json = self._list(needs)
        else:
            alone = (need for need in placed if need.steps[0] in (Move.EACH, 0, -1))
            picked = [need for need in needs if need not in placed]
            rest = [*picked, *(need.stepped() for need in alone)]
            value = self._value(rest, is_required=True) if placed else self._single(rest)
        return self._resized(value, sizes, needs) if sizes else value

    def _list(self, needs: list[_Need]) -> list[Json]:
        each = [need.stepped() for need in needs if need.starts_with(Move.EACH)]
        picked = [need for need in needs if not (need.steps and _is_position(need.steps[0]))]
        # A rule that must not block has to allow every element, whichever it picks.
        shared = [need for need in [*each, *picked] if need.reach == "every"]
        picked = [need for need in picked if need.reach != "every"]
        if is_all_picked := self._coin(True):
            shared += [need for need in picked if not need.wants_a_value]
        elements = [[need] for need in each if need.reach != "every"]
        if self._coin(False) and elements:
            elements = [list(chain(*elements))]
        if _any_wanted([need for need in picked if need.reach != "present"]) or not is_all_picked:
            elements = [picked + one for one in elements] if self._coin(False) else elements
            elements.append(picked)
        indexed: dict[int, list[_Need]] = {}
        for need in needs:
            if need.steps and isinstance(need.steps[0], int) and abs(need.steps[0]) < _LONGEST:
                indexed.setdefault(need.steps[0], []).append(need.stepped())
        wanted = [at for at, group in indexed.items() if _any_wanted(group)]
        if elements and indexed and self._coin(False):
            wanted = list(indexed)
        front = [indexed.get(at, []) for at in range(max([-1, *wanted]) + 1)]
        back = [indexed.get(at, []) for at in range(min([0, *wanted]), 0)]
        built = [self._value(one + shared, is_required=True) for one in (*front, *elements, *back)]
        for at in reversed(range(len(front), len(front) + len(elements))):
            others = built[:at] + built[at + 1 :]
            if any(self._will_do(other, elements[at - len(front)]) for other in others):
                built = others
        return built

    def _will_do(self, value: Json, needs: list[_Need]) -> bool:
        return isinstance(value, str) and all(
            not need.steps and need.demand.is_met(value, self._folders) for need in needs
        )

    def _resized(self, value: Json, sizes: list[Demand], needs: list[_Need]) -> Json:
        size = len(value if isinstance(value, list | dict) else text_of(value or ""))
        if all(demand.is_met(size) for demand in sizes):
            return value
        found = values(domain_of(Subject((Move.LEN,))), sizes, self._folders)
        size = min((n for n in map(int, islice(found, 8)) if n <= _LONGEST), default=1)
        if isinstance(value, str) and self._coin(True):
            padded = value.ljust(size, "x")[:size]
            if all(need.demand.is_met(padded) for need in needs if not need.steps):
                is_a_field = any(need.domain.kind == "text" for need in needs)
                if not is_a_field and self._coin(not self._has_view()):
                    return padded
        items = value if isinstance(value, list) else [value]
        return (items + items[-1:] * size)[:size]

    def _has_view(self) -> bool:
        cells = (claim.cell for claim in self._claims if claim.cell.subject != TOOL)
        return any(step in _VIEWS for cell in cells for step in cell.subject.steps)

    def _single(self, needs: list[_Need]) -> Json:
        if _any_wanted([need for need in needs if need.steps and _is_key(need.steps[0])]):
            return self._object(needs)
        here = [need for need in needs if not need.steps]
        views = {
            view: found
            for view in _VIEWS
            if (found := [need.stepped() for need in needs if need.starts_with(view)])
        }
        wanted = [view for view, found in views.items() if _any_wanted(found)]
        if views and not wanted and self._coin(False):
            wanted = list(views)
        if not wanted:
            return self._scalar(here)
        view = self._rng.choice(wanted) if self._rng else wanted[0]
        text = self._through(view, views[view])
        return self._disguised(view, text, here) if isinstance(text, str) else text

    def _object(self, needs: list[_Need]) -> dict[str, Json]:
        members: dict[str, list[_Need]] = {}
        anywhere = []
        for need in needs:
            if need.steps and isinstance(need.steps[0], str):
                members.setdefault(need.steps[0], []).append(need.stepped())
            elif need.steps or need.reach in ("one", "some", "every"):
                anywhere.append(need.stepped() if need.starts_with(Move.ANY) else need)
        wanted = [key for key, group in members.items() if _any_wanted(group)]
        if self._coin(True):
            for key in wanted:
                members[key] += [need for need in anywhere if not need.wants_a_value]
        if _any_wanted(anywhere):
            key = wanted[0] if wanted and self._coin(False) else "text"
            members[key] = members.get(key, []) + anywhere
        built = {
            key: self._value(group, is_required=self._rng is not None and self._rng.random() < 0.15)
            for key, group in members.items()
        }
        return {key: value for key, value in built.items() if value is not None}

    def _scalar(self, needs: list[_Need]) -> Json:
        if chosen := [need.value for need in needs if need.value is not None]:
            return chosen[0]
        domain = next((need.domain for need in needs if need.domain != Domain()), Domain())
        demands = [need.demand for need in needs if need.reach != "present"]
        found = next(values(domain, demands, self._folders, self._rng), None)
        return [None] if found is None and len(demands) < len(needs) else found

    def _through(self, view: Move, needs: list[_Need]) -> Json:
        """A text that the view reads as the needs say."""
        if view is Move.PATH:
            path = Domain("path")._replace(fillers=domain_of(Subject((view,))).fillers)
            return self._value([_Need((), path, _THERE, "every"), *needs], is_required=True)
        rendering = _rendering(view)
        own = {need.reach for need in needs if not any(step in _VIEWS for step in need.steps)}
        if "undecided" in own:
            return rendering.UNREADABLE_TEXT
        needs = [need for need in needs if need.steps or need.reach != "unreadable"]
        for name, field in VIEWS[view].fields.items():
            domain, how_often = domain_of(Subject((view, name))), field.in_examples
            if how_often == "always" or (how_often == "usually" and self._coin(True)):
                needs.append(_Need((name,), domain, _THERE, "every"))
            elif how_often == "sometimes" and self._coin(False):
                steps = (name, 0 if self._coin(False) else Move.EACH) if field.is_list else (name,)
                needs.append(_Need(steps, domain, _THERE, "some"))
        fields = self._value(needs, is_required=True)
        listed = fields if isinstance(fields, list) else [fields]
        records: list[dict[str, Json]] = [one for one in listed if isinstance(one, dict)]
        records = records or [{}]
        if view is Move.SHELL and ("unreadable" in own or _is_undecided(fields)):
            return invalid_script(records)
        if _is_undecided(fields):
            return rendering.UNREADABLE_TEXT
        return rendering.render(records, self._coin)

    def _disguised(self, view: Move, text: str, here: list[_Need]) -> Json:
        """The text, changed as little as the tests on it as it stands require."""
        demands = [need.demand for need in here]
        domain = next((need.domain for need in here if need.domain != Domain()), Domain())
        cwd = self._folders[0].rstrip("/") + "/"
        if view is Move.PATH and text.startswith(cwd) and self._coin(True):
            short = text.removeprefix(cwd)
            if short[:1] not in ("", "~", "-") and all(one.is_met(short) for one in demands):
                return short
        spellings: Spellings = path_spellings if view is Move.PATH else _rendering(view)
        plain = [text, *spellings.respellings(text)]
        raw = map(text_of, islice(values(domain, demands, self._folders, self._rng), 2))
        mixed = (
            one
            for other in raw
            for one in chain(*(spellings.carrying(p, other) for p in plain[:2]))
        )
        fitting = (one for one in chain(plain, mixed) if all(d.is_met(one) for d in demands))
        skipped = self._rng.randrange(5) if self._rng and demands and self._coin(False) else 0
        if found := list(islice(fitting, skipped + 1)):
            return found[-1]
        if view is Move.PATH and all(one.is_met(".") for one in demands):
            self._context["cwd"] = text
            return "."
        if view is Move.SHELL:  # a list of words is one command to the view, and texts to the rest
            return [*text.split(" "), self._scalar(here)]
        return text


def _is_seen(element: Subject) -> bool:
    return isinstance(element.root, Past) and element.root.name == "seen"


def _need_of(cell: Cell, value: Json) -> _Need:
    steps = cell.subject.steps
    if steps[-1:] == (Move.TIME,):
        steps, value = steps[:-1], as_time(value)
    if value is UNREADABLE or value in (inf, -inf):
        return _Need(steps, cell.domain, _THERE, "one", value)
    check = next(checks_for("==", constant(value), False, cell.domain.kind == "path"), EXISTS)
    return _Need(steps, cell.domain, Demand(check, TRUE), "one", value)


def _rendering(view: Move) -> Rendering:
    rendering = VIEWS[view].rendering
    assert rendering is not None
    return rendering()


def _is_key(step: Step) -> bool:
    return isinstance(step, str) or step is Move.ANY


def _is_position(step: Step) -> bool:
    return isinstance(step, int) or step is Move.EACH


def _any_wanted(needs: list[_Need]) -> bool:
    return any(need.wants_a_value for need in needs)


def _is_undecided(value: Json) -> bool:
    if isinstance(value, list | dict):
        return any(map(_is_undecided, value.values() if isinstance(value, dict) else value))
    return value is UNREADABLE


def _as_json(value: Json) -> Json:
    """JSON has no undecided value, and spells infinity as a number too large to hold."""
    if isinstance(value, dict):
        return {key: _as_json(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_as_json(part) for part in value]
    if value in (inf, -inf):
        return text_of(value).replace("Infinity", "1e999")
    return None if value is UNREADABLE else value
