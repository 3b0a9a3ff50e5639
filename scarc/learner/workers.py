"""Where the work is done: in this process, in local processes, or on a Dask cluster."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeAlias, TypeVar

from scarc.collector import collect_rarely
from scarc.errors import InputError, ScarcError

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[str, int, int], None]  # the stage, the jobs done, and all its jobs

_CONNECT_SECONDS = 10
_WAIT_FOR_A_WORKER_SECONDS = 60


class Workers:
    """Jobs are pure functions, so one that is lost with its worker can be run again."""

    def __init__(
        self, executor: Any = None, count: int = 1, progress: Progress | None = None
    ) -> None:
        self._executor = executor
        self.count = count
        self._progress = progress or (lambda stage, done, total: None)

    def map(
        self, stage: str, function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """The results, in the order of the jobs."""
        if self._executor is None:
            results = (function(*job) for job in jobs)
        else:
            futures = [self._submit(function, job) for job in jobs][::-1]
            results = (self._result(futures.pop()) for _ in jobs)
        self._progress(stage, 0, len(jobs))
        for done, result in enumerate(results, 1):
            self._progress(stage, done, len(jobs))
            yield result

    def _submit(self, function: Callable[..., Any], job: tuple[Any, ...]) -> Any:
        return self._executor.submit(function, *job)

    def _result(self, future: Any) -> Any:
        return future.result()


class _Cluster(Workers):
    def _submit(self, function: Callable[..., Any], job: tuple[Any, ...]) -> Any:
        # Dask would look inside plain arguments for tasks, and rebuild their tuples and dicts.
        return self._executor.submit(_Job(function, job), pure=False)

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                self._executor.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_SECONDS)


class _Job:
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.__name__ = function.__name__
        self._function = function
        self._arguments = arguments

    def __call__(self) -> Any:
        return self._function(*self._arguments)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def working(
    jobs: int = 1, scheduler: str | None = None, progress: Progress | None = None
) -> Iterator[Workers]:
    if scheduler:
        with _cluster(scheduler, progress) as workers:
            yield workers
    elif jobs > 1:
        with _processes(jobs, progress) as workers:
            yield workers
    else:
        yield Workers(progress=progress)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    collect_rarely()


@contextmanager
def _processes(jobs: int, progress: Progress | None) -> Iterator[Workers]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # Forking is unsafe beside the progress bar's thread.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker)
    try:
        yield Workers(pool, jobs, progress)
    except BrokenExecutor:
        raise ScarcError("a worker process died; if memory ran out, use fewer jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str, progress: Progress | None) -> Iterator[Workers]:
    import warnings
    from concurrent.futures import CancelledError

    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("a scheduler needs Dask: install scarc with its `dask` extra") from None
    try:
        distributed.comm.resolve_address(address)  # a client with a malformed one hangs on exit
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client, warnings.catch_warnings():
        # Data goes inside the jobs so that it outlives a worker, which scattered data does not.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield _Cluster(client, max(2, len(client.nthreads())), progress)
        except (distributed.KilledWorker, CancelledError, TimeoutError) as error:
            raise ScarcError(f"the Dask cluster at {address} did not finish: {error}") from None
