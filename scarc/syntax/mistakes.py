"""A syntax error in words: what was expected, and what the author probably meant."""

import difflib
import re

from scarc.rules.limits import MAX_PATTERN_LENGTH
from scarc.rules.notation import operand_text
from scarc.syntax import tree
from scarc.syntax.hints import hint_at
from scarc.syntax.lexer import KEYWORDS, WORD_OPERATORS, Token
from scarc.syntax.problem import Fix, Problem

_FOUND = re.compile(r'"[^"\n]{0,30}"?|[@$]?\w{1,30}|&&|\|\||[=!<>~]+|\S')
_EXPECTED = {
    "NAME": "a name",
    "STRING": "a string",
    "NUMBER": "a number",
    "LET_NAME": "a `@let`",
    "TOOL_NAME": "a tool's name",
    "OP": "an operator",
    "OBJECT": "a JSON object",
    "ARRAY": "a JSON array",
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
# Other languages' spellings, this one's, and the terminal that must be expected for it to fit.
_BORROWED = {
    "=": ("==", "OP"),
    "===": ("==", "OP"),
    "!==": ("!=", "OP"),
    "<>": ("!=", "OP"),
    "=>": (">=", "OP"),
    "=<": ("<=", "OP"),
    "=~": ("matches", "OP"),
    "==": ("=", "EQUAL"),
    "&&": ("and", "_AND"),
    "||": ("or", "_OR"),
    "!": ("not ", "NOT"),
    "True": ("true", "TRUTH"),
    "False": ("false", "TRUTH"),
}
_OPERATOR_MARKS = "=!<>~"
_BARE_TEXT = re.compile(r"\w[\w./@:-]*")
_WRONG_QUOTES = re.compile("[\u201c\u201d\u201e\u2018\u2019']([^\u201c\u201d\u2018\u2019'\"\n]*).?")
_TEST_SHAPE = 'a test reads `x == "a"`, `x in ["a", "b"]` or `x exists`'
# What to show, by the first of these terminals that was expected.
_SHAPES = {
    "OP": _TEST_SHAPE,
    "NOT": _TEST_SHAPE,
    "NULL": _TEST_SHAPE,
    "_AND": "join tests with `and` or `or`, and close each `(`",
    "OBJECT": 'an example reads `expect block {"path": "a.txt"}`',
    "ARRAY": 'earlier calls read `after [{"tool": "get", "args": {}, "result": {}}]`',
    "ALLOW": 'an example reads `expect block {"path": "a.txt"}`',
    "COLON": "a tool reads `Tool name { amount: number, note?: string }`",
    "EQUAL": "write `let @name = shell(command)`, or `alias name = other_name`",
    "CLOSE_BRACKET": "put commas between the items of a list, and end it with `]`",
}
_RULE_SHAPE = 'a rule reads `Constraint name { when (x == "a") block (tool) }`'


def cut_off(end: int, expected: set[str]) -> Problem:
    """`end` is that of the last token, and `expected` the terminals that could follow it."""
    message = f"expected {_in_words(expected)}, but the declaration ends here"
    advice = "end the rule with `}`" if "RISK" in expected else _shape(expected)
    return Problem("syntax", end - 1, end, message, advice)


def unexpected(text: str, start: int, expected: set[str]) -> Problem:
    """`start` is where the parser stopped, and `expected` the terminals it would have taken."""
    if "NULL" in expected and text[start] in _OPERATOR_MARKS:
        # The parser has taken the `==` of `===`.
        start, expected = len(text[:start].rstrip(_OPERATOR_MARKS)), expected | {"OP"}
    found = _FOUND.match(text, start)
    assert found
    end, word = found.end(), found[0]
    if quoted := _WRONG_QUOTES.match(text, start):
        kind = "single" if word == "'" else "curly"
        fix = Fix("Use straight double quotes", start, quoted.end(), f'"{quoted[1]}"')
        advice = 'strings take straight double quotes: "…"'
        return Problem("syntax", start, end, f"this is a {kind} quote", advice, fix=fix)
    if word[0] == '"' and "STRING" in expected:
        advice = 'end it with a straight " on the same line; write a line break as \\n'
        return Problem("syntax", start, end, "this string is not closed", advice)
    message = f"expected {_in_words(expected)}, found `{word}`"
    if meant := _meant(word, expected):
        fix = Fix(f"Change to `{meant.strip()}`", start, end, meant)
        return Problem("syntax", start, end, message, f"did you mean `{meant.strip()}`?", fix=fix)
    if hint := hint_at(text, start, expected):
        return Problem("syntax", start, end, message, hint)
    if "STRING" in expected and (bare := _BARE_TEXT.match(text, start)):
        fix = Fix("Put it in quotes", start, bare.end(), f'"{bare[0]}"')
        advice = f"text takes quotes: {fix.text}"
        if "FUNCTION" in expected and "NULL" in expected:
            advice += f"; another argument reads `arg({bare[0]})`"
            if text[:start].rstrip().endswith(("<", ">", "<=", ">=")):  # which take no text
                fix = Fix("Read it as an argument", start, bare.end(), f"arg({bare[0]})")
                advice = f"on the right, an argument reads `{fix.text}`"
        return Problem("syntax", start, end, message, advice, fix=fix)
    return Problem("syntax", start, end, message, _shape(expected))


def _meant(word: str, expected: set[str]) -> str | None:
    if word == "#":
        return "//"
    if word in _BORROWED:
        meant, terminal = _BORROWED[word]
        return meant if terminal in expected else None
    options = [name for terminal, name in KEYWORDS.items() if terminal in expected]
    options += WORD_OPERATORS if "OP" in expected else ()
    by_case = {option.lower(): option for option in options}
    close = difflib.get_close_matches(word.lower(), by_case, 1, 0.7)
    return by_case[close[0]] if close else None


def bad_escape(string: Token) -> Problem:
    """The author wrote `\\d` for a backslash and a letter, and perhaps `\\\\` for a backslash."""
    meant = re.sub(r'\\([\\"])', r"\1", string.text[1:-1])
    text = operand_text(meant)
    message = "this string has an escape that JSON lacks"
    advice = 'for a pattern or a Windows path, write a raw string: r"\\d+"'
    fix = Fix("Use a raw string", string.start, string.end, text)
    return Problem("syntax", string.start, string.end, message, advice, fix=fix)


def long_tool_name(node: tree.Node) -> Problem:
    message = f"a tool's name is past the limit of {MAX_PATTERN_LENGTH:,} characters"
    return Problem("limit", node.start, node.end, message, "shorten it")


def _shape(expected: set[str]) -> str:
    return next((shape for name, shape in _SHAPES.items() if name in expected), _RULE_SHAPE)


def _in_words(expected: set[str]) -> str:
    if "OP" in expected:
        return "an operator, such as `==`, `in` or `matches`"
    if "NOT" in expected:
        return "a test"
    if "NULL" in expected:
        return "a value"
    words = [f"`{word}`" for terminal, word in KEYWORDS.items() if terminal in expected]
    words += [word for terminal, word in _EXPECTED.items() if terminal in expected]
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "something else"
