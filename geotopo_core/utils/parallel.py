"""Run independent tasks on this machine's threads or on a Dask cluster, through one code path."""

import operator
import os
import threading
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from ..errors import Cancelled, GeoTopoError
from ..progress import QUIET, Progress

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_POLL_S = 0.2
_CONNECT_S = 5
_TASKS_PER_SLOT = 2


def thread_count(n_jobs: int | None = None) -> int:
    """`n_jobs` if it is positive, else the number of cores that this process may use."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_tasks(
    function: Callable[[Shared, Task, Progress], Outcome],
    shared: Shared,
    tasks: Iterable[Task],
    count: int,
    *,
    executor: Any = None,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> Iterator[tuple[int, Outcome]]:
    """Yield `(index, function(shared, task, task_progress))` for each of `count` tasks, as they finish.

    `executor` is None for `n_jobs` local threads, a Dask client, the address of a Dask scheduler, or any
    `concurrent.futures.Executor`. `function` must be importable by the workers; `shared` is sent once.
    Tasks are drawn only as workers come free. On threads, `task_progress` moves the bar and stops a
    cancelled task; in another process it does nothing.
    """
    stopped = threading.Event()
    running: dict[Future, int] = {}
    fractions: dict[int, float] = {}

    def report(index: int, fraction: float) -> None:
        if stopped.is_set():
            raise Cancelled
        fractions[index] = fraction

    waiting, finished = enumerate(tasks), 0
    with _workers(executor, shared, thread_count(n_jobs), progress) as workers:
        local = isinstance(workers.executor, ThreadPoolExecutor)
        try:
            while True:
                for index, task in islice(waiting, max(_TASKS_PER_SLOT * workers.slots() - len(running), 0)):
                    own_progress = (
                        Progress(partial(report, index), warn=progress.warn).muted() if local else None
                    )
                    call = partial(_run, function, task, own_progress)
                    running[workers.executor.submit(call, workers.shared)] = index
                if not running:
                    return
                for future in wait(running, _POLL_S, FIRST_COMPLETED).done:
                    index = running.pop(future)
                    fractions.pop(index, None)
                    finished += 1
                    yield index, future.result()
                progress((finished + sum(fractions.get(index, 0) for index in running.values())) / count)
        finally:
            stopped.set()
            for future in running:
                future.cancel()


def in_threads(
    function: Callable[[Task, Progress], Outcome],
    tasks: Collection[Task],
    progress: Progress,
    n_jobs: int | None = None,
) -> list[Outcome]:
    """Return `function(task, task_progress)` for each task in order, computed on this machine's threads."""
    if len(tasks) < 2:
        return [function(task, progress.muted()) for task in tasks]
    done = dict(map_tasks(operator.call, function, tasks, len(tasks), n_jobs=n_jobs, progress=progress))
    return [done[index] for index in range(len(tasks))]


@contextmanager
def in_background(
    function: Callable[[Progress], Outcome], progress: Progress
) -> Iterator[Callable[[], Outcome]]:
    """Run `function` on another thread during the block, and yield a function that waits for its outcome.

    The wait can be cancelled through `progress`. Leaving the block stops `function` at its next report.
    """
    stopped = threading.Event()

    def check(_: float) -> None:
        if stopped.is_set():
            raise Cancelled

    def outcome() -> Outcome:
        while not wait([future], _POLL_S).done:
            progress.check()
        return future.result()

    with ThreadPoolExecutor(1, "geotopo") as pool:
        future = pool.submit(function, Progress(check))
        try:
            yield outcome
        finally:
            stopped.set()


def _run(function: Callable[..., Outcome], task: Any, progress: Progress | None, shared: Any) -> Outcome:
    return function(shared, task, progress or QUIET.muted())


@dataclass(frozen=True)
class _Workers:
    """An executor, the shared value or its remote handle, and the number of tasks that can run at once."""

    executor: Executor
    shared: Any
    slots: Callable[[], int]


@contextmanager
def _workers(executor: Any, shared: Any, n_threads: int, progress: Progress) -> Iterator[_Workers]:
    if isinstance(executor, str):
        executor = executor.strip() or None
    if executor is None:
        with ThreadPoolExecutor(n_threads, "geotopo") as pool:
            yield _Workers(pool, shared, lambda: n_threads)
    elif isinstance(executor, Executor):
        yield _Workers(executor, shared, lambda: n_threads)
    elif isinstance(executor, str):
        with _connect(executor) as client, _cluster(client, shared, progress) as workers:
            yield workers
    elif hasattr(executor, "get_executor"):
        with _cluster(executor, shared, progress) as workers:
            yield workers
    else:
        raise GeoTopoError(
            f"executor must be a Dask client, a scheduler's address or an Executor, not {executor!r}."
        )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise GeoTopoError("A cluster needs Dask. Install the Python package 'distributed'.") from None
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GeoTopoError(
            f"No Dask scheduler answers at '{address}' ({error}). "
            "Check the address, or leave it empty to work on this machine."
        ) from None


@contextmanager
def _cluster(client: Any, shared: Any, progress: Progress) -> Iterator[_Workers]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    def slots() -> int:
        # Called before each submission, so that workers that join later are used.
        return max(sum(client.nthreads().values()), 1)

    if threads := sum(client.nthreads().values()):
        progress.log(f"Working on a Dask cluster with {threads} threads.")
    else:
        progress.warn("The Dask scheduler has no workers. Waiting for one to join.")
    # Scattered data is lost when its worker dies. The result of a task is computed again.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        remote = client.submit(partial(_identity, shared), pure=False)
    try:
        yield _Workers(client.get_executor(pure=False), remote, slots)
    except KilledWorker:
        raise GeoTopoError(
            "One task brought down every Dask worker that tried it. Give the workers more memory."
        ) from None
    except (CancelledError, CommClosedError) as error:
        raise GeoTopoError(f"The Dask scheduler was lost ({error}). Start it and run again.") from error
    finally:
        remote.release()


def _identity(value: Shared) -> Shared:
    return value
