"""The Parallel Exploration Sandbox: tries the calls that revoking a rule would let through."""

import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from scarc.errors import TrustError
from scarc.gate.matcher import Matcher
from scarc.gate.playback import Playback
from scarc.rules.call import Call, Request
from scarc.rules.evaluator import applies
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Rule, is_as_strong, reads_time, run_lists_in
from scarc.trust.revocation import Trials

TRIALS = 100
_OUTPUT_SHOWN = 1000  # bytes
_SECRETS = ("SCARC_KEY", "SCARC_PASSPHRASE")


class Sandbox(NamedTuple):
    """`command` is run by the shell with one call on its input, and exits 0 if that was safe."""

    command: str
    traces: Sequence[Path] = ()
    timeout: float = 30
    jobs: int = 8


def try_without(rule: Rule, remaining: Iterable[Rule], sandbox: Sandbox) -> Trials:
    """Raises TrustError unless every trial is safe."""
    from scarc.prover.examples import blocked_examples, call_json
    from scarc.prover.implication import implication

    others = [other for other in remaining if is_as_strong(other.mode, rule.mode)]
    recorded = _recorded(rule, others, sandbox.traces)
    generated = blocked_examples(rule, others, TRIALS) if len(recorded) < TRIALS else []
    lines = [json.dumps(call_json(call)) for call in [*recorded, *generated]]
    distinct = list(dict.fromkeys(lines))[:TRIALS]
    if distinct:
        _Trials(sandbox).run(rule, list(islice(cycle(distinct), TRIALS)))
        return Trials(TRIALS, len(distinct), len(recorded))
    if implication(rule, others).proved:
        return Trials(0, 0, 0)  # other rules block all that it does, so there is nothing to try
    raise TrustError(
        f"no call was found that only {rule.name} blocks, so it stays; "
        "give recorded calls with --traces, or use an admin's key"
    )


def _recorded(rule: Rule, others: list[Rule], traces: Sequence[Path]) -> list[Request]:
    """Runs are played in order, and a call comes with those before it that the rule reads."""
    from scarc.traces.read import read_traces

    matcher = Matcher([rule._replace(mode="block"), *(one for one in others if one.enforced)])
    playback, pasts = Playback(matcher), set(run_lists_in(rule.condition))
    reads_now = reads_time(rule.condition)
    runs: dict[str, list[Call]] = {}
    found: dict[str, Request] = {}
    for call in read_traces(traces) if traces else ():
        request, past = playback.see(call)
        with suppress(LimitExceeded):
            if [one for one, _ in matcher.matching(request, past)] == [matcher.rules[0]]:
                clock = {"now": call.time} if reads_now and call.time else {}
                context, after = {**clock, **(call.context or {})}, tuple(runs.get(call.run, ()))
                asked = Request(call.tool, call.args, context, after=after)
                found.setdefault(repr(asked), asked)
        if len(found) == TRIALS:
            break
        playback.add(call, past)
        if call.run and any(applies(one, call.tool) for one in pasts):
            runs.setdefault(call.run, []).append(call)
    return list(found.values())


class _Trials:
    """Each trial is a process group of its own, so that all it started can be ended with it."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._environment = {key: value for key, value in os.environ.items() if key not in _SECRETS}
        self._lock = threading.Lock()
        self._started: list[subprocess.Popen[bytes]] = []
        self._is_over = False

    def run(self, rule: Rule, lines: list[str]) -> None:
        with ThreadPoolExecutor(self._sandbox.jobs) as pool:
            try:
                trials = {pool.submit(self._fault, line): line for line in lines}
                for trial in as_completed(trials):
                    if fault := trial.result():
                        raise TrustError(
                            f"a trial was not safe, so {rule.name} stays.\n"
                            f"The call: {trials[trial]}\nThe sandbox {fault}"
                        )
            finally:
                with self._lock:
                    self._is_over = True
                    for process in self._started:
                        _end(process)

    def _fault(self, line: str) -> str:
        # Files, not pipes: a child that outlives the command cannot then keep a trial waiting.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
            given.write(f"{line}\n".encode())
            given.seek(0)
            with self._lock:
                if self._is_over:
                    return "was not run"
                process = subprocess.Popen(
                    self._sandbox.command,
                    shell=True,
                    stdin=given,
                    stdout=output,
                    stderr=output,
                    env=self._environment,
                    start_new_session=True,
                )
                self._started.append(process)
            try:
                if process.wait(self._sandbox.timeout) == 0:
                    return ""
                fault = f"exited with {process.returncode}"
            except subprocess.TimeoutExpired:
                _end(process)
                fault = f"passed the time limit of {self._sandbox.timeout:g} s"
            output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_SHOWN))
            said = output.read(_OUTPUT_SHOWN).decode(errors="replace").strip()
            return f"{fault}: {said}" if said else f"{fault}."


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
