"""One tool's rules, ready to run, kept on disk from one call of a hook to the next."""

import marshal
import os
import sys
from contextlib import ExitStack, suppress

from scarc import __version__
from scarc.errors import ScarcError, TrustError
from scarc.integrations.hooks.event import CODEX_SHELLS
from scarc.integrations.hooks.options import Options
from scarc.trust.locations import cache_folder
from scarc.trust.stored import digest_of, read_bytes, remembered_digest

_MOST_TOOLS = 256
_MOST_WARNINGS = 20  # more than a session's note can hold
_SEAL_LENGTH = 64
_MATCHER = os.path.join(os.path.dirname(__file__), "..", "..", "gate", "matcher.py")


class ToolRules:
    """What a hook needs for one tool. Most hooks after a tool read only `is_kept`."""

    def __init__(self, stored: bytes) -> None:
        self.generation: int
        self.snapshots: dict[str, bytes]  # for the tool's name, and each other that has rules
        self.run_rules: list[str]  # the names of those on the run that judge or keep the tool
        self.is_kept: bool  # whether a list of the run names the tool
        self.may_warn: bool
        self.warnings: list[str]  # the words of the `warn` rules, of all tools
        self.reads_logged_shell: bool  # whether a rule on the run names it as Codex's logs do
        self.notice: str  # for the user, where a bundle's file is not what is enforced
        self.personal: list[str]  # the names of those that are added by the personal bundle
        self.waived: str | None = None  # the rule from which `scarc allow` frees this call
        vars(self).update(marshal.loads(stored))


def rules_for(host: str, tool: str, options: Options) -> ToolRules:
    """The tool's rules. Their files are hashed every time, so a change takes effect at once."""
    names = host == "codex", tool, options.bundles[1:], options.found_bundle
    # A reinstall from a git URL changes the code and may keep the version.
    code = __version__, sys.hexversion, os.stat(__file__).st_mtime_ns, os.stat(_MATCHER).st_mtime_ns
    path = os.path.join(cache_folder(options.bundles[0]), digest_of(ascii(names).encode())[:32])

    def digests() -> list[str]:
        return [_digest_at(file) for file in (*options.bundles, options.trust)]

    def origin(accepted: list[str | None]) -> str:
        return ascii((offered, accepted, code, names))

    def cached() -> bytes | None:
        # An older bundle that is put back must meet the memory, whatever the cache holds.
        return _read(path, origin([remembered_digest(one) for one in options.bundles]))

    offered = digests()
    if (stored := cached()) is None:
        with _turn_to_fill(path):
            if (stored := cached()) is None:
                accepted, stored = _verified(host, tool, options)
                if digests() == offered:  # or else `sign` or git has just replaced one
                    _write(path, _seal(origin(accepted), stored) + stored)
    return ToolRules(stored)


def _digest_at(path: str) -> str:
    try:
        return digest_of(read_bytes(path, "file"))
    except TrustError as fault:
        return str(fault)


def _turn_to_fill(path: str) -> ExitStack:
    """Hooks that start together wait for the first, and do not each verify the bundle."""
    import fcntl

    turn = ExitStack()
    folder, name = os.path.split(path)
    with suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        file = os.open(f"{folder}.lock", os.O_WRONLY | os.O_CREAT, 0o600)
        turn.callback(os.close, file)
        fcntl.lockf(file, fcntl.LOCK_EX, 1, int(name[:7], 16))  # a byte for each tool
    return turn


def _verified(host: str, tool: str, options: Options) -> tuple[list[str | None], bytes]:
    """The digest of each bundle that is in force, and the tool's rules from all of them."""
    from scarc.gate.matcher import Matcher
    from scarc.integrations.hooks.codex_shells import with_bash
    from scarc.integrations.hooks.in_force import rules_in_force
    from scarc.rules.evaluator import applies
    from scarc.rules.model import Past, Rule, run_lists_in

    in_force = rules_in_force(options)
    bundle = in_force.first
    every_rule = map(with_bash, in_force.rules) if host == "codex" else in_force.rules
    matcher = Matcher(every_rule, bundle.generation, bundle.digest)
    snapshots = {tool: matcher.snapshot(tool)}
    names = CODEX_SHELLS if (host, tool) == ("codex", "Bash") else ()
    for name in names:
        if rules := [r for r in matcher.rules if applies(r, name) and not applies(r, tool)]:
            snapshots[name] = Matcher(rules, bundle.generation, bundle.digest).snapshot(name)
    of_runs = Matcher.restore(snapshots[tool]).history_rules
    lists = [one for rule in of_runs for one in run_lists_in(rule.condition)]
    naming: list[Rule | Past] = [*of_runs, *lists]
    warning = [rule for rule in matcher.rules if rule.mode == "warn"]
    facts = {
        "generation": bundle.generation,
        "snapshots": snapshots,
        "notice": " ".join(in_force.notices),
        "personal": in_force.personal,
        "run_rules": [rule.name for rule in of_runs],
        "is_kept": any(applies(one, tool) for one in lists),
        "warnings": [
            " ".join([f"{rule.name}:", rule.reason, rule.instead])
            for rule in warning
            if rule.reason or rule.instead
        ][:_MOST_WARNINGS],
        "may_warn": any(applies(rule, name) for rule in warning for name in (tool, *names)),
        "reads_logged_shell": bool(names) and any(applies(one, "exec_command") for one in naming),
    }
    return in_force.digests, marshal.dumps(facts)


def _seal(origin: str, stored: bytes) -> bytes:
    """A digest that fits neither a damaged file, nor one that was made from anything else."""
    return digest_of(origin.encode() + stored).encode()


def _read(path: str, origin: str) -> bytes | None:
    with suppress(OSError), open(path, "rb") as stream:
        seal, stored = stream.read(_SEAL_LENGTH), stream.read()
        if seal == _seal(origin, stored):
            return stored
    return None


def _write(path: str, content: bytes) -> None:
    from pathlib import Path

    from scarc.files import write_atomically

    with suppress(OSError, ScarcError):  # without a cache, a hook is only slower
        write_atomically(Path(path), content, 0o600)
        files = sorted(Path(path).parent.iterdir(), key=os.path.getmtime)
        for oldest in files[:-_MOST_TOOLS]:  # a model can make up tools without end
            oldest.unlink()
