"""Puts the hook into a host's settings and takes it out, keeping all else in them."""

import json
import math
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from scarc.errors import InputError
from scarc.files import as_saved, locked, read_text, write_atomically
from scarc.history.store import is_url, store_for
from scarc.integrations.hooks.event import SKILL_COMMAND
from scarc.integrations.hooks.hosts import Host
from scarc.integrations.hooks.options import DEFAULT_DEADLINE, RECORD_OFF, RECORD_ON, Options
from scarc.integrations.hooks.program import program
from scarc.integrations.hooks.state import personal_bundle
from scarc.rules.arguments import read_arguments
from scarc.rules.values import Json, Undecided
from scarc.trust.locations import DEFAULT_BUNDLE, trust_path

# The host waits this much longer than the hook's own deadline, for Python to start.
_GRACE_SECONDS = 20
_FIRST_WITH_SKILL_EVENT = (2, 1, 332)  # an older Claude Code rejects settings that name it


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
    is_global: bool = False,
) -> Path:
    """Replaces scarc's earlier hooks, and returns the file that holds the new ones."""
    words = [*program(), "hook", host.name, *(["--global"] if is_global else [])]
    words += ["--bundle", os.path.abspath(bundle), "--trust", os.path.abspath(trust_path(trust))]
    if record and str(record) != RECORD_ON:
        words += ["--record", RECORD_OFF if str(record) == RECORD_OFF else os.path.abspath(record)]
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
    commands = {
        event: f"{command} || {host.on_crash()}" if event in host.before else command
        for event in known_events(host)
    }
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


def known_events(host: Host) -> list[str]:
    """The host's events, as far as the version that is installed here has them."""
    is_old = False
    if SKILL_COMMAND in host.events:
        with suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run(
                ["claude", "--version"], input=b"", capture_output=True, timeout=20
            )
            version = re.match(rb"(\d+)\.(\d+)\.(\d+)", said.stdout)
            is_old = bool(version and tuple(map(int, version.groups())) < _FIRST_WITH_SKILL_EVENT)
    return [event for event in host.events if not (is_old and event == SKILL_COMMAND)]


def installed_commands(host: Host, settings: Path | None = None) -> dict[Path, list[str]]:
    """By the file that holds them. Raises InputError for settings that could not be edited."""
    found = {path: commands_in(host, path) for path in settings_files(host, settings)}
    return {path: list(ours.values()) for path, ours in found.items() if ours}


def commands_in(host: Host, path: Path) -> dict[str, str]:
    """The hook's command for each event that one settings file has it for."""
    return {
        event: hook["command"]
        for event, listed in _parsed(path)[1].get("hooks", {}).items()
        for entry in _listed(listed)
        for hook in (entry, *_inner_hooks(entry))
        if _is_ours(host, hook)
    }


def disables_hooks(path: Path) -> bool:
    document = _parsed(path)[1]
    switch = document.get("hooksConfig")  # Gemini CLI's
    is_off = isinstance(switch, dict) and switch.get("enabled") is False
    return is_off or document.get("disableAllHooks") is True


def renew(
    host: Host, *, trust: Path | None = None, record: Path | None = None, is_global: bool = False
) -> Path:
    """Installs the hook for this project and program, with the options that an earlier one had."""
    file = Path(host.user_settings()) if is_global else None
    commands = [one for found in installed_commands(host, file).values() for one in found]
    old = options_in(host, commands[0]) if commands else Options([])
    if record is None:
        record, former_folder = Path(old.record), Path(old.bundle).parent
        if record.is_relative_to(former_folder) and not is_global:  # the project may have moved
            record = record.relative_to(former_folder)
    old.bundle = personal_bundle() if is_global else DEFAULT_BUNDLE
    old.record, old.is_global = str(record), is_global
    if trust or not os.path.exists(old.trust):
        old.trust = trust_path(trust)
    return install_with(host, old, file)


def install_with(host: Host, options: Options, settings: Path | None = None) -> Path:
    return install(
        host,
        Path(options.bundle),
        trust=Path(options.trust),
        record=Path(options.record),
        history=options.history,
        context=options.context,
        deadline=options.deadline,
        settings=settings,
        is_global=options.is_global,
    )


def options_in(host: Host, command: str) -> Options:
    try:
        words = shlex.split(command.partition(f" hook {host.name}")[2])
        return Options(words[: words.index("||")] if "||" in words else words)
    except (ValueError, InputError):  # edited by hand, into what the hook could not read either
        return Options([])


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
