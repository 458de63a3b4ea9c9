"""Run tasks on this machine's cores or on a Dask cluster, with a progress bar."""

import copyreg
import gc
import logging
import operator
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from types import LazyImportType
lazy from multiprocessing import resource_tracker

lazy import joblib
lazy from threadpoolctl import threadpool_limits

from dredes_analysis.common.errors import DredesError, Failure
from dredes_analysis.common.progress import progress_bar

CONNECT_SECONDS = 10
OBJECTS_BETWEEN_COLLECTIONS = 50_000

# A script's function travels to a worker with the globals that it names. Any that `lazy import`
# has not loaded yet cannot be pickled, so send what they stand for.
copyreg.pickle(LazyImportType, lambda name: (operator.getitem, ([name.resolve()], 0)))


@dataclass(frozen=True)
class _Workers:
    jobs: int | None = None
    scheduler: str | None = None


_workers: ContextVar[_Workers | None] = ContextVar("workers", default=None)
_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose where dredes works inside the block. The default is every usable core.

    >>> with da.workers(jobs=4):  # or scheduler="tcp://head-node:8786"
    ...     features = da.extract_features(archive)
    """
    if jobs is not None and jobs < 1:
        raise DredesError(f"jobs must be at least 1, not {jobs}")
    token = _workers.set(_Workers(jobs, scheduler))
    try:
        yield
    finally:
        _workers.reset(token)


def collect_garbage_seldom() -> None:
    """For processes of our own. Imports and figures make millions of objects that stay alive."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def job_limit() -> int | None:
    """The most cores to use here, or None for all."""
    return 1 if _inside_task.get() else (_workers.get() or _Workers()).jobs


def job_count() -> int:
    """How many tasks this machine runs at a time."""
    if jobs := job_limit():
        return jobs
    return joblib.cpu_count()


def run_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    description: str,
    *,
    threads: bool = False,
    never_in_this_process: bool = False,
    weights: Sequence[float] | None = None,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order.

    `threads` suits a function that releases the GIL. `never_in_this_process` suits one that holds
    it for so long that Ctrl-C would go unheard. `weights` are the tasks' relative costs, for the
    estimate of the time left. A task's own calls to this function run serially.
    """
    tasks = list(tasks)
    if _inside_task.get() or not tasks:
        yield from map(function, tasks)
        return
    call = partial(_call, function)
    jobs = job_count() if len(tasks) > 1 else 1
    if scheduler := (_workers.get() or _Workers()).scheduler:
        results = _on_cluster(call, tasks, scheduler)
    elif jobs == 1 and not never_in_this_process:
        results = _in_this_process(call, tasks)
    else:
        results = _on_cores(call, tasks, min(jobs, len(tasks)), threads)
    weights = weights or [1] * len(tasks)
    with progress_bar(description, sum(weights)) as advance:
        for result, weight in zip(results, weights, strict=True):
            advance(weight)
            yield result


@contextmanager
def status(description: str) -> Iterator[None]:
    """Show that one slow step is under way."""
    if _inside_task.get():
        yield
    else:
        with progress_bar(description, None):
            yield


def _call[Task, Result](function: Callable[[Task], Result], task: Task) -> Result:
    token = _inside_task.set(True)
    try:
        return function(task)
    finally:
        _inside_task.reset(token)


def _in_this_process[Task, Result](
    call: Callable[[Task], Result], tasks: list[Task]
) -> Iterator[Result]:
    # As in a worker: the number of BLAS threads can change the last bit of a sum.
    with threadpool_limits(1):
        yield from map(call, tasks)


def _on_cores[Task, Result](
    call: Callable[[Task], Result], tasks: list[Task], jobs: int, threads: bool
) -> Iterator[Result]:
    if threads:
        backend = joblib.parallel_config("threading")
    else:
        backend = joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),)
        )
    # joblib runs one job in this process, so that becomes two workers with one task at a time.
    size = {"n_jobs": jobs} if jobs > 1 else {"n_jobs": 2, "pre_dispatch": 1}
    with backend:
        pool = joblib.Parallel(**size, return_as="generator", batch_size=1, max_nbytes=None)
    try:
        with threadpool_limits(1), pool:
            with _ctrl_c_held_back():
                results = pool(joblib.delayed(call)(task) for task in tasks)
            yield from results
    except BrokenExecutor as error:
        if error.__cause__:  # the worker lives, but could not load its task
            cause = str(error.__cause__).strip('\n"').splitlines()[-1]
            raise Failure(f"a worker process could not load its task: {cause}") from None
        raise Failure(
            "a worker process died, from a crash or for lack of memory. Finished work is kept: "
            "run the same command again, with fewer jobs if memory is short"
        ) from None
    except pickle.PicklingError as error:
        raise Failure(
            "your function or object cannot be pickled for other processes; use one job "
            "(--jobs 1, or `with da.workers(jobs=1)`), or build what it holds inside the function"
        ) from error


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers started in this block inherit the mask, so Ctrl-C cannot hit them as they import."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # joblib would start it later, which clears the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent: int) -> None:
    """End silently at Ctrl-C, and do not outlive the parent, even if it is killed."""
    collect_garbage_seldom()
    # Programs that a user's objective starts would inherit an ignored or blocked signal.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # on Windows an orphan keeps its parent's number, and ends when idle
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        threading.Thread(target=follow_parent, daemon=True).start()


def _on_cluster[Task, Result](
    call: Callable[[Task], Result], tasks: list[Task], address: str
) -> Iterator[Result]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise Failure("a scheduler needs Dask: install dredes's `cluster` extra") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Failure(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client:
        # A partial hides the task from Dask, which would turn its tuples and lists into graphs.
        calls = [partial(call, task) for task in tasks]
        futures = client.map(_call_on_cluster, calls, pure=False)[::-1]
        try:
            while futures:
                yield futures.pop().result()
        except KilledWorker as error:
            raise Failure(f"a task kept killing Dask workers: {error}") from None
        except CancelledError:
            logging.disable(logging.ERROR)  # Dask would log a traceback of its own
            client.close()
            logging.disable(logging.NOTSET)
            raise Failure(
                f"the Dask scheduler at {address!r} was lost, or cancelled the work. Finished "
                "work is kept: run the same command again"
            ) from None


def _call_on_cluster[Result](call: Callable[[], Result]) -> Result:
    return next(_in_this_process(lambda task: task(), [call]))
