"""A compiled rule as a declaration, for rules that no person wrote."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from scarc.rules.call import Call, Request
from scarc.rules.examples import setting_text
from scarc.rules.model import ALWAYS, Rule, all_of, conjuncts
from scarc.rules.notation import json_text, predicate_text, tool_text, tools_text
from scarc.rules.values import Json
from scarc.syntax.formatter import format_document
from scarc.syntax.parser import parse


class Example(NamedTuple):
    """An `expect` line."""

    blocked: bool
    tool: str
    args: Json
    context: Mapping[str, Json] | None = None
    after: tuple[Call, ...] = ()

    @property
    def request(self) -> Request:
        return Request(self.tool, self.args, self.context, after=self.after)


def print_rule(rule: Rule, examples: Iterable[Example] = (), comment: str = "") -> str:
    """The last part of the condition goes into `block`, and the others into `when`."""
    lines = [
        f"// {json_text(line)[1:-1] if not line.isprintable() else line}"
        for line in comment.splitlines()
    ]
    lines.append(f"Constraint {rule.name} {{")
    parts = conjuncts(rule.condition)
    if len(parts) > 1:
        lines.append(f"when ({predicate_text(all_of(*parts[:-1]))})")
    last = "" if rule.condition == ALWAYS else f", {predicate_text(parts[-1])}"
    lines += [f"block ({tools_text(rule)}{last})", f"risk {rule.risk}"]
    lines += [f"mode {rule.mode}"] if rule.mode != "block" else []
    lines += [f"reason {json_text(rule.reason)}"] if rule.reason else []
    lines += [f"instead {json_text(rule.instead)}"] if rule.instead else []
    lines += [example_text(example, rule) for example in examples]
    return format_document(parse("\n".join([*lines, "}"])))


def example_text(example: Example, rule: Rule) -> str:
    tool = "" if (example.tool,) == rule.tools[:1] else tool_text(example.tool) + " "
    verdict = "block" if example.blocked else "allow"
    return f"expect {verdict} {tool}{json_text(example.args)}{setting_text(example.request)}"
