"""What stands around the call of an example: its context, and the earlier calls of its run."""

from typing import get_args

from scarc.rules.call import NO_RESULT, Call, Request, Status
from scarc.rules.notation import json_text
from scarc.rules.values import Json

_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("tool", "status", "error", "run", "by", "id"), (str,)),
    "time": (str, int, float),
    "context": (dict,),
    "args": (dict, str),
    "result": (object,),
}


def setting_text(request: Request) -> str:
    """The `with` and `after` of an `expect` line."""
    context = f" with {json_text(dict(request.context))}" if request.context else ""
    return context + (f" after {json_text(after_json(request))}" if request.after else "")


def after_json(request: Request) -> list[dict[str, Json]]:
    """The flat form of each earlier call, in which no status means that it worked."""
    return [
        {
            "tool": call.tool,
            "args": call.args,
            **({} if call.status == "ok" else {"status": call.status}),
            **({} if call.result is NO_RESULT else {"result": call.result}),
            **{key: value for key in ("error", "time", "context") if (value := getattr(call, key))},
        }
        for call in request.after
    ]


def earlier_call(record: Json) -> Call:
    """The reverse, for one call. Raises ValueError, which says what is wrong."""
    if not isinstance(record, dict) or not isinstance(record.get("tool"), str):
        raise ValueError('each earlier call is an object with a "tool"')
    for key, value in record.items():
        if key not in _TYPES:
            raise ValueError(f"an earlier call has no {json_text(key)}")
        if value is not None and not isinstance(value, _TYPES[key]):
            raise ValueError(f"an earlier call's {json_text(key)} has the wrong type")
    fields = {key: value for key, value in record.items() if value is not None or key == "result"}
    if fields.setdefault("status", "ok") not in get_args(Status):
        raise ValueError(f"a status is one of {', '.join(get_args(Status))}")
    if not isinstance(fields.get("time", ""), str):
        fields["context"] = {"now": fields.pop("time"), **fields.get("context", {})}
    return Call(**{"args": {}, **fields})
