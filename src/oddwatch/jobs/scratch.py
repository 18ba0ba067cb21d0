"""A working folder for learning, which keeps its checkpoints if the job is cut short."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from oddwatch.locks import exclusive


@contextmanager
def scratch_beside(output: Path | None) -> Iterator[Path]:
    """Beside the output, because the system's temporary folder is often held in memory."""
    if output is None:
        with TemporaryDirectory(prefix="oddwatch-") as name:
            yield Path(name)
        return
    folder = output.with_name(f".{output.name}.oddwatch-learning")
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder / "lock", output):
        _drop_observations(folder)
        try:
            yield folder
        except BaseException:
            _drop_observations(folder)
            if not any(folder.glob("checkpoints-*/*")):
                shutil.rmtree(folder, ignore_errors=True)
            raise
    shutil.rmtree(folder, ignore_errors=True)


def _drop_observations(folder: Path) -> None:
    for path in folder.glob("*.observations"):
        path.unlink(missing_ok=True)
