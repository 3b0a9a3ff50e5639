"""Tells from the text of a script or a statement that no rule matches it, without parsing it."""

import re
from collections.abc import Callable, Sequence

from scarc.gate.literals import LONGEST_LITERAL, literal_search
from scarc.rules.model import Move, Rule, Test, conjuncts, constants_of
from scarc.rules.values import Json

# Fields whose values stand in the text letter for letter, apart from quotes and case.
_SPELLED_OUT = {
    Move.SHELL: ("program", "executable", "subcommand"),
    Move.SQL: ("tables", "targets", "schemas", "functions"),
}
_WORD = re.compile(r"[\w-]+", re.ASCII)
# With no expansion, escape or comment, and with its quotes closed, a text hides no word.
_PLAIN = re.compile(
    r"""(?:[^'"`$\\{\[#/-]++|'[^'$\\]*+'|"[^"$`\\]*+"|/(?!\*)|-(?!-\s)|\\[;()]|(?<= )\{\}(?= ))*+"""
)


def screen(rules: Sequence[Rule]) -> Callable[[Json], bool]:
    """A test of a call's arguments that is false only where all of the rules are."""
    words: dict[str, set[str]] = {}
    for rule in rules:
        needed = next(filter(None, map(_needed, conjuncts(rule.condition))), None)
        if needed is None:
            return lambda arguments: True
        words.setdefault(needed[0], set()).update(needed[1])
    searches = {key: literal_search(dict.fromkeys(own, True)) for key, own in words.items()}

    def may_match(arguments: Json) -> bool:
        for key, search in searches.items():
            text = arguments.get(key) if isinstance(arguments, dict) else None
            if not isinstance(text, str) or not _PLAIN.fullmatch(text):
                return True
            if any(search(text.replace("'", "").replace('"', "")) or ()):
                return True
        return False

    return may_match


def _needed(test: object) -> tuple[str, list[str]] | None:
    """An argument, and words of which it must hold one."""
    if not isinstance(test, Test) or test.op not in ("==", "in") or test.subject.root:
        return None
    key, view, field = (*test.subject.steps, None, None)[:3]
    values = [one for one in constants_of(test.operand) if isinstance(one, str)]
    is_spelled = isinstance(view, Move) and field in _SPELLED_OUT.get(view, ())
    if (
        not is_spelled
        or not isinstance(key, str)
        or not values
        or not all(map(_WORD.fullmatch, values))
    ):
        return None
    return key, [value.lower()[:LONGEST_LITERAL] for value in values]
