"""The last blocked call of a project, and an admin's leave for it to run once."""

import json
import os
import time
from contextlib import suppress

from scarc.gate.verdict import Verdict
from scarc.integrations.hooks.state import ProjectState
from scarc.rules.call import Call, Request
from scarc.rules.values import Json
from scarc.trust.stored import digest_of

VALID_SECONDS = 600
_SHELLS = ("Bash", "PowerShell", "bash", "run_shell_command")


def keep_blocked(state: ProjectState, request: Request, verdict: Verdict) -> bool:
    """Keeps the call, without its secrets, for `scarc allow` to show. Tells whether it could."""
    from scarc.traces.recorder import record_of

    call = Call(request.tool, request.args, "blocked", run=request.run, rules=verdict.fired[:1])
    shown = record_of(call._replace(context={"cwd": _folder(request)}))
    path = os.path.join(state.folder, "blocked")
    try:
        os.makedirs(state.folder, 0o700, exist_ok=True)
        with open(draft := f"{path}.{os.getpid()}", "w") as stream:
            json.dump({**shown, "reason": verdict.reason, "key": _key(request, verdict)}, stream)
        os.replace(draft, path)
    except OSError:
        return False
    return True


def last_blocked(state: ProjectState) -> dict[str, Json] | None:
    """In the flat form, with the rule's `reason` and the `key` by which the call is known."""
    with suppress(OSError, ValueError), open(os.path.join(state.folder, "blocked")) as stream:
        return dict(json.load(stream))
    return None


def grant(state: ProjectState, blocked: dict[str, Json], admin: str) -> None:
    """`blocked` is what the admin was shown, whatever has been blocked since."""
    from scarc.traces.flat import json_line
    from scarc.traces.recorder import timestamp

    with open(log_path(state), "ab") as log:
        log.write(json_line({**blocked, "allowed_by": admin, "allowed_at": timestamp()}))
    with open(_grant_path(state, blocked["key"]), "wb"):
        pass


def log_path(state: ProjectState) -> str:
    return os.path.join(state.folder, "allowed.jsonl")


def use_grant(state: ProjectState, request: Request, verdict: Verdict) -> bool:
    """Of any number of equal calls, only one can remove the file."""
    path = _grant_path(state, _key(request, verdict))
    try:
        age = time.time() - os.path.getmtime(path)
        os.unlink(path)
    except OSError:
        return False
    return abs(age) <= VALID_SECONDS


def _grant_path(state: ProjectState, key: str) -> str:
    return os.path.join(state.folder, f"allow-{key}")


def _folder(request: Request) -> Json:
    return (request.context or {}).get("cwd")


def _key(request: Request, verdict: Verdict) -> str:
    args = request.args
    if request.tool in _SHELLS and isinstance(args, dict):  # a model words this anew each time
        args = {name: value for name, value in args.items() if name != "description"}
    call = request.tool, args, _folder(request), verdict.rule
    return digest_of(json.dumps(call, sort_keys=True, default=str).encode())
