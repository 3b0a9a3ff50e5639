"""What to say of the syntax errors that people often make."""

import re

_NULL = "null counts as absent: write `x exists` or `not (x exists)`"
_TOOLS = "separate tools with `|`: `block (a | b, x == 1)`"
_REACH = 200  # characters before the error

_DURATION = "a duration is a number and `s`, `m`, `h` or `d`, with no space: `24h`; a week is `7d`"
_PARENTHESES = "parentheses hold tests; to group an amount, write `arg(a + b) * 2`, or use a let"
_UNITS = r"(?i:ms|[smhdwy]|(?:sec|second|min|minute|hr|hour|day|wk|week|mo|month|yr|year)s?)\b"

# A terminal that was expected, the text around the error (which is at `‸`), and the advice.
_HINTS = (
    ("SIGN", rf"\d +‸{_UNITS}|\d‸{_UNITS}", _DURATION),
    ("DURATION", rf"‸\d[\d.]*{_UNITS}|‸(?:\d+[smhd]){{2}}", _DURATION),
    ("OP", r"\s[-+*]\s[^=<>\n]*‸\)\s*[-+*=!<>]", _PARENTHESES),
    ("DURATION", r"‸\((?=[^=<>\n]*\s[-+*]\s)", _PARENTHESES),
    ("NOT", r"‸\d[\w.]*\s[-+*]\s", "a test begins with a subject: write `a * 2`, not `2 * a`"),
    ("SIGN", r"\.(?:count|length|size|len)‸\(", "for how many, write `len(x)`"),
    ("SIGN", r"\.(?:last|first)‸\(", "the first element is `x[0]`, and the last `x[-1]`"),
    ("SIGN", r"\.(?:filter|where|any|some)‸\(|[)\]\w] ‸where\b", "write a filter: `x[.key == 1]`"),
    ("DURATION", r"[<>]=?\s*‸now\b", "the time of the call is `now()`"),
    ("TOOL_NAME", r"\b(?:earlier|failed|seen)\(\s*‸\)", "name the tools, or write `*` for all"),
    ("", r"\b(?:earlier|failed|seen)\([^()]*‸,", "separate tools with `|`: `earlier(a | b)`"),
    ("LET", r"\balias\s[^\n]*‸,", "separate the names with `|`: `alias a = b | c`"),
    ("", r"‸/\*", "a comment begins with `//`, and runs to the end of its line"),
    ("", r"‸;", "nothing ends with `;`: remove it"),
    ("", r"\b(?:risk|mode|reason|instead)\s*‸[:=]", "a clause takes no `:` or `=`: `risk L1`"),
    ("OP", r"‸(?:is\s+(?:not\s+)?(?:null|None)|IS\s+(?:NOT\s+)?NULL)\b", _NULL),
    ("OP", r"‸not\b", "`not` goes before the whole test: `not (x in […])`"),
    ("OP", r"\w‸-[A-Za-z_]", "put a key that holds a dash in backticks: `dry-run`"),
    ("SIGN", r"‸[-+*](?![-+*])", "put a space on each side of `+`, `-` and `*`"),
    ("SIGN", r"‸/(?![/*])", "there is no division: multiply the other side"),
    ("OP", r"(?i)‸starts_?with|\.starts_?with‸", 'write `x matches r"^text"`'),
    ("OP", r"(?i)‸ends_?with|\.ends_?with‸", 'write `x matches r"text$"`'),
    ("OP", r"\bblock\s*\([^,]+,\s*[\w.]+‸,", _TOOLS),
    ("OP", r"‸(?:[)\]]|and\b|or\b)", "a name alone is no test: add `== true`, or `exists`"),
    ("TRUTH", r"‸(?:null|None|nil|NULL|undefined)\b", _NULL),
    ("TRUTH", r"\bin\s*‸\(", 'a list takes square brackets: `x in ["a", "b"]`'),
    ("TRUTH", r"\bmatches\s*‸/", 'a pattern is a raw string: r"…"'),
    (
        "TRUTH",
        r"‸[+.]?\d\w*(?![\w./:-])",
        "a number reads 0.5 or 1000; text takes quotes",
    ),
    ("NOT", r"\d,‸\d{3}\b", "a number has no commas: 1000"),
    ("NOT", r'\bor\s+‸["\d]', 'for one of several values, write `x in ["a", "b"]`'),
    ("NOT", r'‸"[^"]*"\s+in\b', 'write `x contains "a"` for a text, or `x[*] == "a"` for a list'),
    ("NOT", r'‸["\d]', "the argument comes first, in each test: `x > 1 and x < 5`"),
    ("NOT", r",\s*‸\)", "remove the last `,`"),
    ("TOOL_NAME", r"‸\[", _TOOLS),
    ("COMMA", r"\bblock\s*\(\s*[\w.]+\s*‸[=!<>]", "the tool comes first: `block (tool, x == 1)`"),
    ("RISK", r"‸when\b", "`when` comes before `block`, and once"),
    ("RISK", r"‸block\b", "a rule has one `block`: join tools with `|`, and tests with `or`"),
    ("RISK", r"‸,", "clauses take no commas: remove it"),
    ("BLOCK", r"‸(?:and|or)\b", "one pair of parentheses holds it all: `when (a == 1 and b == 2)`"),
    ("WHEN", r"‸allow\b", "a rule only blocks; to allow a few values, block `not (x in […])`"),
    (
        "",
        r'\bConstraint\s+(?:\w+‸[-.]|\w+ ‸\w|‸["\d])',
        "a name holds letters, digits and `_`",
    ),
    ("LET_NAME", r"\blet\s+‸\w", "a let's name begins with `@`: `let @name = …`"),
    ("LET", r"\blet\s+@\w+\s*=[^\n]*‸", 'a test goes in parentheses: `let @name = (x == "a")`'),
    ("CLOSE_BRACE", r"\w‸\[\]", "a list's type reads `[string]`"),
    ("COMMA", r":[^\n,]*\s+‸\w+\??\s*:", "put a comma between a tool's arguments"),
)


def hint_at(text: str, at: int, expected: set[str]) -> str | None:
    around = text[max(at - _REACH, 0) : at] + "‸" + text[at : at + _REACH]
    for terminal, pattern, advice in _HINTS:
        if (not terminal or terminal in expected) and re.search(pattern, around):
            return advice
    return None
