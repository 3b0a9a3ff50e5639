"""What a test asks of one scalar, apart from where in the call that scalar is."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from scarc.rules.comparison import PATH_OPS, Judge, judge_for
from scarc.rules.context import EXAMPLE_CONTEXT
from scarc.rules.model import (
    ORDER_OPS,
    Move,
    Op,
    Operand,
    Subject,
    Test,
    Truth,
    Variable,
    constants_of,
)
from scarc.rules.patterns import escape, glob_regex
from scarc.rules.reading import Reading
from scarc.rules.values import DECIMAL, TRUTHS, Json, Undecided, text_of
from scarc.rules.views.path import depends_on_context, path_glob_regex, resolve_operand

# Outcomes, as bits of a set of them.
FALSE, UNDECIDED, TRUE = 1, 2, 4
EVERY_OUTCOME = FALSE | UNDECIDED | TRUE

Folders: TypeAlias = tuple[str, str]  # `$cwd` and `$home`
Base: TypeAlias = tuple[str, int]  # "." or "~", and how many folders above it

EXAMPLE_FOLDERS: Folders = EXAMPLE_CONTEXT["cwd"], EXAMPLE_CONTEXT["home"]

_SPACES = "[" + "".join(f"\\x{{{code:x}}}" for code in range(0x3001) if chr(code).isspace()) + "]*"
SPELLS_A_NUMBER = f"^{_SPACES}(?:{DECIMAL.pattern}){_SPACES}$"


class Check:
    """Made by `check_for`, so equal checks are one object. `==` is written as `in`."""

    def __init__(self, op: Op, operand: Operand, lowered: bool, on_path: bool) -> None:
        self.op, self.operand, self.lowered, self.on_path = op, operand, lowered, on_path
        self.order = repr((op, operand, lowered))
        self.variable = operand if isinstance(operand, Variable) else None
        self.constants: tuple[Json, ...] = constants_of(operand)
        first = self.constants[0] if self.constants else None
        self.is_textual = isinstance(first, str)
        self.is_truth = isinstance(first, Truth)
        self.is_numeric = first is not None and all(
            type(one) in (int, float) for one in self.constants
        )
        self.base = base_of(self._folded(str(first))) if on_path and self.is_textual else None

    @cached_property
    def _judge(self) -> Judge:
        steps: Json = ("x", *[Move.PATH] * self.on_path, *[Move.LOWER] * self.lowered)
        return judge_for(Test(Subject(steps), self.op, self.operand))

    def outcome(self, value: Json, folders: Folders = EXAMPLE_FOLDERS) -> int:
        """The outcomes that it may have: just one, unless it compares with a `$NAME`."""
        if isinstance(value, Undecided):
            return UNDECIDED
        if self.variable:
            return FALSE | TRUE * (value is not None) | UNDECIDED * (self.op in ORDER_OPS)
        if (self.lowered or self.on_path) and value is not None:
            value = self._folded(text_of(value))
        found = self._judge(value, _reading(folders))
        return TRUE if found is True else FALSE if found is False else UNDECIDED

    def texts(self, folders: Folders) -> list[str]:
        """The text operands, resolved where they are paths."""
        if not self.on_path:
            return list(self.constants)
        cwd, home = map(self._folded, folders)
        return [resolve_operand(self._folded(text), cwd, home) for text in self.constants]

    def regex(self, folders: Folders) -> str | None:
        """The pattern of the strings for which it is true, where that is known."""
        if self.is_truth:
            wanted = [word for word, truth in TRUTHS.items() if Truth(truth) in self.constants]
            words = ("".join(f"[{char}{char.upper()}]" for char in word) for word in wanted)
            return f"^{_SPACES}(?:{'|'.join(words)}){_SPACES}$"
        if not self.is_textual:
            return None
        text: str = self.constants[0]
        if self.op == "in":
            return f"^(?:{'|'.join(map(escape, self.texts(folders)))})$"
        if self.op == "like" and self.on_path:
            return path_glob_regex(self._folded(text), *map(self._folded, folders))
        if self.op == "under":
            (folder,) = self.texts(folders)
            if folder.startswith("**"):
                return glob_regex(folder.rstrip("/") + "/**")
            return "^" + escape(folder) + ("" if folder.endswith("/") else "(?:/.*)?$")
        if self.op == "matches":
            return text
        return glob_regex(text) if self.op == "like" else escape(text)

    def rebased(self, folder: str) -> Check:
        """The same check, if its base were this folder."""
        own = (_split(self._folded(text))[1] for text in self.constants)
        paths = tuple(posixpath.join(folder, one) for one in own)
        return check_for(self.op, paths if self.op == "in" else paths[0], self.lowered, True)

    def _folded(self, text: str) -> str:
        return text.lower() if self.lowered else text


class Demand(NamedTuple):
    """A check, and the outcomes that will do."""

    check: Check
    allowed: int

    def is_met(self, value: Json, folders: Folders = EXAMPLE_FOLDERS) -> bool:
        return bool(self.check.outcome(value, folders) & self.allowed)

    @property
    def is_positive(self) -> bool:
        return not self.allowed & FALSE


_checks: WeakValueDictionary[object, Check] = WeakValueDictionary()


def check_for(op: Op, operand: Operand, lowered: bool = False, on_path: bool = False) -> Check:
    key = op, operand, lowered, on_path
    return _checks.get(key) or _checks.setdefault(key, Check(*key))


EXISTS = check_for("exists", None)


def checks_for(op: Op, operand: Json, lowered: bool, is_path: bool) -> Iterator[Check]:
    """Checks that, joined by `or`, are the test. A list is split into values of one kind."""
    on_path = is_path and op in PATH_OPS
    if op == "exists":
        yield EXISTS
    elif isinstance(operand, Variable) or op not in ("==", "in"):
        yield check_for(op, operand, lowered, on_path)
    else:
        kinds: dict[object, dict[Json, None]] = {}
        for one in operand if op == "in" else (operand,):
            if not on_path:
                kinds.setdefault((isinstance(one, str), isinstance(one, Truth)), {})[one] = None
            elif isinstance(one, str):
                kinds.setdefault(base_of(one.lower() if lowered else one), {})[one] = None
        for values in kinds.values() or [{}]:
            yield check_for("in", tuple(values), lowered, on_path)


def base_of(path: str) -> Base | None:
    """The folder of the context from which a path starts."""
    return _split(path)[0] if depends_on_context(path) else None


def _split(path: str) -> tuple[Base, str]:
    segments = path.replace("\\", "/").split("/")
    start = segments.pop(0) if segments[0] == "~" else "."
    segments = posixpath.normpath("/".join([".", *segments])).split("/")
    above = segments.count("..")
    return (start, above), "/".join(one for one in segments[above:] if one != ".")


@lru_cache(maxsize=64)
def _reading(folders: Folders) -> Reading:
    return Reading("", {}, {"cwd": folders[0], "home": folders[1]})
