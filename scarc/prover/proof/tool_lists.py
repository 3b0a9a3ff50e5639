"""One spelling for the tools of a list of the run, so that equal lists are seen to be equal."""

from scarc.rules.evaluator import applies
from scarc.rules.model import AnyPart, Past, Rule, Subject, map_children, run_lists_in


def without_idle_tools(rule: Rule) -> Rule:
    """The same rule, with no tool in a list of the run that a pattern beside it stands for."""
    shorter = {past: _shortest(past) for past in run_lists_in(rule.condition)}
    # Calls with no outcome are tried apart for each TOOLS, so two of them must not become one.
    tools = [
        {(past.tools, past.tool_patterns) for past in one} for one in (shorter, shorter.values())
    ]
    if tools[0] == tools[1] or len(tools[0]) != len(tools[1]):
        return rule

    def shortened(part: AnyPart) -> AnyPart:
        part = map_children(part, shortened)
        if isinstance(part, Subject) and isinstance(part.root, Past):
            return part._replace(root=shorter[part.root])
        return part

    return rule._replace(condition=shortened(rule.condition))


def _shortest(past: Past) -> Past:
    patterns = past.tool_patterns
    for one in past.tool_patterns:
        others = tuple(other for other in patterns if other != one)
        # Only a `*` can match the `*` of a pattern, and then it matches all that this stands for.
        if applies(Past(past.name, (), others), one):
            patterns = others
    wide = Past(past.name, (), patterns)
    return wide._replace(tools=tuple(tool for tool in past.tools if not applies(wide, tool)))
