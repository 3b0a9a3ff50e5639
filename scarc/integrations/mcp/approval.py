"""Asks a person about a call, by elicitation, where the client can."""

import hashlib
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias

from scarc.gate.attempt import Attempt
from scarc.integrations.checkpoint import question, turn_away
from scarc.integrations.mcp.protocol import CAPABILITIES_KEY, Params, RpcError, envelope, is_modern
from scarc.integrations.mcp.results import blocked_result
from scarc.rules.values import Json

# Sends `elicitation/create` with these params, and gives its result or raises RpcError.
Elicit: TypeAlias = Callable[[dict[str, Json]], Awaitable[Params]]

_KEY = "scarc_approval_"
_MAX_REMEMBERED = 1_000


class Approvals:
    def __init__(self) -> None:
        self._approved: dict[str, None] = {}  # for a tool that goes on to ask questions of its own

    async def appeal(
        self, attempt: Attempt, call: Params, run: str, elicit: Elicit | None
    ) -> dict[str, Json] | None:
        """The result to give for a blocked call, or None if a person has let it through.

        `elicit` serves sessions that began with a handshake, if their client can ask.
        """
        modern = is_modern(call)
        can_ask = takes_forms(envelope(call).get(CAPABILITIES_KEY))
        if not attempt.verdict.ask or not (can_ask if modern else elicit):
            return blocked_result(turn_away(attempt), modern)
        form = _form(attempt, call)
        key = _KEY + hashlib.sha256(ascii((run, form["message"])).encode()).hexdigest()[:32]
        try:
            answer = (
                self._answer_in(call, key) if modern or not elicit else await _ask(elicit, form)
            )
        except BaseException:
            attempt.withdraw()  # cancelled while a person was being asked
            raise
        if answer is None:
            attempt.withdraw()
            request = {"method": "elicitation/create", "params": form}
            return {"resultType": "input_required", "inputRequests": {key: request}}
        if answer != "accept":
            if answer == "decline":
                attempt.finish("refused", "A person declined the call.", by="person")
            else:
                turn_away(attempt)  # dismissed, or never shown: nobody has judged the call
            return blocked_result(f"{attempt.verdict.message} It was not approved.", modern)
        if not attempt.approve():
            return blocked_result(turn_away(attempt), modern)
        self._approved[key] = None
        if len(self._approved) > _MAX_REMEMBERED:
            del self._approved[next(iter(self._approved))]
        return None

    def _answer_in(self, call: Params, key: str) -> Json:
        answers = call.get("inputResponses")
        if isinstance(answers, Mapping) and isinstance(answers.get(key), Mapping):
            return answers[key].get("action", "cancel")
        continued = answers or call.get("requestState")
        return "accept" if continued and key in self._approved else None


def takes_forms(capabilities: Json) -> bool:
    modes = capabilities.get("elicitation") if isinstance(capabilities, Mapping) else None
    return isinstance(modes, Mapping) and ("form" in modes or "url" not in modes)


def without_approval(call: Params) -> dict[str, Json]:
    """The server did not ask this question, so it does not get the answer."""
    rest = dict(call)
    answers = rest.pop("inputResponses", None)
    entries = answers.items() if isinstance(answers, Mapping) else ()
    others = {key: answer for key, answer in entries if not key.startswith(_KEY)}
    return rest | {"inputResponses": others} if others else rest


def _form(attempt: Attempt, call: Params) -> dict[str, Json]:
    shown = json.dumps({call["name"]: call.get("arguments") or {}}, sort_keys=True)
    return {
        "message": f"{question(attempt.verdict)}\n{shown}",
        "requestedSchema": {"type": "object", "properties": {}},
    }


async def _ask(elicit: Elicit, form: dict[str, Json]) -> Json:
    try:
        return (await elicit(form)).get("action", "cancel")
    except RpcError:
        return "cancel"
