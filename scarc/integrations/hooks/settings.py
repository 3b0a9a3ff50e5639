"""Puts the hook into a host's settings and takes it out, keeping all else in them."""

import json
import math
import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Callable, Mapping
from pathlib import Path

from scarc.errors import InputError
from scarc.files import as_saved, locked, read_text, write_atomically
from scarc.history.store import is_url, store_for
from scarc.integrations.hooks.answer import BLOCK, DEFAULT_DEADLINE, Options
from scarc.integrations.hooks.hosts import Host
from scarc.rules.arguments import read_arguments
from scarc.rules.values import Json, Undecided
from scarc.trust.locations import DEFAULT_BUNDLE, trust_path

# The host waits this much longer than the hook's own deadline, for Python to start.
_GRACE_SECONDS = 20


def settings_files(host: Host, given: Path | None = None) -> list[Path]:
    """The files that may hold the hook. A new one goes into the first."""
    if given:
        return [given]
    files = [Path(name) for name in (host.settings, host.personal_settings) if name]
    # The hook names this machine's paths: on a colleague's, it would block every call.
    is_shared = any((folder / ".git").exists() for folder in (Path.cwd(), *Path.cwd().parents))
    return files[::-1] if is_shared else files


def install(
    host: Host,
    bundle: Path,
    *,
    trust: Path | None = None,
    record: Path | None = None,
    history: str = "",
    context: Mapping[str, str] | None = None,
    deadline: float = DEFAULT_DEADLINE,
    settings: Path | None = None,
) -> Path:
    """Replaces scarc's earlier hooks, and returns the file that holds the new ones."""
    words = [*_program(), "hook", host.name]
    for option, path in {
        "--bundle": bundle,
        "--trust": Path(trust_path(trust)),
        "--record": record,
    }.items():
        words += [option, os.path.abspath(path)] if path else []
    if history:
        store_for(history)  # refuses a wrong URL now, and not at each call
        place = history if is_url(history) else os.path.abspath(os.path.expanduser(history))
        words += ["--history", place]
    for key, value in (context or {}).items():
        words += ["--context", f"{key}={value}"]
    if deadline != DEFAULT_DEADLINE:
        words += ["--deadline", f"{deadline:f}".rstrip("0").rstrip(".")]
    command = shlex.join(words)
    # A host runs the call if its hook cannot even start, as when the environment was deleted.
    commands = dict.fromkeys(host.before, f"{command} || exit {BLOCK}")
    commands |= dict.fromkeys(host.after, command)
    seconds = math.ceil(deadline) + _GRACE_SECONDS

    def add(document: dict[str, Json]) -> None:
        for key, value in host.required_settings().items():
            document.setdefault(key, value)
        _replace(host, document, {e: host.entry(e, c, seconds) for e, c in commands.items()})

    target = settings_files(host, settings)[0]
    stale = [path for path in installed_commands(host, settings) if path != target]
    _edit(target, add)
    for path in stale:
        uninstall(host, path)
    return target


def uninstall(host: Host, settings: Path | None = None) -> list[Path]:
    """Returns the files that held the hook."""
    files = list(installed_commands(host, settings))
    for path in files:
        _edit(path, lambda document: _replace(host, document, {}))
    return files


def installed_commands(host: Host, settings: Path | None = None) -> dict[Path, list[str]]:
    """By the file that holds them. Raises InputError for settings that could not be edited."""
    found: dict[Path, list[str]] = {}
    for path in settings_files(host, settings):
        events = _parsed(path)[1].get("hooks", {}).values()
        entries = [entry for listed in events for entry in _listed(listed)]
        hooks = [hook for entry in entries for hook in (entry, *_inner_hooks(entry))]
        if ours := [hook["command"] for hook in hooks if _is_ours(host, hook)]:
            found[path] = ours
    return found


def renew(host: Host, *, trust: Path | None = None, record: Path | None = None) -> Path:
    """Installs the hook for this project and program, with the options that an earlier one had."""
    bundle = Path(DEFAULT_BUNDLE)
    commands = [one for found in installed_commands(host).values() for one in found]
    old = _options_in(host, commands[0]) if commands else Options([])
    if trust is None and os.path.exists(old.trust):
        trust = Path(old.trust)
    if record is None and old.record:
        record, former_folder = Path(old.record), Path(old.bundle).parent
        if record.is_relative_to(former_folder):  # the project may have moved
            record = record.relative_to(former_folder)
    return install(
        host,
        bundle,
        trust=trust,
        record=record,
        history=old.history,
        context=old.context,
        deadline=old.deadline,
    )


def _options_in(host: Host, command: str) -> Options:
    try:
        words = shlex.split(command.partition(f" hook {host.name}")[2])
        return Options(words[: words.index("||")] if "||" in words else words)
    except (ValueError, InputError):  # edited by hand, into what the hook could not read either
        return Options([])


def _program() -> list[str]:
    script = Path(sysconfig.get_path("scripts"), "scarc")
    # Without -P, a file in the agent's working folder could stand in for a module.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "scarc"]


def _is_ours(host: Host, hook: Json) -> bool:
    command = hook.get("command") if isinstance(hook, dict) else None
    pattern = rf"""(^|[\s/'"])scarc['"]? hook {host.name}(\s|$)"""
    return isinstance(command, str) and bool(re.search(pattern, command))


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _inner_hooks(entry: Json) -> list[Json]:
    return _listed(entry.get("hooks")) if isinstance(entry, dict) else []


def _replace(host: Host, document: dict[str, Json], new: dict[str, Json]) -> None:
    """`new` has an entry for each event that is to have one."""
    events = document.setdefault("hooks", {})
    for event in dict.fromkeys([*events, *new]):
        entries = events.get(event, [])
        if isinstance(entries, list):
            events[event] = _without_ours(host, entries) + ([new[event]] if event in new else [])
            if entries and not events[event]:
                del events[event]
        elif event in new:
            raise InputError(
                f"hooks.{event} in the settings is not a list; they were left as they are"
            )
    if not events and not host.required_settings():
        del document["hooks"]


def _without_ours(host: Host, entries: list[Json]) -> list[Json]:
    kept = []
    for entry in entries:
        hooks = _inner_hooks(entry)
        others = [hook for hook in hooks if not _is_ours(host, hook)]
        if others:
            kept.append({**entry, "hooks": others})
        elif not hooks and not _is_ours(host, entry):
            kept.append(entry)
    return kept


def _parsed(path: Path) -> tuple[str, dict[str, Json]]:
    text = read_text(path) if path.exists() else ""
    try:
        document = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        advice = "mend it, or take its comments out; it was left as it is"
        raise InputError(f"{path} is not plain JSON ({error}): {advice}") from None
    if not isinstance(document, dict) or not isinstance(document.get("hooks", {}), dict):
        raise InputError(f"{path}, or `hooks` in it, is not a JSON object; it was left as it is")
    if isinstance(read_arguments(text), Undecided):
        raise InputError(f"{path} repeats a key, of which one would be lost; it was left as it is")
    return text, document


def _edit(path: Path, change: Callable[[dict[str, Json]], None]) -> None:
    with locked(path):
        text, document = _parsed(path)
        before = json.dumps(document)
        change(document)
        if json.dumps(document) != before:
            indent = re.search(r"\n([ \t]+)", text)
            laid_out = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii=False)
            text = as_saved(path, f"{laid_out}\n").removeprefix("\ufeff")  # JSON allows no mark
            write_atomically(path, text.encode(errors="backslashreplace"))
