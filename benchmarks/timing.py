"""Timing whole processes, with their peak memory."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.common import WORK

ODDWATCH = [str(Path(sys.executable).with_name("oddwatch"))]
OUT = WORK / "out"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile every import


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the largest single process
    output: str


def cost(command: list) -> Cost:
    """OUT is emptied first."""
    shutil.rmtree(OUT, ignore_errors=True)
    # Through time(1), because a child of this large process would inherit its peak.
    began_s, meter = time.perf_counter(), ["/usr/bin/time", "-f", "%M"]
    done = subprocess.run([*meter, *map(str, command)], capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr
    return Cost(time.perf_counter() - began_s, int(done.stderr.split()[-1]) / 1024, done.stdout)


def family_megabytes(command: list) -> float:
    """The peak of a command and its children together, counting shared pages once."""
    shutil.rmtree(OUT, ignore_errors=True)
    process, peak = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.05)
    return peak / 2**20


def race(commands: dict[str, list], rounds: int = 3) -> dict[str, Cost]:
    """Each one's median. They take turns, so that a slow spell of the machine falls on all."""
    laps = [{name: cost(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: statistics.median_high(lap[name] for lap in laps) for name in commands}


def scan(footage: object, *options: object) -> list:
    return [*ODDWATCH, "scan", footage, "-o", OUT, *options]


def learn(footage: object, *options: object) -> list:
    return [*ODDWATCH, "learn", footage, "-o", OUT / "a.model", *options]


def model_of(footage: Path, first_s: float = 120) -> Path:
    cost(learn(footage, "--to", first_s))
    return (OUT / "a.model").replace(WORK / f"{footage.stem}.model")


def seconds_of(work, rounds: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(rounds):
        began_s = time.perf_counter()
        work()
        times.append(time.perf_counter() - began_s)
    return statistics.median(times)
