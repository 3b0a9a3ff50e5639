"""Windows of time that hold every call, or none."""

from collections.abc import Iterator

from scarc.rules.model import ORDER_OPS, Arithmetic, Element, Now, Subject, Test, is_time
from scarc.syntax import tree
from scarc.syntax.problem import Problem, warning
from scarc.syntax.spelling import one_line

_TIME_OF_A_CALL = Subject(("time",), Element())
_NOW = Subject((), Now())


def lint_times(test: Test, node: tree.Test, *, is_of_calls: bool) -> Iterator[Problem]:
    subject, op, operand = test
    is_earlier = is_of_calls and subject == _TIME_OF_A_CALL
    if op not in ORDER_OPS or node.operand is None or not (is_earlier or is_time(subject)):
        return
    written = one_line(node.operand)
    if isinstance(node.operand, tree.Literal) and written[-1] in "smhd":
        message = f"`{one_line(node.subject)}` is a moment, and `{written}` is a length of time"
        yield warning("wrong-form", node.operand, message, f"write `now() - {written}`")
    match operand, node.operand:
        case Subject(_, Arithmetic((first, int() | float()), "+")), _ if (
            first == _NOW and is_earlier
        ):
            message = "no earlier call is in the future"
            yield warning("wrong-form", node.operand, message, "subtract from `now()`")
        case Subject(_, Arithmetic((first, _))), tree.Amount(parts=(_, _, tree.Literal() as span)):
            if first == _NOW and span.spelling.isdigit():
                advice = f"give it a unit, as in `{span.spelling}s` or `{span.spelling}h`"
                yield warning("wrong-form", span, "a bare number counts seconds", advice)
