"""What each generation changed, which is enough to show the past and to restore any of it."""

import zlib
from base64 import b64encode
from typing import Literal, NamedTuple, TypeAlias, get_args

from scarc.errors import TrustError
from scarc.trust import fields
from scarc.trust.bundle import Bundle
from scarc.trust.entry import Entry, decode_entries, encode_entries
from scarc.trust.envelope import unbase64
from scarc.trust.stored import MAX_BYTES

Action: TypeAlias = Literal["sign", "merge", "revoke", "rollback"]


class Event(NamedTuple):
    """`before` holds, by id, the parent's version of each rule that was changed or removed.

    Added rules are known by their `since`. A `sign` that changed nothing has no event.
    """

    generation: int
    time: int
    signer: str
    action: Action
    note: str
    before: dict[str, Entry]


def pack_history(events: list[Event], keys: list[str]) -> str:
    rows = [
        [generation, time, keys.index(signer), action, note, encode_entries(before.values(), keys)]
        for generation, time, signer, action, note, before in events
    ]
    return b64encode(zlib.compress(fields.compact(rows).encode())).decode()


def history_of(bundle: Bundle) -> list[Event]:
    """Oldest first."""
    try:
        stream = zlib.decompressobj()
        text = stream.decompress(unbase64(bundle.history, "history"), MAX_BYTES)
        if not stream.eof:
            raise ValueError("it is cut off, or too large")
        events: list[Event] = []
        for generation, time, signer, action, note, before in fields.rows(
            fields.parse(text), 6, "history"
        ):
            earliest = events[-1].generation + 1 if events else 1
            event = Event(
                fields.integer(generation, "generation", earliest, bundle.generation),
                fields.timestamp(time),
                fields.item(bundle.keys, signer, "signer"),
                fields.choice(action, get_args(Action), "action"),
                fields.typed(note, str, "note"),
                decode_entries(before, bundle.keys, generation - 1),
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
