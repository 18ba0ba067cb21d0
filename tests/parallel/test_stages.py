"""The command forks the decoding of a scan. These tests' own process has threads, so it cannot."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.archive import outcome
from tests.support.programs import ODDWATCH, oddwatch, running, wait_for

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="only Linux forks, and only with a core to spare",
)

FAULTY = """
from oddwatch.parallel.stages import forked

def faulty():
    yield 1 / 0

list(forked(faulty()))
"""
POLICIES = """
import os, sys
from oddwatch.parallel.stages import forked

os.sched_setscheduler(0, int(sys.argv[1]), os.sched_param(0))
print(*forked(map(os.sched_getscheduler, [0])), os.sched_getscheduler(0))
"""


@pytest.fixture
def scanning(archive, model, tmp_path):
    """The command, once it has forked its decoder."""
    command = [*ODDWATCH, "scan", archive / "cam1", "-m", model, "-o", tmp_path, "--jobs", "1"]
    with running(command, stderr=subprocess.PIPE, text=True) as process:
        family = psutil.Process(process.pid)
        yield process, wait_for(family.children)


def test_forked_stages_give_the_same_scores_and_events(archive, model, expected, tmp_path):
    oddwatch("scan", archive, "-m", model, "-o", tmp_path, "--jobs", "1", "--no-clips")
    assert outcome(tmp_path) == expected


def test_a_stage_that_dies_fails_the_scan(scanning, tmp_path):
    process, stages = scanning
    stages[0].kill()
    assert process.wait(30) == 1 and "died" in process.stderr.read()
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_no_stage_outlives_the_command(scanning, signal_number):
    process, stages = scanning
    os.kill(process.pid, signal_number)
    wait_for(lambda: not any(map(is_alive, stages)), 20)
    assert "Traceback" not in process.stderr.read()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_error_in_a_stage_arrives_with_its_traceback():
    done = subprocess.run([sys.executable, "-c", FAULTY], capture_output=True, text=True)
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr and "in faulty" in done.stderr


@pytest.mark.parametrize(("chosen", "in_stage"), [("OTHER", "BATCH"), ("IDLE", "IDLE")])
def test_a_stage_is_batch_work_unless_the_user_chose_otherwise(chosen, in_stage):
    chosen, in_stage = (str(getattr(os, f"SCHED_{name}")) for name in (chosen, in_stage))
    policies = subprocess.check_output([sys.executable, "-c", POLICIES, chosen], text=True)
    assert policies.split() == [in_stage, chosen]
