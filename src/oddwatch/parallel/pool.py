"""A pool of worker processes, and the choice among it, a cluster and this process."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2

from oddwatch.downloads import Kept, keep_in, kept
from oddwatch.errors import OddwatchError, UsageError
from oddwatch.parallel.cluster import Cluster
from oddwatch.parallel.workers import GpuUser, Workers, no_tick

# Below this many seconds of estimated work, starting processes costs more than it saves.
_WORTH_A_POOL_S, _WORTH_FORKING_S = 2.5, 1.0


class Pool(Workers):
    def __init__(self, count: int, *, was_asked_for: bool) -> None:
        self.count = count
        self._was_asked_for = was_asked_for
        self._executor: Any = None

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)

    def _is_worth_sending(self, task_count: int, cost_s: float, users: Sequence[GpuUser]) -> bool:
        if task_count < 2 or self._was_asked_for:
            return task_count >= 2
        if heavy := [user for user in users if user.prefers_gpu]:
            # With fewer tasks than cores, PyTorch's own threads make better use of them.
            is_large = task_count >= self.count and cost_s > _WORTH_A_POOL_S
            return is_large and not any(user.is_on_gpu for user in heavy)
        least_s = _WORTH_FORKING_S if _can_fork() else _WORTH_A_POOL_S
        return self._executor is not None or cost_s > least_s

    def _share(self, shared: object) -> Any:
        import cloudpickle

        return cloudpickle.dumps(shared)

    def _submit(self, function: Callable[..., Any], handle: Any, task: object, gpu: bool) -> Any:
        self._executor = self._executor or self._start()
        return self._executor.submit(_run, function, handle, task, kept())

    def _start(self) -> Any:
        # PyTorch's threads spin while they wait, so more of them than cores is very slow.
        threads = max((os.process_cpu_count() or 1) // self.count, 1)
        # A fork spares each worker its imports: seconds, for PyTorch. Otherwise loky starts them,
        # and unlike multiprocessing it does not run the caller's script again in each.
        from loky import ProcessPoolExecutor

        return ProcessPoolExecutor(
            self.count,
            context=get_context("fork") if _can_fork() else None,
            initializer=prepare_worker,
            initargs=(os.getpid(), threads),
            env={"OPENBLAS_NUM_THREADS": "1"},
        )

    def _result(self, pending: Any) -> Any:
        try:
            return pending.result()
        except BrokenExecutor as error:
            raise OddwatchError(
                "A worker process died, perhaps for lack of memory. Run the command again to "
                "resume, with a lower --jobs if it recurs."
            ) from error


@contextmanager
def start_workers(jobs: int | None = None, ray: str | None = None) -> Iterator[Workers]:
    if jobs is not None and not 1 <= jobs <= 1024:
        raise UsageError(f"--jobs must be between 1 and 1024, not {jobs}.")
    workers: Workers
    if ray is not None:
        workers = Cluster(ray, jobs)
    else:
        count = jobs or os.process_cpu_count() or 1
        workers = Pool(count, was_asked_for=jobs is not None) if count > 1 else Workers()
    # On pictures this small, OpenCV's threads only get in the way of the decoder's.
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield workers
    finally:
        workers.close()
        cv2.setNumThreads(threads)


def _can_fork() -> bool:
    """Only a process with one thread is safe to fork. The command is one; most programs are not."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


def prepare_worker(parent: int, threads: int) -> None:
    """Leave Ctrl-C to the parent, and go when it does, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    cv2.setNumThreads(1)
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)
    if torch := sys.modules.get("torch"):  # it read those before the fork
        torch.set_num_threads(threads)

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _run(function: Callable[..., Any], handle: bytes, task: object, downloads: Kept | None) -> Any:
    keep_in(downloads)
    return function(_unshared(handle), task, no_tick)


@lru_cache(maxsize=4)
def _unshared(message: bytes) -> Any:
    return pickle.loads(message)  # from our own parent process, never from a file
