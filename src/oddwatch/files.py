"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import secrets
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.paths import as_text

SIGNATURE = "Made by oddwatch"  # in the metadata of pictures and videos


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".oddwatch-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        error.filename = as_text(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_new_or_own(path: Path, content: bytes) -> None:
    """Replace an existing picture or video only if it carries our signature."""
    if path.exists():
        with path.open("rb") as file:
            if SIGNATURE.encode() not in file.read(4 << 20):
                raise OddwatchError(
                    f"{as_text(path)} exists and is not oddwatch's, so it will not be overwritten."
                )
    write_atomically(path, content)
