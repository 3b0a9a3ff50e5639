"""Whether one scalar can meet several demands, and which do.

"Impossible" is only ever said with a reason that holds for every value and every context. Z3 is
asked last: when the demands are on text, no quick argument applies and no sample meets them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain, pairwise, takewhile
from typing import TypeAlias

from scarc.prover.proof import pattern_tree as tree
from scarc.prover.proof.checks import (
    EVERY_OUTCOME,
    EXAMPLE_FOLDERS,
    FALSE,
    SPELLS_A_NUMBER,
    TRUE,
    UNDECIDED,
    Check,
    Demand,
    Folders,
    check_for,
)
from scarc.prover.proof.domains import FOLDER, ROOT, Domain
from scarc.prover.proof.text_solver import Wanted, solve
from scarc.rules.model import ORDER_OPS
from scarc.rules.pattern_syntax import required_literals, tokens
from scarc.rules.patterns import escape, searcher
from scarc.rules.values import Json, Undecided, number_of, text_of
from scarc.rules.views.path import is_under

Demands: TypeAlias = frozenset[Demand]
# Values that may meet some demands. One that does saves asking Z3; none can make a proof.
Guess: TypeAlias = Callable[[Domain, Sequence[Demand], Folders], Iterable[Json]]

UNREADABLE = Undecided("a view could not read its input")

# Every other scalar answers all tests as the string of its text does.
_UNLIKE_STRINGS: dict[str, tuple[Json, ...]] = {
    "scalar": (True, False, math.inf, -math.inf),
    "number": (math.inf, -math.inf),
    "truth": (True, False),
}
# With the numbers, these show each way in which a string can spell a number and a truth.
_SPELLINGS = ("1", "0", "true", "false", "x")
_SOME_FOLDER = "/folder"
_SOLVER_ROUNDS = 3
_AND_BELOW = "(?:/.*)?$"  # how the pattern of a glob with `/**` at its end, or of `under`, ends


@lru_cache(maxsize=65536)
def is_plainly_impossible(domain: Domain, demands: Demands) -> bool:
    merged = merged_demands(demands)
    if _contradict(merged):
        return True
    if any(meets(value, merged) for value in _odd_values(domain)):
        return False
    if domain.kind == "truth" or any(_wants_no_string(one) for one in merged):
        return True
    free = [one for one in merged if not one.check.base]
    listed = _listed(free)
    if listed is not None:
        texts = listed.texts(EXAMPLE_FOLDERS)
        return not any(meets(one, free) and (listed.lowered or is_in(domain, one)) for one in texts)
    if not _spellings(domain, free) or _is_forced_to_match(free):
        return True
    return any(
        all(is_plainly_impossible(domain, frozenset(one)) for one in _rebased(merged, base))
        for base in _bases(merged)
    )


@lru_cache(maxsize=65536)
def is_impossible(domain: Domain, demands: Demands, guess: Guess) -> bool:
    if is_plainly_impossible(domain, demands):
        return True
    merged = merged_demands(demands)
    found = chain(_odd_values(domain), guess(domain, merged, EXAMPLE_FOLDERS))
    if any(is_in(domain, value) and meets(value, merged) for value in found):
        return False
    free = [one for one in merged if not one.check.base]
    if solved(domain, free, EXAMPLE_FOLDERS) is None:
        return True
    return any(_is_impossible_from(base, domain, merged, guess) for base in _bases(merged))


def merged_demands(demands: Iterable[Demand]) -> list[Demand]:
    """One demand for each check, in an order that is the same on every run."""
    allowed: dict[Check, int] = {}
    for check, outcomes in demands:
        allowed[check] = allowed.get(check, EVERY_OUTCOME) & outcomes
    return [Demand(check, allowed[check]) for check in sorted(allowed, key=lambda c: c.order)]


def meets(value: Json, demands: Sequence[Demand], folders: Folders = EXAMPLE_FOLDERS) -> bool:
    return all(check.outcome(value, folders) & allowed for check, allowed in demands)


def is_in(domain: Domain, value: Json) -> bool:
    if value is None or value is UNREADABLE or domain.kind in ("scalar", "truth"):
        return True
    if domain.kind == "number":
        return not isinstance(value, bool) and number_of(value) is not None
    if not isinstance(value, str) and (domain.kind != "count" or isinstance(value, bool)):
        return False
    return not domain.shape or searcher(domain.shape)(text_of(value))


def _odd_values(domain: Domain) -> list[Json]:
    """The values that no string stands for."""
    odd: list[Json] = [None] * domain.may_be_absent + [UNREADABLE] * domain.may_be_undecided
    return [*odd, *_UNLIKE_STRINGS.get(domain.kind, ())]


def _contradict(demands: list[Demand]) -> bool:
    """Whatever `$v` holds, `x >= $v` is at least as true as `x > $v`."""
    allowed = dict(demands)
    for check, outcomes in demands:
        if check.variable and check.op in ("<", ">"):
            looser = check_for("<=" if check.op == "<" else ">=", check.operand, check.lowered)
            least_true = outcomes & -outcomes
            if least_true > allowed.get(looser, EVERY_OUTCOME):
                return True
    return not all(allowed.values())


def _wants_no_string(demand: Demand) -> bool:
    check = demand.check
    if check.variable or not check.constants:
        return not demand.is_met("x")
    return demand.allowed == UNDECIDED and check.op not in ORDER_OPS


def _listed(demands: list[Demand]) -> Check | None:
    """An equality whose texts stand for every string that could do."""
    is_all_lowered = all(one.check.lowered or not one.check.constants for one in demands)
    lists = [
        check
        for check, allowed in demands
        if check.op == "in" and check.is_textual and not allowed & FALSE
        if not check.lowered or is_all_lowered
    ]
    return min(lists, key=lambda check: len(check.constants), default=None)


def _spellings(domain: Domain, demands: list[Demand]) -> set[bool]:
    """Whether a string that meets the demands on numbers and truths spells a number, or none."""
    numeric = [one for one in demands if one.check.is_numeric]
    truths = [one for one in demands if one.check.is_truth]
    if not numeric and not truths:
        return {True, False}
    is_count = domain.kind == "count"
    spelled = _SPELLINGS[:2] if is_count or domain.kind == "number" else _SPELLINGS
    found = {number_of(text) is not None for text in spelled if meets(text, numeric + truths)}
    # A fraction has no text to lower, and lowering changes no string's number.
    as_written = [Demand(check_for(c.op, c.operand), allowed) for c, allowed in numeric]
    if meets("x", truths) and any(
        meets(point, as_written) for point in landmarks(numeric, counts=is_count)
    ):
        found.add(True)
    return found


def landmarks(demands: Sequence[Demand], *, counts: bool) -> list[Fraction]:
    """A number from each stretch on which all the numeric demands agree."""
    numeric = (one.check for one in demands if one.check.is_numeric)
    bounds = sorted({Fraction(bound) for check in numeric for bound in check.constants})
    whole = {math.floor(bound) + step for bound in bounds for step in (-1, 0, 1)}
    points = [Fraction(number) for number in sorted(whole | (set() if bounds else {1}))]
    if counts:
        return [*(point for point in points if point > 0), Fraction(0)]
    return [*points, *bounds, *((low + high) / 2 for low, high in pairwise(bounds))]


def _is_forced_to_match(demands: list[Demand]) -> bool:
    """The common cases of one pattern inside another: a folder in a folder, a text in a text."""
    refused = [one.check for one in demands if one.check.is_textual and not one.allowed & TRUE]
    for wanted in (one.check for one in demands if one.check.is_textual and one.is_positive):
        for check in refused:
            if check.lowered != wanted.lowered:
                continue
            if check.op == wanted.op == "under":
                (inner,), (outer,) = wanted.texts(EXAMPLE_FOLDERS), check.texts(EXAMPLE_FOLDERS)
                if "**" not in (inner[:2], outer[:2]) and is_under(inner, outer):
                    return True
            elif _is_unanchored(check):
                if TRUE in map(check.outcome, _literal_runs(wanted)):
                    return True
            elif _holds_folder_of(check, wanted):
                return True
    return False


def _holds_folder_of(outer: Check, inner: Check) -> bool:
    """A glob that ends in `/**` and fits a folder fits all that is in it."""
    if outer.op not in ("like", "under") or inner.op != "like":
        return False
    regex = outer.regex(EXAMPLE_FOLDERS) or ""
    folder, slash, _ = _literal_start(inner).rpartition("/")
    return bool(slash) and regex.endswith(_AND_BELOW) and searcher(regex)(folder)


@lru_cache(maxsize=4096)
def _literal_start(glob: Check) -> str:
    pattern = _pattern(glob)
    parts = pattern.parts[1:] if isinstance(pattern, tree.Sequence) else ()
    letters = (isinstance(part, tree.Characters) and part.only for part in parts)
    return "".join(map(str, takewhile(bool, letters)))


def _pattern(check: Check) -> tree.Pattern | None:
    return tree.parse_pattern(check.regex(EXAMPLE_FOLDERS) or "")


@lru_cache(maxsize=4096)
def _is_unanchored(check: Check) -> bool:
    if check.op != "matches":
        return check.op == "contains"
    pattern = _pattern(check)
    return pattern is not None and not tree.anchors_in(pattern)


@lru_cache(maxsize=4096)
def _literal_runs(check: Check) -> list[str]:
    """Texts that every match holds."""
    regex = "" if check.op == "in" else check.regex(EXAMPLE_FOLDERS) or ""
    is_exact = _pattern(check) and not any("i" in (one["on"] or "") for one in tokens(regex))
    clauses = required_literals(regex) if is_exact else []
    return ["", *(clause[0] for clause in clauses if len(clause) == 1)]


def _wanted(demands: Iterable[Demand], folders: Folders) -> Iterator[Wanted]:
    for check, allowed in demands:
        regex = check.regex(folders)
        if regex is not None and allowed & (TRUE | FALSE) != TRUE | FALSE:
            yield Wanted(regex, bool(allowed & TRUE), check.lowered)


def solved(domain: Domain, demands: list[Demand], folders: Folders) -> list[str] | None:
    """A string that meets the demands, if Z3 finds one. None if it proves that there is none."""
    wanted = [*_wanted(demands, folders), *([Wanted(domain.shape)] if domain.shape else [])]
    if len(spellings := _spellings(domain, demands)) == 1:
        wanted.append(Wanted(SPELLS_A_NUMBER, spellings.pop()))
    for _ in range(_SOLVER_ROUNDS):
        is_impossible, text = solve(tuple(wanted))
        if text is None:
            return None if is_impossible else []
        if meets(text, demands, folders):
            return [text]
        wanted.append(Wanted(f"^{escape(text)}$", matches=False))
    return []


def _bases(demands: list[Demand]) -> list[object]:
    """The folders of the context that the path must be in."""
    checks = (one.check for one in demands if one.check.base and one.is_positive)
    return list(dict.fromkeys((check.base, check.lowered) for check in checks))


def _rebased(demands: list[Demand], base: object) -> list[list[Demand]]:
    """Checks from one base see only what follows it, and whether it is a root: so two cases."""
    own = [one for one in demands if (one.check.base, one.check.lowered) == base]
    return [
        [Demand(check.rebased(folder), allowed) for check, allowed in own]
        for folder in (_SOME_FOLDER, "/")
    ]


def _is_impossible_from(base: object, domain: Domain, demands: list[Demand], guess: Guess) -> bool:
    """The path is the base, whatever that is, and a tail that the base's own checks look at."""
    free = [*_wanted((one for one in demands if not one.check.base), EXAMPLE_FOLDERS)]
    heads = [(FOLDER, _SOME_FOLDER), (f"^{ROOT}$", "")]
    for own, (head, stand_in) in zip(_rebased(demands, base), heads, strict=True):
        if is_impossible(domain, frozenset(own), guess):
            continue
        moved = [*_wanted(own, EXAMPLE_FOLDERS), Wanted(domain.shape)]
        wanted = [Wanted(head, part="head"), Wanted(f"^{stand_in}$", part="stand_in"), *free]
        wanted += [one._replace(part="moved") for one in moved]
        if not free or not solve(tuple(wanted)).is_impossible:
            return False
    return True
