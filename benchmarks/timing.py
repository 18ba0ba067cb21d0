"""Timing whole processes, with their peak memory."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import WORK

ODDWATCH = [str(Path(sys.executable).with_name("oddwatch"))]
OUT = WORK / "out"
DECODE = """import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for frame in container.decode(video=0): pass"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the largest single process


def cost(command: list, *, repeats: int = 1, keep: bool = False) -> Cost:
    """The best of `repeats`, each with an empty OUT unless `keep`."""
    costs = []
    for _ in range(repeats):
        if not keep:
            shutil.rmtree(OUT, ignore_errors=True)
        # Through time(1), because a child of this large process would inherit its peak.
        began_s, meter = time.perf_counter(), ["/usr/bin/time", "-f", "%M"]
        done = subprocess.run([*meter, *map(str, command)], capture_output=True, text=True)
        assert done.returncode in (0, 3), done.stderr
        costs.append(Cost(time.perf_counter() - began_s, int(done.stderr.split()[-1]) / 1024))
    return min(costs)


def scan(footage: object, *options: object) -> list:
    return [*ODDWATCH, "scan", footage, "-o", OUT, *options]


def model_of(footage: Path) -> Path:
    path = WORK / f"{footage.stem}.model"
    path.unlink(missing_ok=True)
    cost([*ODDWATCH, "learn", footage, "--to", "120", "-o", path])
    return path


def seconds_of(work, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        began_s = time.perf_counter()
        work()
        times.append(time.perf_counter() - began_s)
    return min(times)


def dvr_scan() -> str:
    """The peer, in an environment of its own."""
    program = WORK / "dvr-scan" / "bin" / "dvr-scan"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", program.parent.parent], check=True)
        subprocess.run([program.with_name("pip"), "install", "-q", "dvr-scan"], check=True)
    return os.fspath(program)
