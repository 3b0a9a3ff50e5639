"""Rules on the run that name Codex's shell as its logs do, made to fit its hooks' `Bash`.

A call is one step of its run, under one name, so such rules cannot be tried under each name.
"""

from scarc.integrations.hooks.event import CODEX_SHELLS
from scarc.rules.evaluator import applies
from scarc.rules.model import Past, Rule, run_lists_in
from scarc.rules.values import Json


def with_bash(rule: Rule) -> Rule:
    """Any other rule is returned as it is."""
    widened: Rule = _widened(rule) if run_lists_in(rule.condition) else rule
    return widened


def _widened(part: Json) -> Json:
    """Every node of a rule is a named tuple, and holds its children alone or in plain tuples."""
    if not isinstance(part, tuple):
        return part
    children = map(_widened, part)
    part = tuple(children) if type(part) is tuple else type(part)(*children)
    if not isinstance(part, Rule | Past) or applies(part, "Bash"):
        return part
    is_logged = any(applies(part, name) for name in CODEX_SHELLS)
    return part._replace(tools=(*part.tools, "Bash")) if is_logged else part
