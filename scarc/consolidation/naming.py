"""A name for a merged rule, since its first member's would now tell only part of what it blocks."""

import re
from collections.abc import Sequence
from itertools import takewhile

_MOST_ENDINGS = 3
_LONGEST_NAME = 48
_AND_OTHERS = "_and_others"
_SERIAL = re.compile(r"[A-Za-z]+[\d_]*\d")  # such a name says nothing of what is blocked


def merged_name(names: Sequence[str]) -> str:
    """`no_rm` and `no_dd` give `no_rm_or_dd`. The first name stays if it says enough."""
    first = names[0]
    if first.endswith(_AND_OTHERS) or all(map(_SERIAL.fullmatch, names)):
        return first
    # A name that only adds words to another is a case of it: `no_force_short` of `no_force`.
    known = set(names)
    general = [name for name in names if known.isdisjoint(_stems(name))]
    if len(general) == 1:
        return general[0]
    words = [name.split("_") for name in general]
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))))
    endings = ("_".join(one[shared:]) for one in words[1:])
    name = "_or_".join([general[0], *endings])
    is_short = name.count("_or_") < _MOST_ENDINGS and len(name) <= _LONGEST_NAME
    return name if is_short else first + _AND_OTHERS


def _stems(name: str) -> list[str]:
    return [name[: gap.start()] for gap in re.finditer("_", name)]
