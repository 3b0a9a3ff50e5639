"""What a project's traces and bundle say of a rule. Files are read again when they change."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from scarc.errors import ScarcError
from scarc.reports.replay import replay
from scarc.rules.call import Call
from scarc.rules.evaluator import applies
from scarc.rules.model import Rule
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
    by_tool = _calls_by_tool(traces, stamps)
    calls = (call for tool, calls in by_tool.items() if applies(rule, tool) for call in calls)
    blocked = replay(calls, [rule], examples=0).blocked.counts
    total = sum(map(len, by_tool.values()))
    return Replayed(total, blocked["failure"], blocked["success"], blocked["other"])


@lru_cache(maxsize=2)
def _calls_by_tool(traces: tuple[Path, ...], _: tuple[Stamp, ...]) -> dict[str, list[Call]]:
    by_tool = defaultdict(list)
    for call in islice(read_traces(traces), MOST_CALLS):
        by_tool[call.tool].append(call._replace(error=""))
    return by_tool


def _signature(rule: Rule, bundle: Path) -> str:
    try:
        by_id, names = _signed(_stamp(bundle), _stamp(Path(trust_path())))
    except ScarcError as error:
        return f"bundle not trusted: {error}"
    signed = by_id.get(entry_for(rule).id)
    # A bundle holds the same tools and condition once, whatever their names.
    if signed and (signed.rule.name != rule.name or _settings(signed.rule) == _settings(rule)):
        is_renamed = signed.rule.name != rule.name
        return f"signed as {signed.rule.name}" if is_renamed else "signed"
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
