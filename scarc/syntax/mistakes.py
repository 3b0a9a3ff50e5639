"""A syntax error in words: what was expected, and what the author probably meant."""

import difflib
import re

from scarc.syntax.problem import Fix, Problem

_FOUND = re.compile(r'"[^"\n]{0,30}"?|[@$]?\w{1,30}|&&|\|\||[=!<>~]+|\S')
_EXPECTED = {
    "NAME": "a name",
    "STRING": "a string",
    "NUMBER": "a number",
    "LET_NAME": "a `@let`",
    "TOOL_NAME": "a tool's name",
    "OP": "an operator",
    "OPEN_BRACE": "`{`",
    "CLOSE_BRACE": "`}`",
    "OPEN_PAREN": "`(`",
    "CLOSE_PAREN": "`)`",
    "OPEN_BRACKET": "`[`",
    "CLOSE_BRACKET": "`]`",
    "COMMA": "`,`",
    "COLON": "`:`",
    "EQUAL": "`=`",
}
_KEYWORDS = {
    word.upper(): word
    for word in (
        "import",
        "let",
        "Tool",
        "Constraint",
        "when",
        "block",
        "allow",
        "risk",
        "mode",
        "reason",
        "instead",
        "expect",
    )
} | {"_AND": "and", "_OR": "or"}
_OPERATORS = ("contains", "matches", "like", "under", "in", "exists")
_BORROWED = {
    "=": "==",
    "===": "==",
    "!==": "!=",
    "<>": "!=",
    "=>": ">=",
    "=<": "<=",
    "=~": "matches",
    "&&": "and",
    "||": "or",
    "!": "not ",
    "#": "//",
    "True": "true",
    "False": "false",
}
_WRONG_QUOTES = re.compile("[\u201c\u201d\u201e\u2018\u2019']([^\u201c\u201d\u2018\u2019'\"\n]*).?")
_SHAPE = 'a rule reads `Constraint name { when (x == "a") block (tool) }`'


def explain(text: str, at: int, expected: set[str]) -> Problem:
    """`at` is where the parser stopped, and `expected` the terminals it would have taken."""
    found = _FOUND.search(text, at)
    wanted = _in_words(expected)
    if found is None:
        end = len(re.sub(r"(?m)^[ \t]*//.*", lambda m: " " * len(m[0]), text).rstrip())
        message = f"expected {wanted}, but the declaration ends here"
        return Problem("syntax", max(end - 1, 0), end, message, _SHAPE)
    start, end, word = found.start(), found.end(), found[0]
    if quoted := _WRONG_QUOTES.match(text, start):
        kind = "single" if word == "'" else "curly"
        fix = Fix("Use straight double quotes", start, quoted.end(), f'"{quoted[1]}"')
        advice = 'strings take straight double quotes: "…"'
        return Problem("syntax", start, end, f"this is a {kind} quote", advice, fix=fix)
    if word[0] == '"' and "STRING" in expected:
        advice = 'end it with a straight " on the same line; write a line break as \\n'
        return Problem("syntax", start, end, "this string is not closed", advice)
    message = f"expected {wanted}, found `{word}`"
    options = [name for terminal, name in _KEYWORDS.items() if terminal in expected]
    options += _OPERATORS if "OP" in expected else ()
    by_case = {option.lower(): option for option in options}
    close = difflib.get_close_matches(word.lower(), by_case, 1, 0.7)
    if word == "not" and "OP" in expected:
        advice = "`not` goes before the whole test: `not (x in […])`"
    elif meant := _BORROWED.get(word) or (close and by_case[close[0]]):
        fix = Fix(f"Change to `{meant.strip()}`", start, end, meant)
        return Problem("syntax", start, end, message, f"did you mean `{meant.strip()}`?", fix=fix)
    elif word == "-" and "OP" in expected:
        advice = "put a key that holds a dash in backticks: `dry-run`"
    elif word.isidentifier() and "STRING" in expected:
        fix = Fix("Put it in quotes", start, end, f'"{word}"')
        return Problem("syntax", start, end, message, f'text takes quotes: "{word}"', fix=fix)
    else:
        advice = _SHAPE
    return Problem("syntax", start, end, message, advice)


def _in_words(expected: set[str]) -> str:
    if "OP" in expected:
        return "an operator, such as `==`, `in` or `matches`"
    if "NOT" in expected:
        return "a test"
    if "NULL" in expected:
        return "a value"
    words = [f"`{word}`" for terminal, word in _KEYWORDS.items() if terminal in expected]
    words += [word for terminal, word in _EXPECTED.items() if terminal in expected]
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "something else"
