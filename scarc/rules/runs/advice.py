"""What an agent is told to do where the run lacks the call or the result that a rule wants."""

from scarc.rules.model import (
    Filter,
    Not,
    Past,
    Predicate,
    Subject,
    Test,
    Variable,
    conjuncts,
    split_filters,
    uses_element,
)
from scarc.rules.values import Advice


def not_seen(past: Past, filters: tuple[Filter, ...]) -> Advice:
    names = [*past.tools, *past.tool_patterns]
    tools = "any tool" if "*" in past.tool_patterns else " or ".join(names)
    keys = " and ".join(dict.fromkeys(key for one in filters for key in _joined_on(one.predicate)))
    fitting = " that the rule accepts" if filters else ""
    if past.name == "seen":
        what = f"this {keys}" if keys else f"an object{fitting}"
        return Advice(f"No result of {tools} in this run has shown {what}. Look it up first.")
    call = f"call to {tools}" + (f" with this {keys}" if keys else fitting)
    if past.name == "failed":
        return Advice(f"No {call} has failed in this run.")
    return Advice(f"No {call} has worked in this run. Make that call first.")


def missing_precondition(condition: Predicate) -> str:
    """The advice for a rule that blocks just where a list of the run is empty, or else nothing."""
    for part in conjuncts(condition):
        match part:
            case Not(Test(Subject(_, Past("earlier" | "seen") as past) as subject, "exists")):
                filters, tail = split_filters(subject)
                if len(tail) <= 1:
                    return not_seen(past, filters)
    return ""


def _joined_on(predicate: Predicate) -> list[str]:
    """The last keys of the element's fields that are set equal to something outside it."""
    names = []
    for part in conjuncts(predicate):
        if (
            isinstance(part, Test)
            and part.op == "=="
            and isinstance(part.operand, Subject | Variable)
        ):
            sides = [side for side in (part.subject, part.operand) if isinstance(side, Subject)]
            own = [side for side in sides if uses_element(side)]
            if len(own) == 1:
                names += [step for step in own[0].steps if isinstance(step, str)][-1:]
    return names
