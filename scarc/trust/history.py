"""What each generation changed, which is enough to show the past and to restore any of it."""

import zlib
from base64 import b64encode
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from scarc.errors import TrustError
from scarc.rules.level import level_of
from scarc.trust import fields
from scarc.trust.bundle import Bundle
from scarc.trust.entry import Entry, decode_entries, encode_entries
from scarc.trust.envelope import unbase64
from scarc.trust.stored import MAX_BYTES

Action: TypeAlias = Literal["sign", "merge", "revoke", "rollback"]

PURGE_NOTE = "purged text: "  # how a purge's note begins; format 1 has no action for it


class Event(NamedTuple):
    """`before` holds, by id, the parent's version of each rule that was changed or removed.

    Added rules are known by their `since`. In a bundle of release 0.1.0, a generation that changed
    nothing has no event.
    """

    generation: int
    time: int
    signer: str
    action: Action
    note: str
    before: dict[str, Entry]


def pack_history(events: list[Event], keys: list[str]) -> str:
    """Rules of level 2 follow in a stream of their own, which release 0.1.0 passes over.

    So a bundle is in format 1 again once the last such rule has gone.
    """
    rows, later = [], []
    for generation, time, signer, action, note, before in events:
        newer = {key: entry for key, entry in before.items() if level_of(entry.rule) > 1}
        first = encode_entries((entry for key, entry in before.items() if key not in newer), keys)
        rows.append([generation, time, keys.index(signer), action, note, first])
        later += [[generation, encode_entries(newer.values(), keys)]] if newer else []
    parts = [rows, later] if later else [rows]
    streams = (zlib.compress(fields.compact(part).encode()) for part in parts)
    return b64encode(b"".join(streams)).decode()


def _unpacked(data: bytes, width: int) -> tuple[list[list[Any]], bytes]:
    """The rows of one stream, and what follows it."""
    stream = zlib.decompressobj()
    text = stream.decompress(data, MAX_BYTES)
    if not stream.eof:
        raise ValueError("it is cut off, or too large")
    return fields.rows(fields.parse(text), width, "history"), stream.unused_data


def history_of(bundle: Bundle) -> list[Event]:
    """Oldest first."""
    try:
        rows, rest = _unpacked(unbase64(bundle.history, "history"), 6)
        later = {
            fields.integer(generation, "generation"): fields.typed(before, list, "history")
            for generation, before in (_unpacked(rest, 2)[0] if rest else ())
        }
        events: list[Event] = []
        for generation, time, signer, action, note, before in rows:
            earliest = events[-1].generation + 1 if events else 1
            event = Event(
                fields.integer(generation, "generation", earliest, bundle.generation),
                fields.timestamp(time),
                fields.item(bundle.keys, signer, "signer"),
                fields.choice(action, get_args(Action), "action"),
                fields.typed(note, str, "note"),
                decode_entries(
                    fields.typed(before, list, "history") + later.get(generation, []),
                    bundle.keys,
                    generation - 1,
                ),
            )
            events.append(event)
    except (ValueError, zlib.error) as error:
        raise TrustError(f"the bundle's history is damaged: {error}") from None
    return events


def entries_at(bundle: Bundle, generation: int) -> dict[str, Entry]:
    """The rules of an earlier generation."""
    entries = dict(bundle.entries)
    for event in reversed(history_of(bundle)):
        if event.generation > generation:
            entries |= event.before
    return {key: entry for key, entry in entries.items() if entry.since <= generation}
