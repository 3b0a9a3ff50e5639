"""One call as rules see it: a tree of values that grows as subjects walk it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias, assert_never

from scarc.rules.arguments import plain_json
from scarc.rules.context import FOLDERS, Deferred, now_in
from scarc.rules.limits import MAX_REPEATED, LimitExceeded
from scarc.rules.model import Element, Move, Variable
from scarc.rules.numbers import seconds_of
from scarc.rules.values import (
    CONTAINERS,
    Doubtful,
    Json,
    SharedList,
    Undecided,
    Unreadable,
    Unsupplied,
    is_absent,
    text_of,
)
from scarc.rules.views import keeps_candidates, text_reader
from scarc.rules.views.path import Word, depends_on_context, placed, resolve
from scarc.rules.views.shell.arguments import is_command

if TYPE_CHECKING:
    from scarc.rules.runs.view import RunView


class Node:
    """A value at one place in a call. Subjects that reach the same place share its pick."""

    __slots__ = ("below", "place", "value")

    def __init__(self, value: Json, place: tuple[object, ...]) -> None:
        self.value = value
        self.place = place
        self.below: dict[WalkStep, Node] = {}

    def holds(self, other: Node) -> bool:
        """Whether the other is this node, or inside it."""
        return other.place[: len(self.place)] == self.place

    def combinations_with(self, pick: Node) -> int:
        """How many this list adds to a pick. A list inside the picked element adds none."""
        return 0 if pick.holds(self) else len(self.value)


class Unpicked(Exception):
    """A relation has met a list, and needs one element of it."""

    def __init__(self, node: Node) -> None:
        self.node = node


ABSENT = Node(None, ())

# Naming a member of an enum takes as long as a small function's call.
_SHELL, _EACH, _LOWER, _PATH = Move.SHELL, Move.EACH, Move.LOWER, Move.PATH
_FEW_COMMANDS = 32  # past these, it pays to search once each list that commands share
NO_PICKS: Mapping[Node, Node] = {}


class Sieve:
    """A filter, compiled into a step of a walk."""

    def apply(self, node: Node, reading: Reading) -> Node:
        raise NotImplementedError


WalkStep: TypeAlias = "str | int | Move | Sieve"
Steps: TypeAlias = "tuple[WalkStep, ...]"


class Reading:
    """Reads each view of each value once, for all the rules that ask."""

    # What an evaluation in progress has settled. These defaults are replaced, never changed.
    picks = NO_PICKS  # for the relation in hand: the element taken from each list
    repeated = 0
    element: Node = ABSENT  # what `.` is
    held: Mapping[object, Json] = {}  # for the filter in hand: its parts that have no `.`
    unfinished: frozenset[object] = frozenset()  # the tools whose open calls count as having worked

    _folders: tuple[str, str] | None = None
    _rule_folders: tuple[str, str] | None = None
    _deferred: tuple[str, ...] = ()  # the `$names` that were asked for, and are not computed yet

    def __init__(
        self,
        tool: str,
        arguments: Json,
        context: Mapping[str, Json] | None = None,
        past: RunView | None = None,
    ) -> None:
        """`arguments` comes from `read_arguments`. Without `past`, no run is named."""
        self.tool = tool
        self._context = context
        self.past = past
        self.arguments = Node(arguments, (0,))
        self.answers: dict[object, Json] = {}

    @property
    def now(self) -> Json:
        return self.past.now if self.past else now_in(self._context)

    @property
    def folders(self) -> tuple[str, str]:
        """`$cwd` and `$home`."""
        if self._folders is None:
            cwd, home = (self.root(Variable(name)).value for name in FOLDERS)
            self._folders = text_of(cwd), text_of(home)
        return self._folders

    @property
    def rule_folders(self) -> tuple[str, str]:
        """Where a rule's own paths start. A `$project` that is not absolute is only a name."""
        if self._rule_folders is None:
            cwd, home = self.folders
            project = self.root(Variable("project")).value
            is_root = isinstance(project, str) and (
                project.startswith("~/") or not depends_on_context(project)
            )
            self._rule_folders = project if is_root else cwd, home
        return self._rule_folders

    def compute_deferred(self) -> bool:
        """Computes the deferred values that have been asked for, and says if there were any."""
        if not self._deferred or self._context is None:
            return False
        computed = {name: self._context[name].compute() for name in self._deferred}
        self._context = {
            name: value
            for name, value in {**self._context, **computed}.items()
            if value is not None or name not in computed
        }
        self._deferred = ()
        self.answers.clear()
        return True

    def root(self, root: Variable | Element | None) -> Node:
        if root is None:
            return self.arguments
        if isinstance(root, Element):
            return self.element
        node: Node | None = self.answers.get(root)
        if node is None:
            node = self.answers[root] = Node(self._variable(root.name), (root.name,))
        return node

    def _variable(self, name: str) -> Json:
        if name == "tool":
            return self.tool
        context = self._context if isinstance(self._context, Mapping) else {}
        if type(context.get(name)) is Deferred:
            self._deferred += (name,)
            return Undecided(f"${name} has not been computed")
        if name == "project" and context.get(name) is None:
            return self.folders[0]
        try:
            value = plain_json(context.get(name))
        except LimitExceeded:
            return Undecided(f"${name} is past the limits on a call's size and depth")
        if name in FOLDERS and not (value and isinstance(value, str)):
            try:
                return os.getcwd() if name == "cwd" else os.path.expanduser("~")
            except FileNotFoundError:  # the working folder was deleted
                return "/"
        return value if name in context else Unsupplied(f"the host did not supply ${name}")

    def walk(self, node: Node, steps: Steps, at: int) -> tuple[Node, int]:
        """Follows steps until they end, or until a list, an object or `[*]` offers a choice."""
        end = len(steps)
        while at < end:
            step = steps[at]
            if step in node.below:
                node = node.below[step]
            elif isinstance(value := node.value, Undecided):
                if type(value) is Doubtful and isinstance(step, Sieve):
                    node = step.apply(node, self)
                elif type(value) is Doubtful and step in (0, -1):
                    nearest, is_sure = value.members[-1 if step else 0]
                    node = nearest if is_sure else Node(Undecided(value.why), ())
                elif type(value) is Doubtful or any(isinstance(s, Sieve) for s in steps[at:]):
                    # No filter of a forgotten `$name` may count as empty.
                    return Node(Undecided(value.why), ()), end
                elif type(value) is Unreadable and not all(map(keeps_candidates, steps[at:])):
                    return Node(Undecided(value.why), ()), end
                else:
                    return node, end
            elif step is Move.EACH or step is Move.ANY:
                break
            elif isinstance(step, int):
                if isinstance(value, list):
                    inside = -len(value) <= step < len(value)
                    node = self._child(node, step % len(value)) if inside else ABSENT
                elif step not in (0, -1):
                    node = ABSENT
            elif isinstance(step, Sieve):
                node = step.apply(node, self)
            elif value and isinstance(value, list) and not _takes_whole_list(step, value):
                break
            elif isinstance(step, str):
                has_key = isinstance(value, dict) and step in value
                node = self._child(node, step) if has_key else ABSENT
            elif value and isinstance(value, dict) and step is not Move.LEN:
                break
            elif isinstance(step, Move):
                viewed = Node(self._view(step, value), (*node.place, step))
                if node is not ABSENT:
                    node.below[step] = viewed
                node = viewed
            else:
                assert_never(step)
            at += 1
        return node, at

    def repeat(self, elements: int) -> None:
        """Counts elements that the rule in hand goes through again for another pick."""
        self.repeated += elements
        if self.repeated > MAX_REPEATED:
            raise LimitExceeded(f"the lists give more than the limit of {MAX_REPEATED:,} pairs")

    def options(self, node: Node) -> Iterable[Node]:
        """What a pick at this list or object chooses from."""
        value = node.value
        keys = value if isinstance(value, dict) else range(len(value))
        return (self._child(node, key) for key in keys)

    def scalars(self, node: Node, steps: Steps, at: int = 0, *, whole: bool = False) -> list[Json]:
        """Every value that the steps can end at, under any pick. None stands for absent.

        With `whole`, a list or an object at their end is given as it is.
        """
        found: list[Json] = []
        self._gather(node, steps, at, found, set(), whole)
        return found

    def _gather(
        self, node: Node, steps: Steps, at: int, found: list[Json], shared: set[Node], whole: bool
    ) -> None:
        node, at = self.walk(node, steps, at)
        value = node.value
        step = steps[at] if at < len(steps) else None
        if step is Move.EACH and not isinstance(value, list):
            if not is_absent(value):
                self._gather(node, steps, at + 1, found, shared, whole)
        elif not isinstance(value, CONTAINERS) or (whole and step is None):
            found.append(value)
        elif not value and step is not Move.EACH:
            self._gather(ABSENT, steps, at + (step is Move.ANY), found, shared, whole)
        elif node not in shared:
            if type(value) is SharedList:
                shared.add(node)
            at += step is Move.EACH or step is Move.ANY
            if at == len(steps):
                _add_leaves(value, found)
            elif at == len(steps) - 1 and type(key := steps[at]) is str and _all_objects(value):
                fields = [element.get(key) for element in value]
                _add_leaves(list({id(field): field for field in fields}.values()), found)
            else:
                for option in self.options(node):
                    self._gather(option, steps, at, found, shared, whole)

    def every_value(self, root: Variable | None, steps: Steps) -> list[Json]:
        """`scalars`, less the absent ones. Subjects that end alike share most of the work."""
        values: list[Json] | None = self.answers.get((root, steps))
        if values is None:
            last = steps[-1] if len(steps) > 1 or (steps and root) else None
            if type(last) is str and len(steps) > 2 and steps[-2] is _SHELL:
                values = self._of_commands(root, steps)
            elif last is _EACH:
                values = self.every_value(root, steps[:-1])
            elif last is _LOWER or last is _PATH:
                values = [
                    value if isinstance(value, Undecided) else self._view(last, value)
                    for value in self.every_value(root, steps[:-1])
                ]
            if values is None:
                values = [one for one in self.scalars(self.root(root), steps) if one is not None]
            self.answers[root, steps] = values
        return values

    def _of_commands(self, root: Variable | None, steps: Steps) -> list[Json] | None:
        """`every_value` for a field of a script's commands, without a node for each, if it can."""
        if len(steps) > 3:
            return None if self.every_value(root, steps[:-2]) else []
        arguments = self.arguments.value
        text = arguments.get(steps[0]) if root is None and type(arguments) is dict else None
        commands = self._parsed(_SHELL, text) if type(text) is str else None
        if type(commands) is not list or len(commands) > _FEW_COMMANDS:
            return None
        values, field = [], steps[2]
        for command in commands:
            value = command.get(field)
            if isinstance(value, list):
                values += value
            elif value is not None:
                values.append(value)
        return values

    def candidates(self, value: Unreadable, views: tuple[Move, ...]) -> list[Json]:
        """What an unreadable field may be, as these views see it."""
        found: list[Json] | None = self.answers.get((value, views))
        if found is None:
            found = value.candidates
            for view in views:
                found = [self._view(view, one) for one in found]
            self.answers[value, views] = found
        return found

    def _child(self, node: Node, key: str | int) -> Node:
        child = node.below.get(key)
        if child is None:
            value = node.value[key]
            child = Node(value, (*node.place, key))
            if type(value) is SharedList:
                child = self.answers.setdefault((id(value), node.place[:-1]), child)
            node.below[key] = child
        return child

    def _view(self, view: Move, value: Json) -> Json:
        if view is Move.LEN:
            if value is None:
                return 0
            return len(value if isinstance(value, CONTAINERS) else text_of(value))
        if type(value) is not str and is_absent(value):
            return None
        if view is Move.LOWER:
            lowered = text_of(value).lower()
            return placed(lowered, value.folder) if isinstance(value, Word) else lowered
        if view is Move.PATH:
            path = text_of(value)
            return resolve(path, *(("/", "/") if path[:1] == "/" else self.folders))
        if view is Move.TIME:
            seconds = seconds_of(value)
            return Undecided("a time is not in ISO 8601 form") if seconds is None else seconds
        return self._parsed(view, value if isinstance(value, list) else text_of(value))

    def _parsed(self, view: Move, source: str | list[Json]) -> Json:
        try:
            if isinstance(source, list):
                from scarc.rules.views.shell.reader import read_words

                return read_words(source)
            found = self.answers.get((view, source))  # one here-document can feed many commands
            if found is None:
                found = self.answers[view, source] = text_reader(view)(source)
            return found
        except LimitExceeded as limit:
            return Undecided(str(limit))
        except RecursionError:
            return Undecided(f"the {view.value} text is nested past the limit of Python's stack")


def _takes_whole_list(step: WalkStep, items: list[Json]) -> bool:
    if step is Move.SHELL:
        return is_command(items)
    return step is Move.LEN


def _all_objects(value: Json) -> bool:
    return type(value) is list and {*map(type, value)} == {dict}


def _add_leaves(container: Json, found: list[Json]) -> None:
    for part in container.values() if isinstance(container, dict) else container:
        if not isinstance(part, CONTAINERS):
            found.append(part)
        elif part:
            _add_leaves(part, found)
        else:
            found.append(None)
