"""A line of Markdown on each word of the language, for hovers and completions."""

from scarc.checker.shapes import Shape
from scarc.rules import views
from scarc.rules.context import ALWAYS_SUPPLIED

KEYWORDS = {
    "import": "Brings in a file's lets, tools and rules. `std/…` is the standard library.",
    "except": "Leaves these rules of the imported file out.",
    "let": "Names a value, a list, a subject or a test in parentheses.",
    "Tool": "Declares a tool's arguments and result. It never changes what is blocked.",
    "alias": "Says that these names are one tool, so that a rule on one holds for them all.",
    "Constraint": "A rule. It blocks a call to one of its tools unless its condition is false.",
    "when": "A part of the condition, joined to those in `block` by `and`.",
    "block": "The tools that the rule applies to, then tests that must all hold.",
    "allow": "The rule must let this call through.",
    "risk": "From L0 to L3; L2 if left out. Only an admin can revoke an L2 or L3 rule.",
    "mode": "`ask`, `warn`, `shadow` or `off`. A rule with no mode blocks.",
    "reason": "Why the call is blocked. The agent is told.",
    "instead": "What to do in its place. The agent is told.",
    "expect": "A test of this rule alone, whatever its mode.",
    "with": "The example's context: the values of its `$names`.",
    "after": "The calls that came before the example in its run.",
    "and": "False if either side is; else undecided if either is.",
    "or": "True if either side is; else undecided if either is.",
    "not": "The opposite. Of undecided, it is undecided.",
}

OPERATORS = {
    "==": 'Equal. The text `"5"` equals the number 5. False for an absent value.',
    "!=": "True wherever `==` is false, so also for an absent value.",
    ">": "Greater. Undecided for text that spells no number, and then the rule blocks.",
    ">=": "At least. Undecided for text that spells no number, and then the rule blocks.",
    "<": "Less. Undecided for text that spells no number, and then the rule blocks.",
    "<=": "At most. Undecided for text that spells no number, and then the rule blocks.",
    "in": "Equal to one of a list's values.",
    "exists": "Present, and neither `null`, `[]` nor `{}`.",
    "contains": "Holds this text, in the same letter case.",
    "matches": "Holds a match of this RE2 pattern. `.` matches a newline too.",
    "like": "A glob over the whole text. `?` and `*` stop at `/`, and `**` crosses it.",
    "under": "Is this path, or inside it. Its subject is a `path` view.",
}

SETTINGS = {
    "L0": "An operator can revoke the rule after 100 safe trials.",
    "L1": "An operator can revoke the rule after 100 safe trials.",
    "L2": "Only an admin can revoke the rule.",
    "L3": "Only an admin can revoke the rule.",
    "ask": "Blocks, unless the host can ask a person.",
    "warn": "Blocks nothing, and the model is told when a call matches.",
    "shadow": "Is recorded, and blocks nothing.",
    "off": "Is not enforced, and keeps the learner from making the same rule again.",
}

VIEWS = {move.value: view.about for move, view in views.VIEWS.items()}
FUNCTIONS = {
    "earlier": "The calls to these tools that have worked in this run, oldest first.",
    "failed": "The calls to these tools that have failed or were refused in this run.",
    "seen": "Every object, at any depth, in the results of these tools in this run.",
    "arg": "The subject itself: for an argument on the right of a test, or as parentheses.",
    "sum": "The total over every element. It skips absent values, and is 0 for none.",
    "now": "The time of the call, in seconds since 1970.",
}
CALL_FIELDS = {
    "tool": "The name that it was called by.",
    "args": "Its arguments.",
    "result": "What it gave, as JSON. Undecided if the host supplied nothing.",
    "error": "What it said, if it failed.",
    "time": "When it began, in seconds since 1970.",
    "step": "A number that grows through the run.",
    "same": "Whether it has the tool and the arguments of the call being checked.",
}
FILTER = "Keeps the elements that meet the test. In it, `.` is the element, and `.key` a key of it."
VARIABLES = ALWAYS_SUPPLIED
HOST_VARIABLE = "From the host's context. If the host leaves it out, a test on it is undecided."


def about_field(owner: Shape, key: str) -> str:
    if owner.view and key in owner.fields:
        return views.VIEWS[owner.view].fields[key].about
    return CALL_FIELDS.get(key, "") if owner.origin == "call" else ""
