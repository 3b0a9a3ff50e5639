"""A replay over time, as bars."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scarc.reports.markup import element

_MOST_BARS = 60
_DAY = 86_400
_STEPS = {
    1: "second",
    10: "10 seconds",
    60: "minute",
    600: "10 minutes",
    3600: "hour",
    6 * 3600: "6 hours",
    _DAY: "day",
    7 * _DAY: "week",
}


class Series(NamedTuple):
    style: str
    label: str
    places: Iterable[int]


class Axis:
    """Sorts calls into bars: by time where most have one, and otherwise by their order."""

    def __init__(self, times: Sequence[float]) -> None:
        known = [time for time in times if not math.isnan(time)]
        self._times = times
        self._is_timed = 2 * len(known) > len(times)
        self.untimed = len(times) - len(known) if self._is_timed else 0
        if self._is_timed:
            first, last = min(known), max(known)
            least = (last - first) / _MOST_BARS
            self._step = next((s for s in _STEPS if s >= least), _DAY * math.ceil(least / _DAY))
            self.unit = _STEPS.get(self._step, f"{self._step // _DAY} days") + ", UTC"
        else:
            first, last = 0, max(len(times) - 1, 0)
            self._step = math.ceil((last + 1) / _MOST_BARS)
            calls = "call" if self._step == 1 else f"{self._step:,} calls"
            self.unit = f"{calls}, in the order of the traces"
        self._first = int(first // self._step)
        self.bars = int(last // self._step) - self._first + 1

    def counts(self, places: Iterable[int]) -> list[int]:
        counts = [0] * self.bars
        for place in places:
            position = self._times[place] if self._is_timed else place
            if not math.isnan(position):
                counts[int(position // self._step) - self._first] += 1
        return counts

    def label(self, bar: int) -> str:
        start = (self._first + bar) * self._step
        if not self._is_timed:
            end = min(start + self._step, len(self._times))
            return f"calls {start + 1:,} to {end:,}" if end > start + 1 else f"call {start + 1:,}"
        shape = "%Y-%m-%d" + (" %H:%M" if self._step < _DAY else "")
        shape += ":%S" if self._step < 60 else ""
        return datetime.fromtimestamp(max(start, 0), UTC).strftime(shape)


def chart(axis: Axis, series: Sequence[Series]) -> Element:
    legend = [element("li", element("i", kind=one.style), one.label) for one in series]
    counts = [axis.counts(one.places) for one in series]
    peak = max(map(sum, zip(*counts, strict=True)))
    ends = [axis.label(bar) for bar in sorted({0, axis.bars // 2, axis.bars - 1})]
    note = f"A bar for each {axis.unit}."
    note += f" Calls with no time are left out: {axis.untimed:,}." if axis.untimed else ""
    return element(
        "figure",
        element("ul", *legend, kind="legend"),
        element("div", f"{peak:,}", kind="peak"),
        _bars(axis, series, counts, "bars"),
        element("div", *(element("span", end) for end in ends), kind="ends"),
        element("figcaption", note),
    )


def small_chart(axis: Axis, series: Sequence[Series]) -> Element:
    return _bars(axis, series, [axis.counts(one.places) for one in series], "bars small")


def _bars(axis: Axis, series: Sequence[Series], counts: list[list[int]], kind: str) -> Element:
    columns = list(zip(*counts, strict=True))
    peak = max(*map(sum, columns), 1)
    bars = []
    for bar, column in enumerate(columns):
        shown = [(one, count) for one, count in zip(series, column, strict=True) if count]
        title = "\n".join([axis.label(bar), *(f"{one.label}: {n:,}" for one, n in shown)])
        pieces = [element("i", kind=one.style, style=f"height:{n / peak:.1%}") for one, n in shown]
        bars.append(element("span", *pieces, title=title) if shown else element("span"))
    return element("span", *bars, kind=kind)
