"""A host's session as a run: begins a call in one hook's process, and finishes it in another's."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from scarc.errors import ScarcError
from scarc.gate.attempt import Attempt
from scarc.gate.gate import Gate
from scarc.gate.verdict import Verdict
from scarc.history.shared import SharedStore
from scarc.history.store import Unreachable, store_for
from scarc.integrations.hooks.cache import ToolRules, rules_for
from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.gate import gate_for
from scarc.integrations.hooks.state import history_stem
from scarc.integrations.hooks.unsent import Unsent
from scarc.rules.call import NO_RESULT, Call, Request
from scarc.rules.runs.elements import call_digest
from scarc.rules.runs.run import Begun, Run
from scarc.rules.runs.run import Event as RunEvent
from scarc.rules.values import Json

if TYPE_CHECKING:
    from scarc.integrations.hooks.options import Options

_MADE_UP = "scarc:"  # begins the id of a call to which the host gave none


class Session:
    """A session's run. Only a hook whose tool some rule on the run names loads this."""

    def __init__(self, host: str, options: Options) -> None:
        self._host, self._options = host, options
        own = history_stem(options.bundles[0])
        store = store_for(options.history or f"{own}.db")
        assert isinstance(store, SharedStore)
        self._store, self._unsent = store, Unsent(f"{own}.unsent")

    def begin(self, event: Event, request: Request, rules: ToolRules) -> Attempt:
        self._send_unsent()
        gate = self._gate(rules, lambda call: self._record(call, request))
        asked = _as_kept(request, rules)
        mark = _mark(request)
        id = request.id or f"{mark}{os.urandom(6).hex()}"
        transcript = event.text("transcript_path")
        # A call that is made again, while the first has no outcome, has most likely failed unheard.
        digest = call_digest(asked.tool, asked.args)
        waiting, is_unheard = self._waiting(request.run, id)
        if any(one[3] == digest for one in waiting):
            self._settle(request.run, waiting, transcript)
        attempt = gate.begin(*asked[:4], id)
        if waiting and attempt.verdict.rule in rules.run_rules:
            if self._settle(request.run, self._waiting(request.run, id)[0], transcript):
                attempt = gate.begin(*asked[:4], id)
            if attempt.verdict.rule in rules.run_rules:
                attempt.verdict = self._explained(attempt.verdict, request.run, id, is_unheard)
        return attempt

    def finish(self, event: Event, request: Request, rules: ToolRules) -> Verdict:
        with suppress(TimeoutError):
            self._send_unsent()
        verdict = self._finish(event, request, rules, lambda call: self._record(call, request))
        if self._store.is_behind:
            self._unsent.keep(event.data)
        return verdict

    def _finish(
        self, event: Event, request: Request, rules: ToolRules, record: Callable[[Call], None]
    ) -> Verdict:
        from scarc.integrations.hooks.results import finish

        gate, asked = self._gate(rules, record), _as_kept(request, rules)
        if request.id and self._host != "cursor":  # Cursor's ids come only after some calls
            return finish(lambda: gate.resume(*asked[:5]), event, self._host, request.tool)
        with self._unsent.turn():  # or two equal calls could both finish the first
            return finish(
                lambda: gate.resume(*asked[:4], self._paired_id(request)),
                event,
                self._host,
                request.tool,
            )

    def _paired_id(self, request: Request) -> str | None:
        """The id of the oldest open call that this one can be."""
        ids = [one[1] for one in self._waiting(request.run)[0] if one[1]]
        mark = _mark(request)
        if request.id in ids:
            return request.id
        return next((id for id in ids if id.startswith(mark)), request.id)

    def _waiting(self, name: str, but: str = "") -> tuple[list[Begun], bool]:
        """The run's calls that have no outcome, and whether those are all of its calls."""

        def read(run: Run) -> tuple[tuple[list[Begun], bool], tuple[RunEvent, ...]]:
            found = [one for one in run.open.values() if one[1] != but]
            return (found, len(run.open) == run.steps), ()

        try:
            return self._store.update(name, read) if name else ([], False)
        except Unreachable:
            return [], False

    def _settle(self, run: str, waiting: list[Begun], transcript: str) -> bool:
        """Finishes the calls whose end is in the host's own log, and tells if there were any.

        Hosts send no event after a denial, and Codex none after most failures. Time alone proves
        nothing, so a call that the log does not settle still may have worked.
        """
        if not waiting or not os.path.isfile(transcript):
            return False
        from scarc.integrations.hooks.transcript import recent_calls

        by_id = {one[1]: one for one in waiting}
        unpaired = [one for one in waiting if (one[1] or "").startswith(_MADE_UP)]
        has_settled = False
        for call in filter(self._is_final, recent_calls(transcript)):
            if begun := by_id.pop(call.id, None) or self._refused_one(run, call, unpaired):
                rules = self._rules(begun[2])
                result = call.result if begun[2].startswith("mcp__") else NO_RESULT
                known = call._replace(tool=begun[2], id=begun[1], result=result)
                self._gate(rules).recall(run, [known])
                has_settled = True
        return has_settled

    def _is_final(self, call: Call) -> bool:
        """Claude Code's log shows a command that went to the background as one that worked."""
        return call.status != "unknown" and (call.status != "ok" or self._host == "codex")

    def _refused_one(self, name: str, call: Call, unpaired: list[Begun]) -> Begun | None:
        """Takes the open call that a logged refusal is about. Each refusal serves only once."""
        if not (unpaired and (id := call.id) and call.status == "refused"):
            return None
        mark = _mark(call.request)
        begun = next((one for one in unpaired if (one[1] or "").startswith(mark)), None)

        def use(run: Run) -> tuple[bool, tuple[RunEvent, ...]]:
            if run.has_begun(id, call.tool):
                return False, ()
            return True, (("begin", id, call.tool, None, {}), ("finish", run.steps + 1, ()))

        with suppress(Unreachable):
            if begun and self._store.update(name, use):
                unpaired.remove(begun)
                return begun
        return None

    def _explained(self, verdict: Verdict, run: str, id: str, is_unheard: bool) -> Verdict:
        count = len(self._waiting(run, id)[0])
        if not count:
            return verdict
        note = f"Earlier calls that have no outcome yet ({count}) may or may not have worked."
        if is_unheard:
            note += (
                " For the user: no result has reached scarc in this session. If that lasts,"
                f" the hook after tools is missing, and `scarc init {self._host}` adds it."
            )
        return verdict._replace(message=f"{verdict.message} {note}")

    def _send_unsent(self) -> None:
        """Adds the calls that ended while the store was away, at the time that they ended."""

        def send(data: bytes, ended: float) -> bool:
            with suppress(ScarcError):
                event = Event(data)
                context = {"now": ended, **self._options.context}
                request = event.request(context, self._options.bundles[0])
                self._finish(event, request, self._rules(request.tool), lambda _: None)
            if is_behind := self._store.is_behind:
                self._store.drop_backlogs()  # the event stays on disk, and must not count twice
            return not is_behind

        self._unsent.send(send)

    def _rules(self, tool: str) -> ToolRules:
        return rules_for(self._host, tool, self._options)

    def _gate(self, rules: ToolRules, record: Callable[[Call], None] = lambda _: None) -> Gate:
        return gate_for(rules, record, self._store)

    def _record(self, call: Call, request: Request) -> None:
        self._options.write(call._replace(args=request.args, id=request.id))


def _as_kept(request: Request, rules: ToolRules) -> Request:
    """Codex's logs have a command in `cmd`, so rules that were learned from them read that."""
    if rules.reads_logged_shell and isinstance(request.args, dict):
        return request._replace(args={"cmd": request.args.get("command"), **request.args})
    return request


def _mark(request: Request) -> str:
    """What a call's events before and after have in common, where they have no id."""
    args: Json = request.args
    if request.tool == "Shell" and isinstance(args, dict):  # Cursor's first has only the command
        args = args.get("command")
    return f"{_MADE_UP}{call_digest(request.tool, args)}:"
