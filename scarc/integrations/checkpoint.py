"""A gate together with the context that its host supplies."""

import inspect
import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from scarc.gate.attempt import Attempt
from scarc.gate.gate import Context, Gate
from scarc.gate.nesting import Place
from scarc.gate.verdict import Verdict
from scarc.integrations.past import Messages, Past
from scarc.rules.evaluator import applies
from scarc.rules.values import Json

ContextOption: TypeAlias = Context | Callable[[], Context] | Callable[[Any], Context] | None

log = logging.getLogger("scarc")

_WARNING = "Warning from scarc, rule "


class Checkpoint:
    """A gate and its context. A function is asked for each call, and may take `host`."""

    def __init__(self, gate: Gate, context: ContextOption = None) -> None:
        if not isinstance(gate, Gate):
            raise TypeError(f"expected a scarc.Gate, not {type(gate).__name__}")
        self.gate = gate
        self._context_for = _supplier(context)
        self._past = Past(gate)
        self._modes: tuple[object, dict[str, set[str]]] = (None, {})

    def modes_for(self, tool: str) -> set[str]:
        """The modes of the rules that apply to a tool."""
        rules, (known_for, modes) = self.gate.rules, self._modes
        if rules is not known_for:
            self._modes = rules, (modes := {})
        if tool not in modes:
            modes[tool] = {rule.mode for rule in rules if applies(rule, tool)}
        return modes[tool]

    def recall(self, place: Place, messages: Messages) -> None:
        """Takes in the conversation that a call belongs to. Worth doing if `gate.reads_runs`."""
        try:
            self._past.take_in(place, messages)
        except Exception:
            log.exception("The conversation's messages could not be read, so its past is unknown.")
            place.run = ""

    def begin(
        self,
        tool: str,
        args: Json,
        host: object = None,
        run: str = "",
        id: str | None = None,
        facts: Context | None = None,
    ) -> Attempt:
        """`facts` is the context that the host itself knows, which the user's overrides."""
        context = self._context(tool, host, facts)
        return (
            _without_context() if context is None else self.gate.begin(tool, args, context, run, id)
        )

    def preview(
        self,
        tool: str,
        args: Json,
        host: object = None,
        run: str = "",
        id: str | None = None,
        facts: Context | None = None,
    ) -> Attempt:
        """For a host's step that comes before `begin`, and that the call may not get past."""
        context = self._context(tool, host, facts)
        return (
            _without_context()
            if context is None
            else self.gate.resume(tool, args, context, run, id)
        )

    def _context(self, tool: str, host: object, facts: Context | None) -> Context | None:
        try:
            return {**(facts or {}), **self._context_for(host)}
        except Exception:
            # Going on without it would switch off every rule that tests `$NAME exists`.
            log.exception("The context for a call to %s could not be had, so it is blocked.", tool)
            return None


def _without_context() -> Attempt:
    reason = "the host could not supply the call's context"
    return Attempt(Verdict(True, reason=reason, message=f"Blocked by scarc: {reason}."))


def _supplier(context: Any) -> Callable[[object], Context]:
    if context is None or isinstance(context, Mapping):
        return lambda _: context or {}
    if not callable(context) or inspect.iscoroutinefunction(context):
        raise TypeError("context must be a mapping, or a function (not async) that returns one")
    try:
        inspect.signature(context).bind()
    except TypeError:
        return lambda host: context(host)
    except ValueError:
        pass  # a built-in with no signature, such as ContextVar.get
    return lambda _: context()


def turn_away(attempt: Attempt) -> str:
    """Records the block, and gives what the model is told."""
    attempt.finish("blocked")
    return attempt.verdict.message


def refuse(attempt: Attempt, words: str) -> None:
    """Records that a person rejected the call."""
    attempt.finish("refused", words, by="person")


def is_warning(text: object) -> bool:
    return isinstance(text, str) and text.startswith(_WARNING)


def with_warning(text: str, warning: str) -> str:
    return f"{text}\n\n{warning}"


def without_warning(text: str) -> str:
    return text.partition(with_warning("", _WARNING))[0]


def question(verdict: Verdict) -> str:
    """What a person is shown when a rule asks."""
    return f"The scarc rule {verdict.rule} asks before this call runs. {verdict.reason}".strip()
