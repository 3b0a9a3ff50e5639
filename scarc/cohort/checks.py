"""What the Validator does before it asks a model: JSON Schemas, then the operator's checks."""

import copy
import json
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from scarc import InputError
from scarc.cohort.deadline import SECONDS_ALLOWED, Overdue, deadline
from scarc.cohort.tools import Args, Tool

Check: TypeAlias = Callable[[str, Args], str | bool | None]

_BOUNDS = {"enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_SHELL_FAULTS = 126  # from here up: not executable, not found, or killed


class Objection(NamedTuple):
    """Why a call may not run. Only a refusal teaches a Scar."""

    outcome: Literal["invalid", "refused", "unaudited"]
    reason: str


@dataclass(frozen=True)
class Command:
    """A program that reads `{"tool", "args"}` as JSON on standard input and exits 0 for yes.

    As a verifier, it also gets `"output"`.
    """

    words: Sequence[str]
    cwd: Path | None = None

    def __post_init__(self) -> None:
        if not self.words or isinstance(self.words, str):
            raise InputError("a command is a list of words, such as ['python', 'check.py']")

    def __call__(self, tool: str, args: Args, output: str | None = None) -> str | bool:
        """As a check, True or the reason. As a verifier, True or False."""
        call = {"tool": tool, "args": args} | ({} if output is None else {"output": output})
        code, said = self._run(json.dumps(call))
        if not 0 <= code < _SHELL_FAULTS:
            raise OSError(f"{self.words[0]} ended with {code}: {said}")
        if code == 0 or output is not None:
            return code == 0
        return said or f"{self.words[0]} exited with {code}"

    def _run(self, text: str) -> tuple[int, str]:
        with subprocess.Popen(
            self.words,
            cwd=self.cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                said = process.communicate(text, SECONDS_ALLOWED.get())[0]
            except BaseException as error:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # with whatever it started
                if isinstance(error, subprocess.TimeoutExpired):
                    raise Overdue(error.timeout) from None
                raise
        return process.returncode, said.strip()[-1000:]


class Checks:
    """A check passes a call with None or True, and refuses it with False or a reason."""

    def __init__(self, tools: Mapping[str, Tool], checks: Sequence[Check], timeout: float) -> None:
        self._schemas = {name: _schema_validator(tool) for name, tool in tools.items()}
        self._checks = checks
        self._timeout = timeout

    def objection(self, tool: str, sent: Args, args: Args) -> Objection | None:
        """The schema judges what was `sent`, since a tool's own defaults need not fit it."""
        try:
            misfits = list(self._schemas[tool].iter_errors(sent))
        except Unresolvable as error:
            return Objection("unaudited", f"the schema of {tool} is incomplete: {error}")
        if misfits:
            misfit = best_match(misfits)
            where = "".join(f"{part}: " for part in misfit.absolute_path)
            # A Scar takes 5 and "5" alike, so one learned from a wrong type would block the right.
            out_of_bounds = all(str(found.validator) in _BOUNDS for found in misfits)
            return Objection("refused" if out_of_bounds else "invalid", where + misfit.message)
        return next(filter(None, (self._ask(check, tool, args) for check in self._checks)), None)

    def _ask(self, check: Check, tool: str, args: Args) -> Objection | None:
        try:
            with deadline(self._timeout):
                answer: object = check(tool, copy.deepcopy(args))
        except (Exception, Overdue, SystemExit) as error:
            return Objection("unaudited", f"a check failed: {type(error).__name__}: {error}")
        if answer is None or answer is True:
            return None
        if answer is False:
            return Objection(
                "refused", f"{getattr(check, '__name__', 'a check')} does not allow it"
            )
        if isinstance(answer, str) and answer:
            return Objection("refused", answer)
        return Objection("unaudited", f"a check returned {answer!r}, not None, a bool or a reason")


def _schema_validator(tool: Tool) -> Validator:
    kind = validator_for(tool.schema, default=Draft202012Validator)
    try:
        kind.check_schema(tool.schema)
    except SchemaError as error:
        raise InputError(f"tool {tool.name} has a faulty schema: {error.message}") from None
    # With an empty registry, a `$ref` in a server's schema fetches nothing from the network.
    return kind(tool.schema, registry=Registry())
