"""A compiled rule as a declaration, for rules that no person wrote."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from scarc.rules.call import Call, Request
from scarc.rules.examples import setting_text
from scarc.rules.model import ALWAYS, Past, Rule, all_of, conjuncts, run_lists_in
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
    parts = conjuncts(rule.condition)
    when = f"when ({predicate_text(all_of(*parts[:-1]))})\n" if len(parts) > 1 else ""
    last = "" if rule.condition == ALWAYS else f", {predicate_text(parts[-1])}"
    logic = f"{when}block ({tools_text(rule)}{last})"
    for number, named in enumerate(_only_in_lists(rule), 1):
        let = f"@{rule.name}_tools_{number}"
        lines.append(f"let {let} = {json_text([*named.tools, *named.tool_patterns])}")
        opening, closing = (named.name, ")") if isinstance(named, Past) else ("block ", last + ")")
        logic = logic.replace(
            f"{opening}({tools_text(named)}{closing}", f"{opening}({let}{closing}"
        )
    lines += [f"Constraint {rule.name} {{", logic, f"risk {rule.risk}"]
    lines += [f"mode {rule.mode}"] if rule.mode != "block" else []
    lines += [f"reason {json_text(rule.reason)}"] if rule.reason else []
    lines += [f"instead {json_text(rule.instead)}"] if rule.instead else []
    lines += [example_text(example, rule) for example in examples]
    return format_document(parse("\n".join([*lines, "}"])))


def _only_in_lists(rule: Rule) -> list[Rule | Past]:
    """Those whose tools only a let can hold, since a pattern like `Search *` cannot stand bare."""
    named: list[Rule | Past] = [rule, *dict.fromkeys(run_lists_in(rule.condition))]
    return [one for one in named if not all(map(_is_bare, one.tool_patterns))]


def _is_bare(pattern: str) -> bool:
    """A caller may also put the name of a let in the place of the tools."""
    name = pattern.replace("*", "_")
    return name == pattern or tool_text(name) == name


def example_text(example: Example, rule: Rule) -> str:
    tool = "" if (example.tool,) == rule.tools[:1] else tool_text(example.tool) + " "
    verdict = "block" if example.blocked else "allow"
    return f"expect {verdict} {tool}{json_text(example.args)}{setting_text(example.request)}"
