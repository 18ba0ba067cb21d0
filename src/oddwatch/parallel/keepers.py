"""What a cluster has downloaded, spread over its machines' disks, so that it is fetched once."""

import shutil
import zlib
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from oddwatch.downloads import room_for_downloads
from oddwatch.paths import cache_home

_PATIENCE_S = 20.0


class Keepers:
    """One on each machine. A block's name says which has it. Each task gets a copy of this.

    A keeper that fails or is silent is not asked again by that task, which downloads instead.
    """

    def __init__(self, ray: Any) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as Affinity

        keeper = ray.remote(num_cpus=0)(_Keeper)
        self._actors = [
            keeper.options(scheduling_strategy=Affinity(node["NodeID"], soft=False)).remote()
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU")
        ]
        self._full: set[int] = set()
        self._working = set(range(len(self._actors)))  # a cluster may start with no machine

    def get(self, name: str) -> bytes | None:
        block: bytes | None = self._ask("get", name)
        return block

    def put(self, name: str, block: bytes) -> None:
        if self._number(name) not in self._full and not self._ask("put", name, block):
            self._full.add(self._number(name))

    def close(self) -> None:
        import ray

        for actor in self._actors:
            ray.kill(actor)

    def _number(self, name: str) -> int:
        return zlib.crc32(name.encode()) % max(len(self._actors), 1)

    def _ask(self, method: str, name: str, *more: bytes) -> Any:
        from ray.exceptions import RayError

        if (number := self._number(name)) in self._working:
            asked = getattr(self._actors[number], method).remote(name, *more)
            with suppress(RayError, TimeoutError):
                return asked.future().result(_PATIENCE_S)  # ray.get would lend out this task's CPU
            self._working.discard(number)
        return None


class _Keeper:
    """Its file has no name, so that it goes with this process, however that ends."""

    def __init__(self) -> None:
        (folder := cache_home() / "oddwatch").mkdir(parents=True, exist_ok=True)
        self._file: BinaryIO = TemporaryFile(dir=folder)  # noqa: SIM115
        self._room = room_for_downloads(shutil.disk_usage(folder).free)
        self._places: dict[str, tuple[int, int]] = {}
        self._end = 0

    def get(self, name: str) -> bytes | None:
        if name not in self._places:
            return None
        start, size = self._places[name]
        self._file.seek(start)
        return self._file.read(size)

    def put(self, name: str, block: bytes) -> bool:
        """False once there is no more room."""
        if self._end + len(block) > self._room:
            return False
        self._file.seek(self._end)
        self._file.write(block)
        self._file.flush()
        self._places[name] = self._end, len(block)
        self._end += len(block)
        return True
