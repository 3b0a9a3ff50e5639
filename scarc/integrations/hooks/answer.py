"""`scarc hook HOST`: one event in, one answer out. Any fault before a tool blocks it."""

import _thread
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from scarc.errors import InputError, ScarcError, TrustError
from scarc.gate.attempt import Attempt
from scarc.integrations.hooks.event import Event
from scarc.integrations.hooks.gate import gate_for
from scarc.integrations.hooks.hosts import HOSTS, Host
from scarc.rules.call import Call, Request
from scarc.rules.limits import MAX_ARGUMENT_BYTES, LimitExceeded
from scarc.rules.values import Json
from scarc.trust.locations import DEFAULT_BUNDLE, trust_path
from scarc.trust.stored import Unreadable

DEFAULT_DEADLINE = 10.0
BLOCK = 2  # every host blocks on this exit code, and runs the call on any other


class Options:
    """Read without click, whose import takes longer than all the rest of a hook."""

    def __init__(self, words: list[str]) -> None:
        self.context: dict[str, Json] = {}
        given = {"--bundle": DEFAULT_BUNDLE, "--trust": "", "--record": "", "--deadline": ""}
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
        self.bundle, self.trust = given["--bundle"], trust_path(given["--trust"])
        self.record = given["--record"]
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
        except ScarcError as error:
            self._fail(str(error), f"`scarc hook install {self._host.name}` sets the hook up anew")
        except BaseException as error:
            self._fail(f"{type(error).__name__}: {error}", "reinstall scarc")

    def _respond(self, event: Event, options: Options) -> None:
        if event.is_after:
            self._decided = self._host.silence
        if not event.is_about_a_tool or (event.is_after and not options.record):
            self._end(self._host.silence)
        request = event.request(options.context)
        if event.is_after:
            self._record_without_rules = lambda: options.write(self._ended(event, request))
        gate = gate_for(self._host.name, request.tool, options.bundle, options.trust, options.write)
        if event.is_after:
            self._finish(gate.resume(*request[:5]), event, request.tool)
        elif (attempt := gate.begin(*request[:5])).verdict.blocked:
            is_asked = attempt.verdict.ask and event.name in self._host.asks_in
            self._decided = self._refusal("ask" if is_asked else "deny", attempt.verdict.message)
            attempt.finish("blocked")  # a call that runs is finished by the hook after the tool
        self._end(self._decided or self._host.silence)

    def _finish(self, attempt: Attempt, event: Event, tool: str) -> None:
        from scarc.integrations.hooks.results import outcome_in, result_in

        status, error = outcome_in(event, self._host.name, tool)
        # Cursor also reports this hook's own denial, which is on record already.
        if not (attempt.verdict.blocked and status in ("refused", "blocked")):
            attempt.omit_blocking_rule()
            attempt.finish(status, error, result_in(event, self._host.name, tool))

    def _ended(self, event: Event, request: Request) -> Call:
        from scarc.integrations.hooks.results import outcome_in

        ending = outcome_in(event, self._host.name, request.tool)
        context = dict(request.context or {})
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
