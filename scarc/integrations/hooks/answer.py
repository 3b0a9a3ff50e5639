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

from scarc.errors import InputError, ScarcError, TrustError
from scarc.integrations.hooks.cache import ToolRules, rules_for
from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.rules.limits import MAX_ARGUMENT_BYTES, LimitExceeded
from scarc.rules.values import Json
from scarc.trust.locations import DEFAULT_BUNDLE, trust_path
from scarc.trust.stored import Unreadable

if TYPE_CHECKING:
    from scarc.gate.attempt import Attempt
    from scarc.gate.verdict import Verdict
    from scarc.rules.call import Call, Request

DEFAULT_DEADLINE = 10.0
BLOCK = 2  # every host blocks on this exit code, and runs the call on any other


class Options:
    """Read without click, whose import takes longer than all the rest of a hook."""

    def __init__(self, words: list[str]) -> None:
        self.context: dict[str, Json] = {}
        given = dict.fromkeys(("--bundle", "--trust", "--record", "--history", "--deadline"), "")
        remaining = iter(words)
        for word in remaining:
            option, equals, value = word.partition("=")
            value = value if equals else next(remaining, "")
            if option == "--context" and "=" in value:
                key, _, text = value.removeprefix("$").partition("=")
                self.context[key] = text
            elif option in given and value:
                given[option] = value
            else:
                raise InputError(f"{option} is not an option of the hook, or lacks its value")
        self.bundle, self.trust = given["--bundle"] or DEFAULT_BUNDLE, trust_path(given["--trust"])
        self.record, self.history = given["--record"], given["--history"]
        self.deadline = _seconds(given["--deadline"])
        self._writing = _thread.allocate_lock()
        self._has_written = False

    def write(self, call: Call) -> None:
        """Loads the recorder only when there is something to record. The first call counts."""
        with self._writing:
            if self.record and not self._has_written:
                from scarc.traces.recorder import Recorder

                Recorder(self.record).write(call)
                self._has_written = True


def _seconds(text: str) -> float:
    if not text:
        return DEFAULT_DEADLINE
    if not text.replace(".", "", 1).isdecimal():
        raise InputError("--deadline takes a number of seconds")
    return float(text)


class Hook:
    """Each way out ends the process at once: a tool is waiting, and nothing needs tidying up."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._answering = _thread.allocate_lock()  # the deadline's thread may answer too
        self._decided: str | None = None
        self._record_without_rules: Callable[[], None] | None = None

    def run(self, words: list[str]) -> None:
        try:
            options = Options(words)
            _thread.start_new_thread(self._watch, (options.deadline,))
            self._respond(Event(sys.stdin.buffer.read(MAX_ARGUMENT_BYTES + 1)), options)
        except Unreadable as error:
            repair = f"restore the file, or run `scarc init {self._host.name}` in the project"
            self._fail(str(error), repair)
        except TrustError as error:
            self._fail(str(error), "run `scarc verify` in the project, which says what to do")
        except LimitExceeded as limit:
            self._fail(str(limit), "a smaller call will be checked")
        except TimeoutError as error:
            self._fail(str(error), "try again")
        except ScarcError as error:
            self._fail(str(error), f"`scarc hook install {self._host.name}` sets the hook up anew")
        except BaseException as error:
            self._fail(f"{type(error).__name__}: {error}", "reinstall scarc")

    def _respond(self, event: Event, options: Options) -> None:
        if event.is_after:
            self._decided = self._host.silence
        if not event.is_about_a_tool:
            self._end(self._host.silence)
        tool, _ = event.tool_and_args()

        def request() -> Request:
            return event.request(options.context, options.bundle)

        if event.is_after and options.record:
            self._record_without_rules = lambda: options.write(self._ended(event, request()))
        rules = rules_for(self._host.name, tool, options.bundle, options.trust)
        warns_now = event.is_after != self._host.warns_before
        warning = ""
        if not event.is_after:
            attempt = self._begin(event, request(), rules, options)
            verdict, warning = attempt.verdict, attempt.verdict.warning
            if verdict.blocked:
                is_asked = verdict.ask and event.name in self._host.asks_in
                self._decided = self._refusal("ask" if is_asked else "deny", verdict.message)
                attempt.finish("blocked")  # a call that runs is finished by the hook after the tool
        elif options.record or rules.is_kept or (warns_now and rules.may_warn):
            warning = self._finish(event, request(), rules, options).warning
        if warning and warns_now:
            self._decided = json.dumps(self._host.warning(event.name, warning))
        self._end(self._decided or self._host.silence)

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
        self._end(self._refusal("deny", message), message, BLOCK)

    def _refusal(self, decision: str, message: str) -> str:
        return json.dumps(self._host.refusal(decision, message))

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
