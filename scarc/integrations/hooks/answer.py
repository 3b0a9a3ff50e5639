"""`scarc hook HOST`: one event in, one answer out. Any fault before a tool blocks it."""

from __future__ import annotations

import _thread
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from scarc.errors import ScarcError, TrustError
from scarc.integrations.hooks import marks
from scarc.integrations.hooks.cache import ToolRules, rules_for
from scarc.integrations.hooks.event import SKILL_COMMAND, Event
from scarc.integrations.hooks.hosts import BLOCK, HOSTS, Host, sender_of
from scarc.integrations.hooks.options import Options
from scarc.rules.limits import MAX_ARGUMENT_BYTES, LimitExceeded
from scarc.rules.values import Json
from scarc.traces.unfinished import QUESTION
from scarc.trust.stored import Unreadable

if TYPE_CHECKING:
    from scarc.gate.attempt import Attempt
    from scarc.gate.verdict import Verdict
    from scarc.rules.call import Call, Request

PROBE = "scarc_probe"  # marks an event of `scarc doctor`, which is denied and leaves no trace
_ALLOW_HINT = "For the user: `scarc allow`, in your own terminal, lets this call through once."


class Hook:
    """The process that answers one event. It exits as soon as it has, since a tool is waiting."""

    def __init__(self, host: Host) -> None:
        self._installed_for = self._host = host
        self._answering = _thread.allocate_lock()  # the deadline's thread may answer too
        self._decided: str | None = None
        self._record_without_rules: Callable[[], None] | None = None

    def run(self, words: list[str]) -> None:
        try:
            options = Options(words)
            _thread.start_new_thread(self._watch, (options.deadline,))
            self._respond(Event(sys.stdin.buffer.read(MAX_ARGUMENT_BYTES + 1)), options)
        except Unreadable as error:
            repair = (
                f"restore the file, or run `scarc init {self._installed_for.name}` in the project"
            )
            self._fail(str(error), repair)
        except TrustError as error:
            self._fail(str(error), "run `scarc verify` in the project, which says what to do")
        except LimitExceeded as limit:
            self._fail(str(limit), "a smaller call will be checked")
        except TimeoutError as error:
            self._fail(str(error), "try again")
        except ScarcError as error:
            self._fail(str(error), f"`scarc init {self._installed_for.name}` sets the hook up anew")
        except BaseException as error:
            self._fail(f"{type(error).__name__}: {error}", "reinstall scarc")

    def _respond(self, event: Event, options: Options) -> None:
        host = self._host = sender_of(event.fields, self._installed_for)
        is_probe = PROBE in event.fields
        if (event.is_after or not event.is_about_a_tool) and not is_probe:
            self._decided = host.silence
        options.locate(event.workspace or event.text("cwd") or ".")
        owner, root = self._installed_for, options.state.root
        if marks.is_outranked(event.session, host, owner, options.is_global, root):
            self._end(host.silence)
        elif is_probe:
            self._answer_probe(event, options)
        elif event.is_about_a_tool:
            self._answer_tool(event, options)
        else:
            self._answer_session(event, options)

    def _answer_session(self, event: Event, options: Options) -> None:
        host, transcript = self._host, event.text("transcript_path")
        reply: dict[str, Json] = {}
        is_logged = host.logs_refusals and os.path.isfile(transcript)
        if event.name == host.start:
            from scarc.integrations.hooks.session_start import note_and_notice

            reply = host.notes(event.name, *note_and_notice(host, options))
        elif event.name == host.end and options.records and is_logged:
            from scarc.integrations.hooks.refusals import record_refusals

            with suppress(ScarcError):  # a session with no call is no trace
                record_refusals(transcript, event.session, options)
        if event.name in (host.start, host.end):  # a session that is killed has no end
            from scarc.integrations.hooks.learning import start_learning

            with suppress(ScarcError, OSError):  # `scarc doctor` reports it
                start_learning(options)
        self._end(json.dumps(reply) if reply else host.silence)

    def _answer_probe(self, event: Event, options: Options) -> None:
        from scarc.integrations.hooks.gate import gate_for

        request = event.request(options.context, options.bundles[0])
        gate_for(rules_for(self._host.name, request.tool, options)).check(*request[:3])
        self._end(json.dumps(self._host.refusal("deny", PROBE)))

    def _answer_tool(self, event: Event, options: Options) -> None:
        host, (tool, _) = self._host, event.tool_and_args()

        def request() -> Request:
            return event.request(options.context, options.bundles[0])

        if event.is_after and options.records:
            self._record_without_rules = lambda: options.write(self._ended(event, request()))
        rules = rules_for(host.name, tool, options)
        warns_now = event.is_after != host.warns_before
        reply: dict[str, Json] = {}
        warning, stopped = "", None
        if not event.is_after:
            attempt = self._begin(event, asked := request(), rules, options)
            warning = attempt.verdict.warning
            if attempt.verdict.blocked and (
                reply := self._stop(event, asked, attempt, rules, options)
            ):
                stopped = attempt
        elif options.records or rules.is_kept or (warns_now and rules.may_warn):
            warning = self._finish(event, request(), rules, options).warning
        if warns_now and not stopped and event.name != SKILL_COMMAND:
            notice = (
                rules.notice if rules.notice and marks.is_new(event.session, rules.notice) else ""
            )
            reply = host.notes(event.name, warning, notice)
        self._decided = json.dumps(reply) if reply else host.silence
        if stopped:
            stopped.finish("blocked")  # a call that runs is finished by the hook after the tool
        self._end(self._decided)

    def _stop(
        self, event: Event, request: Request, attempt: Attempt, rules: ToolRules, options: Options
    ) -> dict[str, Json]:
        """The answer to a call that a rule stops, or none if `scarc allow` lets it through."""
        from scarc.integrations.hooks.allowance import keep_blocked, use_grant

        if use_grant(options.state, request, attempt.verdict):
            rules.waived = attempt.verdict.rule
            attempt.verdict = attempt.verdict._replace(ask=True)
            if attempt.approve():
                return {}
        message = attempt.verdict.message
        is_kept = keep_blocked(options.state, request, attempt.verdict)
        if attempt.verdict.ask and event.name in self._host.asks_in:
            why = message.removeprefix("Blocked by scarc, ")
            return self._host.refusal("ask", f"{QUESTION} {why}")
        if attempt.verdict.rule in rules.personal:
            message += " It is one of the user's personal rules."
        message += f" {_ALLOW_HINT}" if is_kept else ""
        if event.name == SKILL_COMMAND:
            return {"decision": "block", "reason": message}
        return self._host.refusal("deny", message)

    def _begin(self, event: Event, request: Request, rules: ToolRules, options: Options) -> Attempt:
        if rules.run_rules:
            from scarc.integrations.hooks.session import Session

            return Session(self._host.name, options).begin(event, request, rules)
        from scarc.integrations.hooks.gate import gate_for

        return gate_for(rules, options.write).begin(*request[:5])

    def _finish(
        self, event: Event, request: Request, rules: ToolRules, options: Options
    ) -> Verdict:
        if rules.run_rules:
            from scarc.integrations.hooks.session import Session

            return Session(self._host.name, options).finish(event, request, rules)
        from scarc.integrations.hooks.gate import gate_for
        from scarc.integrations.hooks.results import finish

        gate = gate_for(rules, options.write)
        return finish(lambda: gate.resume(*request[:5]), event, self._host.name, request.tool)

    def _ended(self, event: Event, request: Request) -> Call:
        from scarc.integrations.hooks.results import outcome_in
        from scarc.rules.call import Call
        from scarc.rules.context import recorded_context

        ending = outcome_in(event, self._host.name, request.tool)
        context = recorded_context(request.context)
        return Call(request.tool, request.args, *ending, request.run, context, id=request.id)

    def _watch(self, seconds: float) -> None:
        """A host that gives up on a hook runs the call, so the hook gives up first."""
        time.sleep(seconds)
        self._fail(f"no answer within {seconds:g} s", "try again, or raise the hook's --deadline")

    def _fail(self, why: str, repair: str) -> None:
        if self._record_without_rules:  # the tool has run, whatever is wrong with the gate
            with suppress(Exception):
                self._record_without_rules()
                self._end(self._host.silence, f"scarc: a call's rules were not recorded: {why}")
        if self._decided is not None:  # only the record is lost
            self._end(self._decided, f"scarc: a call was not recorded: {why}")
        message = (
            f"Blocked by scarc, which could not check the call: {why}. For the user: {repair}."
        )
        self._end(json.dumps(self._host.refusal("deny", message)), message, self._host.fault_code)

    def _end(self, answer: str, complaint: str = "", code: int = 0) -> None:
        self._answering.acquire()
        try:
            if complaint:
                from scarc.terminal import printable

                print(printable(complaint), file=sys.stderr, flush=True)
            if answer:
                print(answer, flush=True)
        except BaseException:
            code = code if answer == self._host.silence else BLOCK
        os._exit(code)


def answer(host: str, words: list[str]) -> None:
    """Reads standard input, and does not return."""
    Hook(HOSTS[host]).run(words)
