"""Running one function over many tasks: in this process, or in a pool of others."""

import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import cv2

from oddwatch.detectors.contract import Detector
from oddwatch.errors import OddwatchError, UsageError

type Tick = Callable[[float], None]  # seconds of footage just finished
# Below this many seconds of estimated work, starting processes costs more than it saves.
_WORTH_A_POOL_S = 2.5


def no_tick(seconds: float) -> None:
    pass


class Workers:
    """Runs everything here. Subclasses send it elsewhere; results always come back in order."""

    count = 1
    shares_disk = True

    def map[Shared, Task, Result](
        self,
        function: Callable[[Shared, Task, Tick], Result],
        tasks: Iterable[tuple[Shared, Task]],
        *,
        cost_s: float,
        tick: Tick = no_tick,
        detectors: Sequence[Detector] = (),
    ) -> Iterator[Result]:
        """The first half of a task is large and common to many, so it is shipped once.

        `cost_s` is a rough time on one core, and `detectors` are those that the tasks score with.
        """
        tasks = list(tasks)
        if not self._is_worth_sending(len(tasks), cost_s, detectors):
            yield from (function(shared, task, tick) for shared, task in tasks)
            return
        gpu = any(detector.prefers_gpu for detector in detectors)
        handles: dict[int, Any] = {}
        in_flight: deque[Any] = deque()
        for shared, task in tasks:
            if id(shared) not in handles:
                handles[id(shared)] = self._share(shared)
            in_flight.append(self._submit(function, handles[id(shared)], task, gpu))
            if len(in_flight) >= 3 * self.count:
                yield self._result(in_flight.popleft())
        while in_flight:
            yield self._result(in_flight.popleft())

    def close(self) -> None:
        pass

    def _is_worth_sending(
        self, task_count: int, cost_s: float, detectors: Sequence[Detector]
    ) -> bool:
        return False

    def _share(self, shared: object) -> Any:
        raise NotImplementedError

    def _submit(self, function: Callable[..., Any], handle: Any, task: object, gpu: bool) -> Any:
        raise NotImplementedError

    def _result(self, pending: Any) -> Any:
        raise NotImplementedError


class Pool(Workers):
    def __init__(self, count: int, *, was_asked_for: bool) -> None:
        self.count = count
        self._was_asked_for = was_asked_for
        self._executor: Any = None

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)

    def _is_worth_sending(
        self, task_count: int, cost_s: float, detectors: Sequence[Detector]
    ) -> bool:
        if task_count < 2 or self._was_asked_for:
            return task_count >= 2
        if networks := [detector for detector in detectors if detector.prefers_gpu]:
            # With fewer tasks than cores, PyTorch's own threads make better use of them.
            is_large = task_count >= self.count and cost_s > _WORTH_A_POOL_S
            return is_large and not any(network.is_on_gpu for network in networks)
        return self._executor is not None or cost_s > _WORTH_A_POOL_S

    def _share(self, shared: object) -> Any:
        import cloudpickle

        return cloudpickle.dumps(shared)

    def _submit(self, function: Callable[..., Any], handle: Any, task: object, gpu: bool) -> Any:
        if self._executor is None:
            # Unlike multiprocessing, loky does not run the caller's script again in each worker.
            from loky import ProcessPoolExecutor

            # PyTorch's threads spin while they wait, so more of them than cores is very slow.
            threads = str(max((os.process_cpu_count() or 1) // self.count, 1))
            self._executor = ProcessPoolExecutor(
                self.count,
                initializer=prepare_worker,
                initargs=(os.getpid(),),
                env={
                    "OPENBLAS_NUM_THREADS": "1",
                    "OMP_NUM_THREADS": threads,
                    "MKL_NUM_THREADS": threads,
                },
            )
        return self._executor.submit(_run, function, handle, task)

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
        from oddwatch.work.cluster import Cluster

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


def prepare_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and go when it does, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _run(function: Callable[..., Any], handle: bytes, task: object) -> Any:
    return function(_unshared(handle), task, no_tick)


@lru_cache(maxsize=4)
def _unshared(message: bytes) -> Any:
    return pickle.loads(message)  # from our own parent process, never from a file
