"""SQL that a program builds as text, and then runs."""

from collections.abc import Callable

from scarc.rules.views.sql.tables import qualified_name
from scarc.rules.views.sql.tokens import Token, name_of, word_at

EXECUTES = frozenset({"EXEC", "EXECUTE", "PREPARE"})

_RUNS_ITS_ARGUMENT = frozenset(
    {"immediate", "sp_executesql", "sp_msforeachtable", "sp_msforeachdb"}
)
_BUILDS_TEXT = ("CONCAT", "FORMAT", "STRING_AGG", "GROUP_CONCAT")
_BEFORE_A_VALUE = frozenset({"=", ":=", "+=", "DEFAULT"})
_ENDS_A_VALUE = frozenset({",", "USING", "INTO", "FROM"})


class Variables:
    """The texts that a program's variables hold, with `?` for each part that is not known."""

    def __init__(self, spend: Callable[[str], str]) -> None:
        """`spend` is given each text that is copied, and may refuse it."""
        self._spend = spend
        self._parts: dict[str, list[str]] = {}

    def assign(self, statement: list[Token]) -> None:
        for at, token in enumerate(statement):
            if isinstance(token, str) and token in _BEFORE_A_VALUE:
                name = word_at(statement, at - 1)
                if statement[0] not in ("SET", "SELECT") and not name.startswith("@"):
                    name = _declared(statement, at)
                value = statement[at + 1 :]
                extends = token == "+=" or word_at(value, 0) == name
                parts = self._parts.get(name, []) if extends else []
                parts.append(self._text(value[1:] if extends and token != "+=" else value))
                self._parts[name] = parts
                return

    def text_run_by(self, statement: list[Token]) -> str:
        """What an EXECUTE or a PREPARE … FROM runs. A procedure's arguments are only data."""
        rest = statement[3:] if statement[0] == "PREPARE" else statement[1:]
        _, first, end = qualified_name(rest, 0) if rest else ("", "", 0)
        if first in _RUNS_ITS_ARGUMENT:
            rest = rest[end + 2 :] if word_at(rest, end + 1) == "=" else rest[end:]
        elif first and rest[0] not in _BUILDS_TEXT and word_at(rest, 0) not in self._parts:
            return ""
        return self._text(rest)

    def _text(self, value: list[Token], *, commas_join: bool = False) -> str:
        parts: list[str] = []
        for at, token in enumerate(value):
            if isinstance(token, list):
                function = word_at(value, at - 1)
                if function in _BUILDS_TEXT or not name_of(function):
                    parts.append(self._text(token, commas_join=function == "CONCAT"))
            elif token in _ENDS_A_VALUE and not (commas_join and token == ","):
                break
            elif token[0] in "'\"":
                parts.append(token[1:].strip('"') if token[0] == '"' else token[1:])
            elif (name := token.lstrip(":$")) in self._parts:
                parts.append(self._spend("".join(self._parts[name])))
            elif token not in ("||", "+", ",", *_BUILDS_TEXT) and parts[-1:] != ["?"]:
                parts.append("?")
        return "".join(parts)


def _declared(statement: list[Token], end: int) -> str:
    """The variable of `DECLARE name type =` or `BEGIN name :=`."""
    words = [one for one in statement[:end] if isinstance(one, str)]
    if statement[0] in ("DECLARE", "LET"):
        return word_at(statement, 1)
    is_typed = len(words) == 2 and words[0] not in ("BEGIN", "ELSE", "LOOP")
    return words[0] if is_typed else word_at(statement, end - 1)
