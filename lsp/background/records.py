"""What a project's traces and bundle say of a rule. Files are read again when they change."""

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from scarc.checker.aliases import ToolRef
from scarc.checker.catalog import refs_of
from scarc.errors import ScarcError
from scarc.gate.matcher import Matcher
from scarc.gate.playback import Playback
from scarc.rules.call import NO_RESULT, Call
from scarc.rules.limits import LimitExceeded
from scarc.rules.model import Rule, run_lists_in
from scarc.rules.values import Advice, Undecided
from scarc.traces.read import read_traces, trace_files
from scarc.trust.admission import open_bundle
from scarc.trust.entry import Entry, entry_for
from scarc.trust.keyring import read_keyring
from scarc.trust.locations import trust_path

from ..features.lens import Record, Replayed

MOST_CALLS = 100_000

Stamp: TypeAlias = tuple[Path, int, int]


def record(rule: Rule, traces: Sequence[Path], bundle: Path) -> Record:
    return Record(_replayed(rule, traces), _signature(rule, bundle))


def _stamp(path: Path) -> Stamp:
    if not os.path.isfile(path):
        return path, 0, 0
    status = path.stat()
    return path, status.st_mtime_ns, status.st_size


def _replayed(rule: Rule, traces: Sequence[Path]) -> Replayed | str | None:
    present = [path for path in traces if os.path.isfile(path) or os.path.isdir(path)]
    if not present:
        return None
    try:
        stamps = tuple(map(_stamp, trace_files(present)))
        as_if_enforced = Rule("", rule.tools, rule.condition, rule.tool_patterns)
        return _replay(as_if_enforced, tuple(present), stamps)
    except ScarcError as error:
        return f"traces not read: {error}"


@lru_cache(maxsize=4096)
def _replay(rule: Rule, traces: tuple[Path, ...], stamps: tuple[Stamp, ...]) -> Replayed:
    """Each run in order, of which only the calls that the rule can see are played."""
    lists = run_lists_in(rule.condition)
    by_tool = _calls_by_tool(traces, stamps, bool(lists))
    refs = {*refs_of(rule), *(ref for past in lists for ref in refs_of(past))}
    seen = (
        calls for tool, calls in by_tool.items() if any(r.includes(ToolRef(tool)) for r in refs)
    )
    matcher = Matcher([rule])
    playback, blocked = Playback(matcher), Counter[str]()
    for _, call in heapq.merge(*seen):
        request, past = playback.see(call)
        try:
            outcomes = [outcome for _, outcome in matcher.matching(request, past)]
        except (LimitExceeded, RecursionError):
            outcomes = [Undecided("past a limit")]
        blocked.update(_kind(call, outcome) for outcome in outcomes)
        playback.add(call, past)
    counts = (blocked[kind] for kind in ("failure", "success", "other", "undecided"))
    return Replayed(sum(map(len, by_tool.values())), *counts)


def _kind(call: Call, outcome: bool | Undecided) -> str:
    """A lookup that the run lacks is what such a rule is for, and so counts as decided."""
    if isinstance(outcome, Undecided) and not isinstance(outcome.why, Advice):
        return "undecided"
    return "failure" if call.failed else "success" if call.status == "ok" else "other"


@lru_cache(maxsize=2)
def _calls_by_tool(
    traces: tuple[Path, ...], _: tuple[Stamp, ...], with_results: bool
) -> dict[str, list[tuple[int, Call]]]:
    """Each with its place in the traces."""
    by_tool = defaultdict(list)
    for place, call in enumerate(islice(read_traces(traces), MOST_CALLS)):
        kept = call if with_results else call._replace(error="", result=NO_RESULT)
        by_tool[call.tool].append((place, kept))
    return by_tool


def _signature(rule: Rule, bundle: Path) -> str:
    try:
        by_id, names = _signed(_stamp(bundle), _stamp(Path(trust_path())))
    except ScarcError as error:
        return f"bundle not trusted: {error}"
    signed = by_id.get(entry_for(rule).id)
    # A bundle holds the same tools and condition once, whatever their names.
    if signed and signed.rule.name != rule.name:
        other = signed.rule
        if (other.mode, other.risk) == (rule.mode, rule.risk):
            return f"signed as {other.name}"
        return f"changed since signing: the bundle has {other.name}, {other.mode} at {other.risk}"
    if signed and _settings(signed.rule) == _settings(rule):
        return "signed"
    if rule.name in names:
        return "changed since signing"
    return "off" if rule.mode == "off" else "quarantined: not signed, so not enforced"


def _settings(rule: Rule) -> tuple[str, ...]:
    return rule.risk, rule.mode, rule.reason, rule.instead


@lru_cache(maxsize=4)
def _signed(bundle: Stamp, _trust: Stamp) -> tuple[dict[str, Entry], set[str]]:
    path = bundle[0]
    entries = open_bundle(path, read_keyring()).entries if os.path.isfile(path) else {}
    return entries, {entry.rule.name for entry in entries.values()}
