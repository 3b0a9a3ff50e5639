"""Names for the conversations that a host does not name.

An invocation continues a run if its messages hold that run's latest call. Any other starts a run,
and takes its past from the messages. So two branches of one conversation never share a run.
"""

import os
from collections import OrderedDict
from collections.abc import Iterable
from threading import Lock

_MOST_RUNS = 50_000

_lock = Lock()
_runs: dict[str, str] = {}  # by their marks
_marks: OrderedDict[str, str] = OrderedDict()  # by their runs, the longest idle first


def run_after(marks: Iterable[str | None]) -> str:
    """The run that has one of these marks, which it then loses, or else a new run."""
    for one in marks:
        if one in _runs:
            with _lock:
                if run := _runs.pop(one, ""):
                    return run
    return os.urandom(8).hex()


def mark(run: str, latest: str) -> None:
    """`latest` is a random id by which the run's latest call will show in the messages."""
    with _lock:
        _runs.pop(_marks.pop(run, ""), None)
        if _runs.setdefault(latest, run) != run:  # a cached reply: it tells of neither run
            _runs[latest] = ""
        _marks[run] = latest
        if len(_marks) > _MOST_RUNS:
            _runs.pop(_marks.popitem(last=False)[1], None)
