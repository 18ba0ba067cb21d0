"""The footage that a job is asked to work on."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from oddwatch.errors import UsageError
from oddwatch.paths import StrPath, locate


@dataclass(frozen=True)
class Footage:
    """Video files, folders of numbered frames or folders of either, and how to read them."""

    paths: StrPath | Iterable[StrPath]
    fps: float | None = field(default=None, kw_only=True)
    start_time: str | datetime | None = field(default=None, kw_only=True)
    timezone: str | None = field(default=None, kw_only=True)
    name_format: str | None = field(default=None, kw_only=True)
    metadata_time: Literal["utc", "local"] | None = field(default=None, kw_only=True)
    group_by: str = field(default="auto", kw_only=True)
    start: str | float | None = field(default=None, kw_only=True)  # --from
    end: str | float | None = field(default=None, kw_only=True)  # --to

    def __post_init__(self) -> None:
        if self.fps is not None and not 0.01 <= self.fps <= 1000:
            raise UsageError(f"The frame rate must be between 0.01 and 1000, not {self.fps}.")
        if self.metadata_time not in (None, "utc", "local"):
            raise UsageError(f"metadata_time is utc or local, not {self.metadata_time!r}.")

    @classmethod
    def of(cls, footage: AnyFootage, fps: float | None = None) -> Footage:
        request = footage if isinstance(footage, Footage) else cls(footage)
        return request if fps is None else replace(request, fps=fps)

    def locations(self) -> list[Path]:
        paths = self.paths
        if isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable):
            paths = [paths]
        return [locate(path) for path in paths]


type AnyFootage = Footage | StrPath | Iterable[StrPath]
