"""Where a pattern goes beyond an edit of it, by their alternatives alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from scarc.rules.limits import MAX_DEPTH
from scarc.rules.pattern_syntax import tokens


def pattern_beyond(own: str, other: str) -> str | None:
    """A part of `own` that matches all that it does and `other` does not. None if nothing is so."""
    flags = [[one for one in tokens(regex) if one["scope"] == ")"] for regex in (own, other)]
    starts = {"".join(one[0] for one in found) for found in flags}
    # Flags that are set halfway outlast their alternative.
    is_halfway = any(one.start() for found in flags for one in found)
    # A repeat after an empty quotation belongs to what is before that.
    if len(starts) > 1 or is_halfway or r"\Q\E" in own:
        return own
    (start,) = starts
    rest = _beyond(own.removeprefix(start), other.removeprefix(start), MAX_DEPTH)
    return None if rest is None else start + rest


def _beyond(own: str, other: str, depth: int) -> str | None:
    ours, theirs = _alternatives(own), _alternatives(other)
    extra = [one for one in ours if one not in theirs]
    missing = [one for one in theirs if one not in ours]
    if len(extra) == len(missing) == 1 and depth:
        groups = {(before, after): inside for before, inside, after in _groups(missing[0])}
        for before, inside, after in _groups(extra[0]):
            if (before, after) in groups:
                found = _beyond(inside, groups[before, after], depth - 1)
                repeat = next((one["repeat"] for one in tokens(after[1:])), None) or ""
                if found is None:
                    return None
                # A group that repeats may mix the new alternative with the others.
                if repeat in ("", "?"):
                    return f"{before}{found}){after[1 + len(repeat) :]}"
    return "|".join(extra) if extra else None


def _outermost(regex: str) -> Iterator[re.Match[str]]:
    """The tokens that no group holds."""
    depth = 0
    for token in tokens(regex):
        depth -= 1 if token["close"] else 0
        if not depth:
            yield token
        depth += 1 if token["open"] or token["flags"] else 0


def _alternatives(regex: str) -> list[str]:
    bars = [token.start() for token in _outermost(regex) if token["bar"]]
    spans = zip([-1, *bars], [*bars, len(regex)], strict=True)
    return [regex[start + 1 : end] for start, end in spans]


def _groups(regex: str) -> Iterator[tuple[str, str, str]]:
    """What is before, inside and after each outermost pair of parentheses."""
    for opening, token in pairwise(_outermost(regex)):
        if token["close"]:
            start, end = opening.end(), token.start()
            yield regex[:start], regex[start:end], regex[end:]
