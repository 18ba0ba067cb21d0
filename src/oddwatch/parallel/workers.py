"""Running one function over many tasks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

type Tick = Callable[[float], None]  # how much more of the work is done


def no_tick(seconds: float) -> None:
    pass


class GpuUser(Protocol):
    @property
    def prefers_gpu(self) -> bool: ...

    @property
    def is_on_gpu(self) -> bool: ...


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
        users: Sequence[GpuUser] = (),
    ) -> Iterator[Result]:
        """The first half of a task is large and common to many, so it is shipped once.

        `cost_s` is a rough time on one core, and `users` are what the tasks compute with.
        """
        tasks = list(tasks)
        if not self._is_worth_sending(len(tasks), cost_s, users):
            yield from (function(shared, task, tick) for shared, task in tasks)
            return
        gpu = any(user.prefers_gpu for user in users)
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

    def expect_downloads(self) -> None:
        """The tasks will read remote footage."""

    def close(self) -> None:
        pass

    def _is_worth_sending(self, task_count: int, cost_s: float, users: Sequence[GpuUser]) -> bool:
        return False

    def _share(self, shared: object) -> Any:
        raise NotImplementedError

    def _submit(self, function: Callable[..., Any], handle: Any, task: object, gpu: bool) -> Any:
        raise NotImplementedError

    def _result(self, pending: Any) -> Any:
        raise NotImplementedError
