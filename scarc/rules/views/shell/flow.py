"""Follows a script's lists and compound statements, keeping each state that it may be in."""

from __future__ import annotations

from abc import ABC, abstractmethod

from scarc.rules.views.shell.grammar import Script, Stage
from scarc.rules.views.shell.setting import Setting
from scarc.rules.views.shell.state import Outcomes, State, States, either

_MOST_REPEATED = 2_000  # commands that are listed again for loops and calls of functions


class Flow(ABC):
    """The half of the reader that decides in which states each pipeline is read."""

    def __init__(self) -> None:
        self.functions: dict[str, Script] = {}
        self.commands_read = 0
        self._repeated = 0

    @abstractmethod
    def pipeline(self, stages: list[Stage], states: States, setting: Setting) -> Outcomes: ...

    @abstractmethod
    def expanded(self, words: list[str], state: State) -> list[str]: ...

    def script(self, script: Script, states: States, setting: Setting) -> Outcomes:
        """What can never run is read too, in the last states that could be reached."""
        worked: States = states
        failed: States = ()
        before_list: States | None = None  # of a list that runs in the background
        for at, stages in enumerate(script, 1):
            first = stages[0]
            if not first.joiner:
                entering, worked, failed = either(worked, failed), (), ()
                before_list = entering if first.in_background else None
            elif first.joiner == "&&":
                entering, worked = worked, ()
            else:
                entering, failed = failed, ()
            states = entering or states
            ends_list = at == len(script) or not script[at][0].joiner
            is_tested = first.is_negated or not ends_list
            own = _tested(setting) if is_tested and first.keyword else setting
            good, bad = self.pipeline(stages, states, own)
            if first.is_negated:
                good, bad = bad, good
            if bad and bad[0].exits_on_error and not (is_tested or setting.is_tested):
                bad = tuple(state for state in bad if not state.exits_on_error)
            if entering:
                worked, failed = either(good, worked), either(bad, failed)
            if ends_list and before_list is not None:
                worked, failed = before_list, ()
        return worked, failed

    def compound(self, stage: Stage, states: States, setting: Setting) -> Outcomes:
        setting = setting.deeper()
        match stage.keyword:
            case "{":
                return self.script(stage.blocks[0], states, setting)
            case "if":
                states = self._conditional(stage.blocks, states, setting)
            case "while" | "until":
                states = self._while(stage, states, setting)
            case "for" | "select":
                states = self._for(stage, states, setting)
            case "case":
                for after in [self._after(block, states, setting) for block in stage.blocks]:
                    states = either(after, states)
            case _:  # a subshell or a function's definition changes nothing here
                for block in stage.blocks:
                    self.script(block, states, setting)
                if stage.name:
                    self.functions[stage.name] = stage.blocks[0]
        return states, states

    def call(self, name: str, args: list[str], state: State, setting: Setting) -> Outcomes:
        """Reads a function again, with its arguments. A call from within itself is not followed."""
        body = self.functions.pop(name)
        inside = state
        for number, value in enumerate(args[:9], 1):
            inside = inside.with_variable(str(number), value)
        after = self._again(body, (inside,), setting.deeper()) or (state,)
        for number in range(1, len(args[:9]) + 1):
            outer = state.variables.get(str(number))
            after = tuple(one.with_variable(str(number), outer) for one in after)
        self.functions[name] = body
        return after, after

    def _after(self, block: Script, states: States, setting: Setting) -> States:
        return either(*self.script(block, states, setting))

    def _again(self, block: Script, states: States, setting: Setting) -> States | None:
        """Reads a block once more. It is None if too much has been repeated."""
        if self._repeated > _MOST_REPEATED:
            return None
        start, repeated = self.commands_read, self._repeated
        after = self._after(block, states, setting)
        self._repeated = repeated + 1 + self.commands_read - start
        return after

    def _conditional(self, blocks: list[Script], states: States, setting: Setting) -> States:
        after: States = ()
        untaken = states
        for condition, block in zip(blocks[::2], blocks[1::2], strict=False):
            taken, untaken = self.script(condition, untaken or states, _tested(setting))
            after = either(after, self._after(block, taken or states, setting))
        if len(blocks) % 2:
            untaken = self._after(blocks[-1], untaken or states, setting)
        return either(after, untaken)

    def _while(self, stage: Stage, states: States, setting: Setting) -> States:
        condition, block = stage.blocks
        going, ended = self.script(condition, states, _tested(setting))
        if stage.keyword == "until":
            going, ended = ended, going
        return either(ended, self._unknown_times(block, going or states, setting))

    def _for(self, stage: Stage, states: States, setting: Setting) -> States:
        (block,) = stage.blocks
        unknown = tuple(state.with_variable(stage.name, None) for state in states)
        words = self.expanded(stage.words, states[0])
        if not words or any(self.expanded(stage.words, other) != words for other in states[1:]):
            return either(unknown, self._unknown_times(block, unknown, setting))
        for word in words:
            # A word that is itself undecided may stand for many.
            value = None if "$(" in word or "`" in word or "@" in word else word
            entering = tuple(state.with_variable(stage.name, value) for state in states)
            after = self._again(block, entering, setting)
            if after is None:
                return either(states, self._after(block, unknown, setting))
            states = after or states
        return states

    def _unknown_times(self, block: Script, states: States, setting: Setting) -> States:
        """A second pass starts from what the first has changed."""
        after = self._after(block, states, setting)
        if changed := either(states, after)[len(states) :]:
            return either(after, self._again(block, changed, setting) or ())
        return after


def _tested(setting: Setting) -> Setting:
    setting = setting.copy()
    setting.is_tested = True
    return setting
