"""Checks all that a hook rests on, and sends an event through each installed one."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from scarc.errors import ScarcError
from scarc.integrations.hooks import settings
from scarc.integrations.hooks.answer import PROBE
from scarc.integrations.hooks.hosts import HOSTS
from scarc.integrations.hooks.in_force import rules_in_force
from scarc.integrations.hooks.installed import (
    Installed,
    installed_hooks,
    options_here,
    settings_in_reach,
)
from scarc.integrations.hooks.learning import learning_fault
from scarc.integrations.hooks.options import Options
from scarc.integrations.hooks.state import ProjectState
from scarc.lessons.store import Store
from scarc.terminal import counted
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import state_folder


class Finding(NamedTuple):
    """The result of one check, which is a fault if it has a `repair`."""

    text: str
    repair: str = ""


def examine() -> list[Finding]:
    hooks = list(installed_hooks())
    findings = [_writable(state_folder()), *_settings_faults()]
    for options in [hook.options for hook in hooks] or [options_here()]:
        findings += [_trust(options), *_bundles(options)]
        if options.records:
            findings.append(_writable(os.path.dirname(options.record_path)))
        findings.append(_learning(options))
    findings += map(_hook, hooks)
    if not hooks:
        findings.append(Finding("no hook is installed here", f"run `scarc init {'|'.join(HOSTS)}`"))
    return list(dict.fromkeys(findings))


def _writable(folder: str) -> Finding:
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding(
            f"cannot write in {folder}: {error.strerror}", "make it a folder of your own"
        )
    return Finding(f"{folder} can be written")


def _settings_faults() -> Iterator[Finding]:
    for host in HOSTS.values():
        files = [file for file in settings_in_reach(host) if file.is_file()]
        if any(f" hook {host.name}".encode() in file.read_bytes() for file in files):
            for file in files:
                try:
                    if settings.disables_hooks(file):
                        yield Finding(f"{file} turns all hooks off", "take that setting out")
                except ScarcError as error:
                    yield Finding(str(error), f"mend the file, and run `scarc init {host.name}`")


def _trust(options: Options) -> Finding:
    try:
        read_keyring(options.trust)
    except ScarcError as error:
        return Finding(str(error), "restore the trust file, or run `scarc trust add KEY`")
    return Finding(f"the trust file {options.trust} is sound")


def _bundles(options: Options) -> Iterator[Finding]:
    try:
        in_force = rules_in_force(options)
    except ScarcError as error:
        yield Finding(str(error), "run `scarc verify`, or `scarc init` if there is no bundle")
        return
    for notice in in_force.notices:
        yield Finding(notice, "do as that says, and check with `scarc verify`")
    yield Finding(f"{counted(len(in_force.rules), 'rule')} in force: {', '.join(options.bundles)}")


def _learning(options: Options) -> Finding:
    store = Store(options.state.folder)
    try:
        lessons = store.load()
        fault = learning_fault(store)
    except (ScarcError, OSError) as error:
        return Finding(str(error), "then run `scarc review`, which learns at once")
    if fault:
        return Finding(f"the last learning failed: {fault}", "`scarc review` tries it again")
    waiting = len(lessons.all) - len(lessons.of("dismissed"))
    return Finding(f"{counted(waiting, 'lesson')} waiting for `scarc review`")


def _hook(hook: Installed) -> Finding:
    host, options = hook.host, hook.options
    name = f"the {host.title} hook in {hook.file}"
    repair = f"run `scarc init {host.name}{' --global' if options.is_global else ''}`"
    if missing := [event for event in settings.known_events(host) if event not in hook.commands]:
        return Finding(f"{name} lacks the events {', '.join(missing)}", repair)
    is_own = options.state.folder == ProjectState().folder
    if not (is_own and os.path.isdir(os.path.dirname(os.path.abspath(options.bundle)))):
        return Finding(f"{name} is for another folder: {options.bundle}", repair)
    for command, event in {hook.commands[e]: e for e in reversed(host.before + host.after)}.items():
        if fault := _probe(hook, event, command):
            return Finding(f"{name} failed on {event}: {fault}", repair)
    return Finding(f"{name} answers. {host.next_step}")


def _probe(hook: Installed, event: str, command: str) -> str:
    call = {"command": "true"}
    fields = {"hook_event_name": event, "cwd": os.getcwd(), PROBE: True, **call}
    sent = json.dumps({**fields, "tool_name": hook.host.shell, "tool_input": call})
    try:
        done = subprocess.run(
            command,
            shell=True,
            input=sent,
            capture_output=True,
            errors="replace",
            timeout=hook.options.deadline + 20,
        )
    except subprocess.TimeoutExpired:
        return "no answer in time"
    return "" if PROBE in done.stdout else done.stderr.strip() or "no answer"
