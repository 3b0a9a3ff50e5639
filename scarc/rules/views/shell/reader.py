"""Reads a script into the simple commands that it would run."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from scarc.rules.limits import MAX_DEPTH, MAX_REREADING, LimitExceeded
from scarc.rules.values import Json, text_of
from scarc.rules.views.path import Pathspec, Word, placed
from scarc.rules.views.shell import NOT_BASH as UNREADABLE
from scarc.rules.views.shell.builtins import CHANGES_STATE, after_command, assigned, with_array
from scarc.rules.views.shell.changes import CHANGERS, changed_files
from scarc.rules.views.shell.flow import Flow
from scarc.rules.views.shell.grammar import Stage, parse_script
from scarc.rules.views.shell.options import FOLDER_OPTIONS, split_arguments
from scarc.rules.views.shell.setting import NOTHING, Setting, extended, hides_output
from scarc.rules.views.shell.state import START, Outcomes, State, States, either, folder_after
from scarc.rules.views.shell.words import BashSyntaxError, Template
from scarc.rules.views.shell.wrappers import (
    REMOTE_RUNNERS,
    RUNNERS,
    WINDOWS_SUFFIXES,
    Launch,
    launches,
)

if TYPE_CHECKING:
    from scarc.rules.views.shell.expansion import Expander

__all__ = ["UNREADABLE", "read_script", "read_words"]

_OUTERMOST = Setting()
_IN_THIS_SHELL = ("eval", "builtin", "command", "time")
_RUNS_A_DELETER = r" -exec(?:dir)? (?:sudo )?(?:\S*/)?(?:rm|shred) "
_MAKE_TEXT = ("echo", "printf", "(", "{")


def read_script(text: str) -> list[Json]:
    reader = _Reader(len(text))
    reader.text(text, START, _OUTERMOST)
    return reader.found


def read_words(items: list[Json]) -> list[Json]:
    words = [text_of(item) for item in items if item is not None]
    reader = _Reader(sum(map(len, words)))
    reader.command(words, START[0], _OUTERMOST)
    return reader.found


class _Reader(Flow):
    def __init__(self, length: int) -> None:
        super().__init__()
        self.found: list[Json] = []
        # Shells that share a here-document each read it, and each level of them multiplies that.
        self._allowance = self._unread = MAX_REREADING * max(length, 10_000)

    @cached_property
    def _expander(self) -> Expander:
        from scarc.rules.views.shell.expansion import Expander

        return Expander(self._allowance)

    def expanded(self, words: list[str], state: State) -> list[str]:
        return self._expander.words(words, state)

    def text(self, text: str, states: States, setting: Setting) -> Outcomes:
        self._unread -= len(text)
        if self._unread < 0:
            raise LimitExceeded(
                f"the inner scripts are past the limit of {MAX_REREADING} times the script's size"
            )
        try:
            script = parse_script(text, setting.depth)
        except BashSyntaxError:
            from scarc.rules.views.shell.unreadable import possible_commands

            for folder in dict.fromkeys(state.folder for state in states):
                self.found += possible_commands(text, setting.writes, folder)
            return states, states
        return self.script(script, states, setting)

    def pipeline(self, stages: list[Stage], states: States, setting: Setting) -> Outcomes:
        if len(stages) == 1:
            return self._stage(stages[0], states, setting)
        commands: list[list[Json]] = []
        for stage, following in zip(stages, [*stages[1:], None], strict=True):
            start = len(self.found)
            self._stage(stage, states, setting)
            commands.append(self.found[start:])
            if following:
                fed = self._piped_text(stage, following, states[0], setting)
                programs = (one["program"] for one in commands[-1] if one["program"])
                setting = setting.copy()
                setting.upstream, setting.stdin = extended(setting.upstream, programs), fed
        _tell_what_follows(stages, commands)
        return states, states

    def _piped_text(
        self, stage: Stage, following: Stage, state: State, setting: Setting
    ) -> str | None:
        as_words = following.words[:1] == ["xargs"]
        program = stage.words[0] if stage.words else stage.keyword
        has_input = stage.stdin is not None or setting.stdin is not None
        if not (as_words or program in _MAKE_TEXT or (has_input and program in ("cat", "tee"))):
            return None
        return self._expander.output(stage, state, setting.stdin, as_words=as_words)

    def _stage(self, stage: Stage, states: States, setting: Setting) -> Outcomes:
        self.commands_read += 1
        if stage.keyword:
            outcomes = self.compound(stage, states, self._redirected(stage, states, setting))
        elif len(states) == 1:
            outcomes = self._simple(stage, states[0], setting)
        else:
            outcomes = self._in_each_state(stage, states, setting)
        if stage.substitutions:
            captured = setting.deeper()
            captured.writes = captured.overwrites = NOTHING
            captured.stdin = None
            is_echoed = stage.words[:1] in (["echo"], ["printf"])
            captured.shown = setting.shown and is_echoed and not hides_output(stage.redirections)
            for inner in stage.substitutions:
                if isinstance(inner, str):
                    self.text(inner, states, captured)
                else:
                    self.script(inner, states, captured)
        return outcomes

    def _in_each_state(self, stage: Stage, states: States, setting: Setting) -> Outcomes:
        """A command is listed again for each state in which it reads differently."""
        worked: States = ()
        failed: States = ()
        readings: list[list[Json]] = []
        for state in states:
            start = len(self.found)
            good, bad = self._simple(stage, state, setting)
            worked, failed = either(worked, good), either(failed, bad)
            if self.found[start:] in readings:
                del self.found[start:]
            else:
                readings.append(self.found[start:])
        return worked, failed

    def _redirected(self, stage: Stage, states: States, setting: Setting) -> Setting:
        if stage.redirections:
            setting = setting.redirected(
                [
                    (descriptor, operator, placed(self._whole(file, state), state.folder))
                    for descriptor, operator, file in stage.redirections
                    for state in states
                ]
            )
        if stage.stdin is not None:
            setting = setting.copy()
            setting.stdin = self._whole(stage.stdin, states[0])
        return setting

    def _whole(self, word: str, state: State) -> str:
        return self._expander.text(word, state) if isinstance(word, Template) else word

    def _simple(self, stage: Stage, state: State, setting: Setting) -> Outcomes:
        readings = [stage.words]
        if stage.redirections or stage.stdin is not None:
            setting = self._redirected(stage, (state,), setting)
        if Template in map(type, stage.words) or isinstance(stage.stdin, Template):
            self._expander.undecided.clear()
            readings = self._expander.readings(stage.words, state)
            self._whole(stage.stdin or "", state)
            setting = setting.copy()
            setting.variables = list(dict.fromkeys(self._expander.undecided))
        if not readings[0]:
            return self._assignments(stage, state, setting)
        if stage.assignments:
            setting = _with_env(setting, [self._whole(word, state) for word in stage.assignments])
        worked, failed = self.command(readings[0], state, setting)
        for words in readings[1:]:
            good, bad = self.command(words, state, setting)
            worked, failed = either(worked, good), either(failed, bad)
        if stage.arrays:  # as in `local names=(a b)`
            worked = tuple(self._with_arrays(stage, one) for one in worked)
        return worked, failed

    def _assignments(self, stage: Stage, state: State, setting: Setting) -> Outcomes:
        """A command with no words."""
        if any(">" in operator for _, operator, _ in stage.redirections):
            self.command([], state, setting)
        for word in stage.assignments:
            state = assigned(self._whole(word, state), state)
        states = (self._with_arrays(stage, state),)
        return states, states if stage.substitutions or not stage.assignments else ()

    def _with_arrays(self, stage: Stage, state: State) -> State:
        for name, words in stage.arrays.items():
            state = with_array(name, self._expander.words(words, state), state)
        return state

    def command(self, words: list[str], state: State, setting: Setting) -> Outcomes:
        if setting.depth > MAX_DEPTH:
            raise LimitExceeded(f"a shell script is nested past the limit of {MAX_DEPTH} levels")
        executable = words[0] if words else None
        program = executable and executable.rpartition("/")[2]
        name, args, folder = program or "", words[1:], state.folder
        line = " ".join([name, *args])
        if name in FOLDER_OPTIONS and args and args[0][:1] == "-":
            folder = _moved(name, args, folder)
        if folder != "." or "$" in line or "*" in line:
            args = [placed(word, folder, Pathspec if name == "git" else Word) for word in args]
        flags, operands, options, positionals = split_arguments(name, args)
        if name == "find" and positionals == ["."]:
            positionals = [placed(".", folder)]
        if state.exported:
            exported = [f"{name}={value}" for name, value in state.exported.items()]
            env = _with_env(_with_env(_OUTERMOST, exported), setting.env).env
        else:
            env = setting.env
        record = {
            "program": program,
            "args": args,
            "flags": flags,
            "operands": operands,
            "writes": setting.writes,
            "stdin": setting.stdin,
            "upstream": setting.upstream,
            "subcommand": positionals[0] if positionals else None,
            "positionals": positionals,
            "options": options,
            "line": line,
            "executable": executable,
            "via": setting.via,
            "env": env,
            "variables": setting.variables,
            "folder": folder,
            "reads": setting.reads,
            "changes": setting.writes,
            "overwrites": setting.overwrites,
            "downstream": NOTHING,
            "shown": setting.shown,
            "remote": NOTHING,
        }
        self.found.append(record)
        if name in CHANGERS:
            lost, others = changed_files(name, flags, options, positionals, folder)
            if lost or others:
                record["changes"] = [*setting.writes, *lost, *others]
                record["overwrites"] = [*setting.overwrites, *lost]
        elif name == "find" and ("-delete" in args or re.search(_RUNS_A_DELETER, line)):
            _add_found_files(record)
        if name in self.functions and name == executable:
            return self.call(name, args, state, setting)
        if name in CHANGES_STATE:
            return after_command(name, args, positionals, state)
        states = (state,)
        outcomes: Outcomes = states, states
        if name in REMOTE_RUNNERS:
            record["remote"] = self._remote(name, args, positionals, setting)
        elif name in RUNNERS or name.endswith(WINDOWS_SUFFIXES):
            for launch in launches(name, args, positionals, setting.stdin):
                after = self._launch(launch, record, state, setting)
                outcomes = after if name in _IN_THIS_SHELL else outcomes
        return outcomes

    def _launch(self, launch: Launch, by: Json, state: State, setting: Setting) -> Outcomes:
        command, program = launch.command, by["program"]
        setting = _with_env(setting, list(launch.env)).deeper()
        setting.via = [*setting.via, program]
        if command is setting.stdin or program == "xargs":
            setting.stdin = None
        if program not in (*_IN_THIS_SHELL, "trap"):
            folder = folder_after(by["folder"], launch.folder) if launch.folder else by["folder"]
            state = state.in_child(folder, [*by["env"], *launch.env])
            setting.env = NOTHING
        if isinstance(command, str):
            setting.variables = NOTHING
            return self.text(command, (state,), setting)
        return self.command(command, state, setting) if command else ((state,), (state,))

    def _remote(
        self, program: str, args: list[str], positionals: list[str], setting: Setting
    ) -> list[str]:
        """The script that it runs elsewhere, and those which that sends further."""
        from scarc.rules.views.shell.remote import remote_script

        script = remote_script(program, args, positionals, setting.stdin)
        if not script:
            return NOTHING
        start, elsewhere = len(self.found), Setting()
        elsewhere.depth = setting.depth + 1
        self.text(script, START, elsewhere)
        further = [text for one in self.found[start:] for text in one["remote"]]
        del self.found[start:]
        return [*dict.fromkeys([script, *further])]


def _moved(program: str, args: list[str], folder: str) -> str:
    """The folder that options such as `git -C` name, before the subcommand."""
    subcommand = split_arguments(program, args)[3][:1]
    # By identity, since a folder may have the subcommand's name.
    end = next((at for at, word in enumerate(args) if subcommand and word is subcommand[0]), None)
    for option in split_arguments(program, args[:end])[2]:
        name, _, value = option.partition("=")
        if name in FOLDER_OPTIONS[program]:
            folder = folder_after(folder, value)
    return folder


def _add_found_files(find: Json) -> None:
    from scarc.rules.views.shell.find import found_files

    files = found_files(find["args"], find["positionals"], find["folder"])
    find["changes"], find["overwrites"] = [*find["changes"], *files], [*find["overwrites"], *files]


def _with_env(setting: Setting, settings: list[str]) -> Setting:
    if not settings:
        return setting
    latest = {one.partition("=")[0]: one for one in [*setting.env, *settings]}
    setting = setting.copy()
    setting.env = extended(NOTHING, latest.values())
    return setting


def _tell_what_follows(stages: list[Stage], commands: list[list[Json]]) -> None:
    """Gives each stage's commands the fields that depend on the rest of their pipeline."""
    later, is_hidden = NOTHING, False
    next_deletes = False
    for stage, own in zip(reversed(stages), reversed(commands), strict=True):
        readable = [one for one in own if isinstance(one["line"], str)]
        for one in readable if later else ():
            one["downstream"] = extended(one["downstream"], later) if one["downstream"] else later
            one["shown"] = one["shown"] and not is_hidden
            if next_deletes and one["program"] == "find":
                _add_found_files(one)
        next_deletes = any(
            one["program"] in ("rm", "shred") and "xargs" in one["via"] for one in readable
        )
        if stage is not stages[0]:
            later = extended(NOTHING, [*(one["line"] for one in readable), *later])
            is_hidden = is_hidden or hides_output(stage.redirections)
