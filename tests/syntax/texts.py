"""Hypothesis strategies for `.scar` text."""

import random

from hypothesis import strategies as st

from scarc.syntax.printer import Example, print_rule
from scarc.syntax.reader import Reader
from tests.random_rules import random_rule

EVERY_CONSTRUCT = r"""
Tool pay.send { amount: number, to: [{ name: string, `a b`?: bool }], currency?: "EUR" | "USD", }
Tool "odd tool" {}
Tool get { id: string, *: any } -> [{ total: number, cards: { *: { id: string } } }]
alias get = mcp__shop__get | "shop get"
alias shop.* = mcp_shop_*
let @order = seen(get | list_*)[.id == arg(id) and .cards[. != $user] exists][-1]
let @spent = amount * 2 + sum(earlier(pay.send)[.time > now() - 24h].args.amount) - 1.5
let @sh = shell(command | cmd)
let @tools = ["a", "b.*",]
let @big = (amount >= -1.5e3 or not x[0].y[*] exists)
let @limit = 5
Constraint first {
    when (@sh.program == "git" and (@big or * contains "//"))
    block (Bash | mcp__*/x | "a tool", @sh.flags[*] in ["--force", "-f"], $role != true)
    risk L1 mode ask reason "Why." instead r"C:\other"
    expect block {"command": "git -f", "nested": {"a": [1, null]}}
    expect allow Bash {} with {"role": "x"}
}
Constraint second { block (@tools, reason in [], `not` < @limit, path(in) under $cwd) }
Constraint third {
    block (refund, @spent > @order.total * 2 or time(day) < "2030-01-01" or len(failed(*)) > 1)
    expect block {"id": "1"} with {"user": "x"} after [{"tool": "get", "result": [{"total": 1}]}]
}
"""

randoms = st.integers(0, 2**32).map(random.Random)


def tokens_of(text):
    reader = Reader(text)
    reader.feed(0, len(text))
    # A key touches its leading dot, so the two count as one.
    texts = (one.text + ("" if one.type == "ELEMENT_DOT" else "\0") for one in reader.tokens)
    return "".join(texts).split("\0")[:-1]


@st.composite
def valid_texts(draw):
    """Valid declarations, with any spacing and comments between any two tokens."""
    rng = draw(randoms)
    rules = [random_rule(rng, f"r{number}") for number in range(rng.randrange(3))]
    text = "".join(print_rule(rule, [Example(True, "t", {"x": [1, {}]})]) for rule in rules)
    if not rules or rng.random() < 0.3:
        text = EVERY_CONSTRUCT + text
    comments = [" // note\n", '\n// "a `b {\n', "\n\n  // Constraint x {\n\n", " //\n", " ///é \n"]
    gaps = [" "] * rng.choice([2, 20, 200]) + ["\n", "\n\n\n", "\t", *comments]
    tokens = [
        token.replace(", ", "," + rng.choice(gaps)) if token[0] == "{" else token
        for token in tokens_of(text)
    ]
    return "".join(rng.choice(gaps) + token for token in tokens) + rng.choice(gaps)


_PIECES = [
    *tokens_of(EVERY_CONSTRUCT),
    *'"`\\{}()\n\n\n\r\0\ud800é😀',
    "import ",
    "except",
    "null",
    "//",
    "\nConstraint c {",
]
pieces = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=12).map(" ".join)


@st.composite
def damaged(draw, text):
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(pieces) + text[start + draw(st.integers(0, 40)) :]


any_texts = st.text() | pieces | valid_texts().flatmap(damaged)
