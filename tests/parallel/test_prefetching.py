"""Decoding runs on a thread, ahead of analysis."""

import os
import signal
import subprocess
import sys
from itertools import count, islice

import psutil
import pytest

from oddwatch.parallel.prefetching import prefetch
from tests.support.archive import outcome
from tests.support.programs import ODDWATCH, oddwatch, running, wait_for

POLICIES = """
import os, sys
from oddwatch.parallel.prefetching import prefetch

os.sched_setscheduler(0, int(sys.argv[1]), os.sched_param(0))
print(*prefetch(map(os.sched_getscheduler, [0]), 1), os.sched_getscheduler(0))
"""


def test_one_process_gives_the_same_scores_and_events(archive, model, expected, tmp_path):
    oddwatch("scan", archive, "-m", model, "-o", tmp_path, "--jobs", "1", "--no-clips")
    assert outcome(tmp_path) == expected


def test_ctrl_c_stops_a_scan_that_is_decoding(archive, model, tmp_path):
    command = [*ODDWATCH, "scan", archive, "-m", model, "-o", tmp_path, "--jobs", "1"]
    with running(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: psutil.Process(process.pid).num_threads() > 1)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130 and "Traceback" not in process.stderr.read()


def test_items_come_in_order_from_only_so_far_ahead_and_errors_come_too():
    source = count()
    assert list(islice(prefetch(source, 3), 5)) == [0, 1, 2, 3, 4] and next(source) < 40
    with pytest.raises(ZeroDivisionError):
        list(prefetch((1 / n for n in (1, 0)), 1))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these policies")
@pytest.mark.parametrize(("chosen", "in_thread"), [("OTHER", "BATCH"), ("IDLE", "IDLE")])
def test_it_is_batch_work_unless_the_user_chose_otherwise(chosen, in_thread):
    chosen, in_thread = (str(getattr(os, f"SCHED_{name}")) for name in (chosen, in_thread))
    policies = subprocess.check_output([sys.executable, "-c", POLICIES, chosen], text=True)
    assert policies.split() == [in_thread, chosen]
