"""What a shell remembers from one command to the next, as far as the script's text tells."""

from __future__ import annotations

from posixpath import normpath
from typing import TypeAlias

from scarc.rules.views.path import in_folder

_MOST_STATES = 8
MOST_REMEMBERED = 200  # variables, folders on the stack, and folders made


class State:
    """One way that things may stand. It is never changed once another has seen it."""

    folder = "."  # `.` is where the script starts
    previous = "$OLDPWD"
    stack: tuple[str, ...] = ()
    made: tuple[str, ...] = ()  # the folders that the script has made
    variables: dict[str, str] = {}  # noqa: RUF012
    exported: dict[str, str] = {}  # noqa: RUF012
    exits_on_error = False

    def copy(self) -> State:
        state = State()
        vars(state).update(vars(self))
        return state

    def with_variable(self, name: str, value: str | None) -> State:
        """A value of None is one that the text does not decide."""
        if value is None and name not in self.variables and name not in self.exported:
            return self
        state = self.copy()
        state.variables = {key: old for key, old in self.variables.items() if key != name}
        if value is not None and len(state.variables) < MOST_REMEMBERED:
            state.variables[name] = value
        if name in self.exported:
            state.exported = {**self.exported, name: f"${name}" if value is None else value}
        return state

    def in_child(self, folder: str, env: list[str]) -> State:
        """The state of a shell that this one starts."""
        state = State()
        state.folder, state.made = folder, self.made
        for setting in env[:MOST_REMEMBERED]:
            name, _, value = setting.partition("=")
            state.exported = {**state.exported, name: value}
        state.variables = {
            name: value for name, value in state.exported.items() if is_decided(value)
        }
        return state


States: TypeAlias = tuple[State, ...]
# How things may stand after a command worked, and after it failed. Either may be impossible.
Outcomes: TypeAlias = tuple[States, States]

START: States = (State(),)


def either(likelier: States, others: States) -> States:
    """Past the limit, the likeliest are kept, and the one in which most has failed."""
    if likelier is others or not others:
        return likelier
    states = list(likelier)
    for state in others:
        if not any(state is kept or vars(state) == vars(kept) for kept in states):
            states.append(state)
    del states[_MOST_STATES - 1 : -1]
    return tuple(states)


def is_decided(value: str) -> bool:
    """Whether a variable's value can stand in for it: it hides no command's output."""
    return "$(" not in value and "`" not in value


def folder_after(folder: str, target: str) -> str:
    """Where `cd target` leads."""
    path = in_folder(target, folder)
    if path[:1] == "~":  # which `..` must not cancel
        home, _, rest = path.partition("/")
        rest = normpath(rest)
        return home if rest == "." else f"{home}/{rest}"
    return normpath(path)
