"""Workers on a Ray cluster. Ray schedules the tasks, and runs again those of a lost machine."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2

from oddwatch.downloads import Kept, keep_in, kept
from oddwatch.errors import OddwatchError, missing_extra
from oddwatch.parallel.keepers import Keepers
from oddwatch.parallel.workers import GpuUser, Workers, no_tick
from oddwatch.paths import cache_home

_RETRIES = 8
_GPU_SHARE = 0.25  # a task also decodes and tracks on its CPU, so several share one


class Cluster(Workers):
    def __init__(self, address: str, jobs: int | None) -> None:
        self.shares_disk = address == "local"
        self._kept: Kept | None = kept() if self.shares_disk else None
        self._cleanup = ExitStack()
        self._cleanup.enter_context(offline_environment(is_local=address == "local"))
        try:
            self._ray = self._connect(address, jobs)
        except BaseException:
            self.close()
            raise
        resources = self._ray.cluster_resources()
        self.count = jobs or max(int(resources.get("CPU", 1)), 1)
        self._has_gpus = resources.get("GPU", 0) > 0
        self._remote = self._ray.remote(max_retries=_RETRIES)(_run)

    def close(self) -> None:
        self._cleanup.close()

    def expect_downloads(self) -> None:
        if not self.shares_disk:
            self._kept = self._cleanup.enter_context(closing(Keepers(self._ray)))

    def _connect(self, address: str, jobs: int | None) -> Any:
        try:
            import ray
        except ImportError as error:
            if sys.version_info >= (3, 15):
                raise OddwatchError(
                    "--ray needs Python 3.14, because Ray has no build for this one. With 3.14, "
                    'run in your clone of oddwatch: pip install ".[cluster]"'
                ) from error
            raise missing_extra("cluster", "--ray needs Ray") from error
        if ray.is_initialized():  # the caller's own connection, which is theirs to close
            return ray
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            options |= {
                "num_cpus": jobs,
                "include_dashboard": False,
                "object_store_memory": 256 << 20,
            }
        try:
            ray.init(address, **options)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise OddwatchError(
                f"No Ray cluster answers at {address}: {str(error).splitlines()[0]}"
            ) from error
        self._cleanup.callback(ray.shutdown)
        return ray

    def _is_worth_sending(self, task_count: int, cost_s: float, users: Sequence[GpuUser]) -> bool:
        return True

    def _share(self, shared: object) -> Any:
        return self._ray.put(shared)

    def _submit(self, function: Callable[..., Any], handle: Any, task: object, gpu: bool) -> Any:
        remote = (
            self._remote.options(num_gpus=_GPU_SHARE) if gpu and self._has_gpus else self._remote
        )
        return remote.remote(function, handle, task, str(Path.cwd()), self._kept)

    def _result(self, pending: Any) -> Any:
        try:
            return self._ray.get(pending)
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except self._ray.exceptions.RayError as error:
            raise OddwatchError(
                f"The Ray cluster lost a task for good ({type(error).__name__}). "
                "Run the command again to resume."
            ) from error


@contextmanager
def offline_environment(*, is_local: bool) -> Iterator[None]:
    """Even with statistics off, a starting Ray probes a public address and cloud metadata,
    unless it is told that it is one machine and finds a cluster configuration at home."""
    changes = {"RAY_USAGE_STATS_ENABLED": "0"}
    with TemporaryDirectory(prefix="oddwatch-") as home:
        if is_local:
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            changes |= {
                "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
                "HOME": home,
                # What workers would otherwise have found through the real home.
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "AWS_SHARED_CREDENTIALS_FILE": os.environ.get(
                    "AWS_SHARED_CREDENTIALS_FILE", str(Path.home() / ".aws/credentials")
                ),
                "XDG_CACHE_HOME": str(cache_home()),
                "AWS_CONFIG_FILE": os.environ.get(
                    "AWS_CONFIG_FILE", str(Path.home() / ".aws/config")
                ),
            }
        before = {name: os.environ[name] for name in changes if name in os.environ}
        os.environ.update(changes)
        try:
            yield
        finally:
            for name in changes:
                del os.environ[name]
            os.environ.update(before)


def _run(
    function: Callable[..., Any], shared: object, task: object, folder: str, downloads: Kept | None
) -> Any:
    keep_in(downloads)
    cv2.setNumThreads(1)
    if Path(folder).is_dir():  # so that relative paths mean the same on a shared disk
        os.chdir(folder)
    return function(shared, task, no_tick)
