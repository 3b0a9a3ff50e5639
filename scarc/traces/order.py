"""Puts calls that were logged as they ended into the order in which they began."""

from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from scarc.rules.call import Call
from scarc.traces.decoding import moment_of

MOST_OVERTAKEN = 256
_time_of = attrgetter("time")


def in_order_begun(calls: Iterator[Call]) -> Iterator[Call]:
    """Moves a call only among those of its own run, and only if they all have a time."""
    held: list[Call] = []
    while batch := list(islice(calls, MOST_OVERTAKEN)):
        ready = len(held)
        held += batch
        times = list(map(_time_of, held))
        if times != sorted(times):
            _sort_each_run(held)
        yield from held[:ready]
        del held[:ready]
    yield from held


def _sort_each_run(calls: list[Call]) -> None:
    runs: dict[str, list[int]] = {}
    for place, call in enumerate(calls):
        runs.setdefault(call.run, []).append(place)
    for places in runs.values():
        timed = [(moment, at) for at in places if (moment := moment_of(calls[at].time))]
        if len(timed) == len(places):
            for place, call in zip(places, [calls[at] for _, at in sorted(timed)], strict=True):
                calls[place] = call
