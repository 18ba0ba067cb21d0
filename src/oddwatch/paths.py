"""Paths: local or remote, as text, in order, and safe as names."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from oddwatch.errors import OddwatchError, UsageError, missing_extra

type StrPath = str | os.PathLike[str]


def as_text(path: StrPath) -> str:
    """A path that can be stored and shown, even if its name is not valid UTF-8."""
    return os.fsencode(str(path) if is_remote(path) else path).decode(errors="backslashreplace")


def locate(path: StrPath) -> Path:
    """A local path, or an fsspec URL such as s3://bucket/key that behaves like one."""
    if not isinstance(path, str) or not re.match(r"[a-z][a-z0-9+]+://", path, re.I):
        return cast(Path, path) if is_remote(path) else Path(path)
    scheme, _, rest = path.partition("://")
    scheme = scheme.lower()
    if scheme in ("rtsp", "rtsps", "rtmp"):
        raise UsageError("That is a live stream, not a recording. Use oddwatch watch for it.")
    if re.match(r"[^/]*@|[^/]*:[^/\d].*@", rest):
        raise UsageError("Give the login in the environment, not in the URL, which results show.")
    try:
        from upath import UPath

        url = UPath(f"{scheme}://{rest}")
        url.fs  # noqa: B018 - fails now if the protocol's package is missing
    except ImportError as error:
        raise missing_extra("cluster", f"{scheme}:// needs fsspec") from error
    except ValueError as error:
        raise UsageError(f"{scheme}:// is not a kind of URL that fsspec knows.") from error
    return cast(Path, url)


@contextmanager
def reaching(path: Path) -> Iterator[None]:
    """Each of fsspec's libraries has errors of its own for a server that does not answer."""
    try:
        yield
    except OSError, OddwatchError:
        raise
    except Exception as error:
        if not is_remote(path):
            raise
        raise OddwatchError(f"{path} cannot be reached: {type(error).__name__}.") from error


def is_remote(path: object) -> bool:
    return bool(getattr(path, "protocol", ""))


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def natural_order(text: str) -> list[tuple[str, int]]:
    """A sort key that puts clip9 before clip10."""
    return [(word, int(n or -1)) for word, n in re.findall(r"([^0-9]*)([0-9]*)", text.lower())]


def slug(text: str) -> str:
    """Part of a file name that is safe on every system."""
    return re.sub(r"[^\w-]+", "-", text).strip("-").encode()[:80].decode(errors="ignore") or "x"
