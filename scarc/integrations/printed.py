"""A tool's value, from the text that Python prints for it.

LangChain and OpenAI Agents keep only `str(value)` of a Pydantic model or a dataclass.
"""

import ast
import re
import warnings
from datetime import UTC, date, datetime, timedelta, timezone

from scarc.rules.arguments import json_or_text
from scarc.rules.call import NO_RESULT
from scarc.rules.limits import LimitExceeded
from scarc.rules.values import Json

_LONGEST = 1 << 20
_FIELDS = re.compile(r"[^\W\d]\w*+=")  # how a Pydantic model begins
_CONTAINER = re.compile(r"[\[({]|[^\W\d][\w.<>]*+\(\w++=")
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_NOT_PYTHON = re.compile(
    rf"(?P<string>{_STRING})"
    rf"|<[\w.|]++: (?P<member>{_STRING}|[^<>]*+)>"  # of an enum
    r"|(?P<locals>\.<locals>)"
    r"|(?P<object><[^<>]*+>)"
    r"|(?<!,) (?=\w++=)"  # between a model's fields
)


def printed_value(text: Json) -> Json:
    """Any other text, JSON too, is given back as it is."""
    if not isinstance(text, str) or not (_FIELDS.match(text) or _CONTAINER.match(text)):
        return text
    try:
        if (value := json_or_text(text)) is not text:
            return value if isinstance(value, dict | list) else text
        if len(text) > _LONGEST:
            return NO_RESULT
        source = _NOT_PYTHON.sub(_as_python, text)
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
            tree = ast.parse(f"model({source})" if _FIELDS.match(text) else source, mode="eval")
        return _value(tree.body)
    except (SyntaxError, ValueError, TypeError, OverflowError):
        return text
    except (LimitExceeded, RecursionError, MemoryError):
        return NO_RESULT


def _as_python(found: re.Match[str]) -> str:
    if found["object"]:
        return repr(found["object"])
    return found["string"] or found["member"] or ("" if found["locals"] else ", ")


def _value(node: ast.expr | None) -> Json:
    match node:
        case ast.Dict(keys, values):
            return {str(_value(key)): _value(part) for key, part in zip(keys, values, strict=True)}
        case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
            return list(map(_value, elements))
        case ast.Call(ast.Attribute(attr="date"), numbers):
            return str(date(*map(_value, numbers)))
        case ast.Call(ast.Attribute(attr="datetime"), numbers, options):
            zones = [_zone(option.value) for option in options if option.arg == "tzinfo"]
            if None in zones:
                return ast.unparse(node)  # which no rule takes for a time
            return str(datetime(*map(_value, numbers)).replace(tzinfo=next(iter(zones), None)))
        case ast.Call(ast.Name("Decimal"), [ast.Constant(str(digits))]):
            return float(digits)
        case ast.Call(_, [only], []) | ast.Call(_, [], [ast.keyword("root", only)]):
            return _value(only)  # a UUID, a path or a root model
        case ast.Call(_, [], [_, *_] as fields):
            return {str(field.arg): _value(field.value) for field in fields}
        case ast.Call():
            return ast.unparse(node)
        case ast.Name("inf" | "nan" as word):
            return float(word)
        case ast.UnaryOp(ast.USub(), number):
            return -_value(number)
        case ast.Constant(constant):
            return constant
    raise ValueError("not a value")


def _zone(node: ast.expr) -> timezone | None:
    match node:
        case ast.Attribute(attr="utc"):
            return UTC
        case ast.Call(ast.Name("TzInfo"), [seconds]):
            return timezone(timedelta(seconds=_value(seconds)))
    return None
