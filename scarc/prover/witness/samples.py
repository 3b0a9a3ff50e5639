"""Scalars that are likely to meet some demands, the most readable first."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, permutations
from random import Random

from scarc.prover.proof import pattern_tree as tree
from scarc.prover.proof.checks import TRUE, UNDECIDED, Demand, Folders
from scarc.prover.proof.domains import Domain
from scarc.prover.proof.scalars import (
    UNREADABLE,
    is_in,
    is_plainly_impossible,
    landmarks,
    meets,
    merged_demands,
    solved,
)
from scarc.prover.proof.text_solver import READABLE
from scarc.rules.model import ORDER_OPS
from scarc.rules.values import Json, text_of
from scarc.rules.views.path import resolve

_WORDS = "app build cache data docs item log main notes order report src temp test user web".split()
# What varied samples are told apart by.
MADE_UP_WORD = re.compile(rf"(?:{'|'.join(_WORDS)})\d\d?")

_TRUTH_SPELLINGS = ("true", "false", "yes", "no", "1", "0", " on", "OFF")
_SURROUNDINGS = ("{}x", "x{}", "{} x", "x {}", "{}/x", "/x/{}", "x{}x", "{}/x/y", "{}.x", "{}\n")
_RANDOM_ROUNDS = 6
_MOST_ROUNDS = 200


def values(
    domain: Domain, demands: Iterable[Demand], folders: Folders, rng: Random | None = None
) -> Iterator[Json]:
    """Present values that meet the demands. Those that leave a test undecided come last."""
    merged = merged_demands(demands)
    if is_plainly_impossible(domain._replace(may_be_absent=False), frozenset(merged)):
        return
    undecided, is_found = [], False
    for value in samples(domain, merged, folders, rng):
        if is_in(domain, value) and meets(value, merged, folders):
            is_found = True
            if any(one.check.outcome(value, folders) == UNDECIDED for one in merged):
                undecided.append(value)
            else:
                yield value
    yield from undecided
    if not is_found:
        yield from solved(domain, merged, folders) or ()
    if domain.may_be_undecided and meets(UNREADABLE, merged):
        yield UNREADABLE


def samples(
    domain: Domain, demands: Sequence[Demand], folders: Folders, rng: Random | None = None
) -> Iterator[Json]:
    """Guesses, which are not checked. With `rng`, other values come first each time."""
    if domain.kind == "truth":
        yield from (False, True)
        return
    if domain.kind in ("count", "number") or any(_is_about_numbers(one) for one in demands):
        yield from _numbers(domain, demands, rng)
    if any(one.check.is_truth for one in demands):
        yield from (True, False, *_TRUTH_SPELLINGS)
    for text in _texts(domain, demands, folders, rng):
        yield resolve(text, *folders) if domain.kind == "path" else text
    yield from (True, False, 0, 1, math.inf, -math.inf)


def _is_about_numbers(demand: Demand) -> bool:
    return demand.check.is_numeric or demand.check.op in ORDER_OPS


def _numbers(domain: Domain, demands: Sequence[Demand], rng: Random | None) -> Iterator[Json]:
    points = landmarks(demands, counts=domain.kind == "count")
    numbers = [int(p) if p.denominator == 1 else float(p) for p in points if abs(p) < 10**300]
    numbers += [int(point) for point in points if 10**300 <= abs(point) < 10**4000]
    for _ in range(_RANDOM_ROUNDS if rng and numbers else 0):
        assert rng is not None
        number = rng.choice(numbers)
        yield number + rng.choice([rng.randint(-9, 9), rng.randint(-999, 999)])
    yield from numbers
    for spelling in ("{}", "{}.0", " {}", "+{}", "0{}", "{}e0"):
        yield from (spelling.format(text_of(number)) for number in numbers)


def _texts(
    domain: Domain, demands: Sequence[Demand], folders: Folders, rng: Random | None
) -> Iterator[str]:
    wanted = [one.check for one in demands if one.is_positive and one.allowed & TRUE]
    for check in wanted:
        if check.op == "in" and check.is_textual:
            texts = check.texts(folders)
            yield from rng.sample(texts, len(texts)) if rng else texts
            yield from map(str.upper, texts) if check.lowered else ()
            return
    regexes = [*filter(None, (check.regex(folders) for check in wanted))]
    patterns = [found for regex in regexes if (found := tree.parse_pattern(regex))]
    chance = rng
    # Few alternatives of one long pattern fit another, and Z3 takes seconds to find them.
    alternatives = sum(regex.count("|") for regex in regexes) if len(regexes) > 1 else 0
    for attempt in range(min(_RANDOM_ROUNDS + 2 * alternatives, _MOST_ROUNDS)):
        pieces = [_instance(pattern, chance) for pattern in patterns]
        texts = list(_combined(pieces)) if pieces else [*domain.fillers, ""]
        if rng:
            word = rng.choice(_WORDS) + str(rng.randrange(100))
            yield rng.choice(_SURROUNDINGS[:-1]).replace("x", word).format(texts[0] * bool(pieces))
        yield from texts
        yield from (around.format(text) for around in _SURROUNDINGS for text in texts[:2])
        yield from (texts[0].upper(), texts[0].title())
        chance = chance or Random(attempt)
        # Most values have their field's shape unasked, so that is only added later.
        if attempt == 1 and len(patterns) == 1 and domain.kind == "text" and domain.shape:
            patterns += filter(None, [tree.parse_pattern(domain.shape)])


def _combined(pieces: list[str]) -> Iterator[str]:
    yield from pieces
    if len(pieces) > 1:
        for order in islice(permutations(pieces), 6):
            yield from (glue.join(order) for glue in (" ", "", "/"))


def _instance(pattern: tree.Pattern, rng: Random | None) -> str:
    """A text that matches, if the anchors happen to hold."""
    match pattern:
        case tree.Characters():
            readable = _readable(pattern)
            return rng.choice(readable) if rng else readable[0]
        case tree.Sequence(parts):
            return "".join(_instance(part, rng) for part in parts)
        case tree.Choice(parts):
            return _instance(rng.choice(parts) if rng else parts[0], rng)
        case tree.Repeat(part, least, most):
            is_wildcard = isinstance(part, tree.Characters) and "x" in part and "." in part
            count = least + rng.choice([0, 1, 1, 2, 3]) if rng else max(least, is_wildcard)
            count = count if most is None else min(count, most)
            return "".join(_instance(part, rng) for _ in range(count))
    return ""


@lru_cache(maxsize=4096)
def _readable(characters: tree.Characters) -> list[str]:
    if only := characters.only:
        return [only]
    held = [char for char in dict.fromkeys(READABLE) if char in characters]
    plain = [char for char in held if char.isalnum() and char.isascii()]
    spaces = [char for char in held if char == " "]
    return plain or spaces or held or [chr(low) for low, _ in characters.ranges[:8]] or [""]
