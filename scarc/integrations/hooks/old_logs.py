"""A host's own logs of a project's earlier sessions, taken into the project's record."""

import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from scarc.errors import InputError
from scarc.files import write_atomically
from scarc.integrations.hooks.event import CODEX_SHELLS
from scarc.integrations.hooks.hosts import Host
from scarc.integrations.hooks.options import Options
from scarc.integrations.hooks.state import RECORD_FILE_BYTES, ProjectState
from scarc.rules.call import Call
from scarc.traces.flat import json_line
from scarc.traces.ledger import is_distinctive
from scarc.traces.read import Part, ReadReport, read_part, read_traces
from scarc.traces.recorder import record_of
from scarc.trust.stored import digest_of

_HEAD_BYTES = 1 << 20
_PLACE = re.compile(rb'"(cwd|projectHash)": ?("(?:[^"\\]|\\.)*+")')


def old_logs(host: Host, state: ProjectState) -> list[Path]:
    """The logs of sessions that began in the project, newest first."""
    files = Path(host.own_folder()).glob(host.logs) if host.logs else ()
    return sorted((one for one in files if _is_of(one, state)), key=os.path.getmtime, reverse=True)


def take(logs: list[Path], host: Host, options: Options) -> tuple[int, list[str]]:
    """Makes them the record's oldest file, as far as one file holds them, without their secrets.

    Returns how many calls were new, and why any log could not be read.
    """
    target, files = Path(f"{options.state.record}.0"), options.record_files()
    recorded = {key for call in (read_traces(files) if files else ()) for key in _keys(call)}
    earlier = target.read_bytes().splitlines(keepends=True) if target.exists() else []
    room, lines, faults = RECORD_FILE_BYTES - sum(map(len, earlier)), [], []
    for log in logs:
        try:
            logged = read_part(Part(log), ReadReport())
            calls = [call for call in logged if recorded.isdisjoint(_keys(call))]
        except InputError as error:
            faults.append(str(error))
            continue
        for call in reversed(calls):
            line = json_line(record_of(_as_a_hook_sees(call, host)))
            if (room := room - len(line)) < 0:
                break
            lines.append(line)
            recorded.update(_keys(call)[1:])  # a resumed session's log repeats earlier calls
        if room < 0:
            break
    if lines:
        os.makedirs(options.state.folder, 0o700, exist_ok=True)
        target.parent.mkdir(0o700, exist_ok=True)
        ordered = sorted([*earlier, *reversed(lines)], key=lambda line: json.loads(line)["time"])
        write_atomically(target, b"".join(ordered), 0o600)
    return len(lines), faults


def _is_of(log: Path, state: ProjectState) -> bool:
    """By the first folder that it names. Gemini CLI gives a digest of the folder."""
    with suppress(OSError, ValueError), log.open("rb") as stream:
        while stream.tell() < _HEAD_BYTES and (line := stream.readline(_HEAD_BYTES)):
            if found := _PLACE.search(line):
                place = str(json.loads(found[2]))
                if found[1] == b"cwd":
                    return os.path.isabs(place) and ProjectState(place).folder == state.folder
                return place == digest_of(os.fsencode(state.root))
    return False


def _keys(call: Call) -> list[str]:
    return [call.run, call.id] if call.id and is_distinctive(call.id) else [call.run]


def _as_a_hook_sees(call: Call, host: Host) -> Call:
    """A log may name the shell otherwise, and later calls could then never disprove a lesson."""
    if call.tool not in (*CODEX_SHELLS, "bash") or not isinstance(call.args, dict):
        return call
    command = call.args.get("cmd", call.args.get("command"))
    if isinstance(command, list):
        words = list(map(str, command))
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    return call._replace(tool=host.shell, args={"command": command})
