"""A gate's members as JSON-RPC methods."""

from typing import get_args

from scarc.gate.attempt import Attempt
from scarc.gate.gate import Context, Gate
from scarc.gate.verdict import Verdict
from scarc.integrations.mcp.protocol import METHOD_NOT_FOUND, Params, RpcError
from scarc.integrations.returned import returned
from scarc.integrations.serve import params as takes
from scarc.integrations.serve.attempts import Attempts
from scarc.integrations.serve.params import checked, invalid, name_at
from scarc.rules.call import NO_RESULT, Call, Request, Status
from scarc.rules.values import Json
from scarc.traces.outcome import Ending, outcome_of

_STATUSES: dict[str, Status] = {status: status for status in get_args(Status)}


class Methods:
    """The methods of one gate, for one thread. `context` outweighs a caller's own."""

    def __init__(self, gate: Gate, context: Context | None = None) -> None:
        self._gate, self._context = gate, context
        self._attempts = Attempts()

    def __call__(self, method: str, params: Json, size: int) -> Json:
        match method:
            case "begin":
                return self._begin(self._request(checked(params, takes.CALL)), size)
            case "finish":
                return self._finish(checked(params, takes.FINISH))
            case "check":
                return _members(self._gate.check(*self._request(checked(params, takes.CALL))[:4]))
            case "preview":
                request = self._request(checked(params, takes.CALL))
                return _members(self._gate.resume(*request[:5]).verdict)
            case "withdraw":
                if attempt := self._attempt(checked(params, takes.WITHDRAW)):
                    attempt.withdraw()
                return {"finished": attempt is not None}
            case "approve":
                return self._approve(checked(params, takes.WITHDRAW))
            case "recall":
                return self._recall(checked(params, takes.RECALL))
            case "digest":
                return self._digest(checked(params or {}, takes.DIGEST))
        raise RpcError(METHOD_NOT_FOUND, f'There is no method "{method[:50]}".')

    def close(self) -> None:
        """Records the calls that are still open."""
        self._attempts.close()

    def _request(self, params: Params) -> Request:
        context, args = params.get("context"), params.get("args")
        return Request(
            name_at(params, "tool", is_required=True),
            {} if args is None else args,
            {**(context or {}), **self._context} if self._context else context,
            name_at(params, "run"),
            name_at(params, "id") or params.get("attempt"),
        )

    def _begin(self, request: Request, size: int) -> Json:
        name = self._attempts.new_name()
        if request.id is None:  # another server can find a call in its run only by an id
            request = request._replace(id=name)
        attempt = self._gate.begin(*request[:5])
        verdict = attempt.verdict
        if verdict.blocked and not verdict.ask:
            attempt.finish("blocked")
        else:
            self._attempts.hold(name, attempt, request, size)
        return _members(verdict) | {"attempt": name}

    def _finish(self, params: Params) -> Json:
        ending = _ending(params)
        if attempt := self._attempt(params):
            attempt.finish(*ending, params.get("result", NO_RESULT), by=name_at(params, "by"))
        return {"finished": attempt is not None}

    def _approve(self, params: Params) -> Json:
        """The verdict that holds once a person has agreed. Another server gets the call itself."""
        attempt = self._attempts.get(name := params.get("attempt") or self._name_by_id(params))
        if attempt is None:
            if not params.get("tool") or self._attempts.has_finished(name):
                raise invalid("There is no such open call.")
            attempt = self._gate.resume(*self._request(params)[:5])
        if attempt.approve() and attempt.verdict.ask:
            return _members(attempt.verdict._replace(blocked=False, ask=False, message=""))
        return _members(attempt.verdict)

    def _attempt(self, params: Params) -> Attempt | None:
        name = params.get("attempt") or self._name_by_id(params)
        if attempt := self._attempts.take(name):
            return attempt
        if not params.get("tool") or self._attempts.has_finished(name):
            return None
        return self._gate.resume(*self._request(params)[:5])

    def _name_by_id(self, params: Params) -> str:
        if not (id := name_at(params, "id")):
            raise invalid('Name the call by the "attempt" that begin gave, or by its "id".')
        run, tool = name_at(params, "run"), name_at(params, "tool")
        found = {
            name: request
            for name, request in self._attempts.with_id(id).items()
            if run in ("", request.run) and tool in ("", request.tool)
        }
        if len(found) > 1 and "args" in params:
            found = {name: one for name, one in found.items() if one.args == params["args"]}
        first = next(iter(found), "")
        if any(request != found[first] for request in found.values()):
            raise invalid('Several open calls have this "id": name one by its "attempt".')
        return first

    def _recall(self, params: Params) -> Json:
        """A part of a conversation is of use only where the part before it is known."""
        run = name_at(params, "run", is_required=True)
        calls = [_past_call(checked(one, takes.PAST_CALL)) for one in params.get("calls") or ()]
        mark = f"{self._attempts.server}-{self._gate.generation}"
        if params.get("since") in (None, mark):
            self._gate.recall(run, reversed(calls))
        return {"mark": mark, "reads_runs": self._gate.reads_runs}

    def _digest(self, params: Params) -> Json:
        tools, most = params.get("tools"), params.get("max_tokens")
        if not all(type(tool) is str for tool in tools or ()):
            raise invalid('"tools" is a list of strings.')
        if most is not None and most < 1:
            raise invalid('"max_tokens" is at least 1.')
        return self._gate.digest(tools, most)


def _members(verdict: Verdict) -> dict[str, Json]:
    return verdict._asdict() | {"warning": verdict.warning}


def _ending(params: Params) -> Ending:
    """With no status, the error or the result tells, as it does in a trace."""
    status, error = params.get("status"), params.get("error")
    if status is None:
        return returned(params.get("result")) if error is None else outcome_of(error, failed=True)
    if status not in _STATUSES:
        raise invalid(f'"status" is one of: {", ".join(_STATUSES)}.')
    return _STATUSES[status], error or ""


def _past_call(params: Params) -> Call:
    return Call(
        name_at(params, "tool", is_required=True),
        params.get("args"),
        *_ending(params),
        time=name_at(params, "time"),
        id=name_at(params, "id", is_required=True),
        result=params.get("result", NO_RESULT),
    )
