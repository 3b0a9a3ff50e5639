"""The `$names` that every call has, whatever its host supplies."""

from collections.abc import Callable, Mapping
from time import time_ns

from scarc.rules.numbers import seconds_of
from scarc.rules.values import Json, Undecided

# Examples and replays must give the same answer on every machine.
EXAMPLE_CONTEXT = {"cwd": "/project", "home": "/home/user"}
EXAMPLE_NOW = 1_893_456_000  # 2030-01-01T00:00:00Z

ALWAYS_SUPPLIED = {
    "cwd": f"The working folder. In examples it is `{EXAMPLE_CONTEXT['cwd']}`.",
    "home": f"The home folder. In examples it is `{EXAMPLE_CONTEXT['home']}`.",
    "tool": "The tool's name.",
    "project": "The project's root, from which a rule's own paths start. By default `$cwd`.",
}
FOLDERS = ("cwd", "home")  # those against which paths are resolved


class Deferred:
    """A context's value that is costly, and is computed only if a verdict turns on it.

    It counts as not supplied if it comes to None. No record holds it.
    """

    __slots__ = ("compute",)

    def __init__(self, compute: Callable[[], Json]) -> None:
        self.compute = compute


def recorded_context(context: object) -> dict[str, Json] | None:
    if not context or not isinstance(context, Mapping):
        return None
    return {name: value for name, value in context.items() if type(value) is not Deferred}


def example_context(given: Mapping[str, Json] | None) -> Mapping[str, Json]:
    """A call's context, with the examples' folders in place of this machine's."""
    return {**EXAMPLE_CONTEXT, **given} if given else EXAMPLE_CONTEXT


def now_in(context: Mapping[str, Json] | None, otherwise: Json = None) -> Json:
    """What `now()` is: the context's `now`, or else `otherwise`, or else the clock."""
    given = context.get("now") if context and isinstance(context, Mapping) else None
    if given is None:
        return time_ns() // 1_000_000 / 1000 if otherwise is None else otherwise
    seconds = seconds_of(given if isinstance(given, str | int | float) else str(given))
    return Undecided("the context's `now` is not a time") if seconds is None else seconds
