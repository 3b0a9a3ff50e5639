"""The `$names` that every call has, whatever its host supplies."""

from collections.abc import Mapping

from scarc.rules.values import Json

# Examples and replays must give the same answer on every machine.
EXAMPLE_CONTEXT = {"cwd": "/project", "home": "/home/user"}

ALWAYS_SUPPLIED = {
    "cwd": f"The working folder. In examples it is `{EXAMPLE_CONTEXT['cwd']}`.",
    "home": f"The home folder. In examples it is `{EXAMPLE_CONTEXT['home']}`.",
    "tool": "The tool's name.",
}
FOLDERS = ("cwd", "home")  # those against which paths are resolved


def example_context(given: Mapping[str, Json] | None) -> Mapping[str, Json]:
    """A call's context, with the examples' folders in place of this machine's."""
    return {**EXAMPLE_CONTEXT, **given} if given else EXAMPLE_CONTEXT
