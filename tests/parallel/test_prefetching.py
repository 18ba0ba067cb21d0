"""Decoding runs on a thread, ahead of analysis."""

import signal
import subprocess
import time
from itertools import count, islice

import psutil
import pytest

from oddwatch.parallel.prefetching import prefetch
from tests.support.archive import outcome
from tests.support.programs import ODDWATCH, oddwatch, running, wait_for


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


def test_stopping_does_not_wait_for_batches_that_were_not_begun():
    made = []

    def slowly():
        while True:
            time.sleep(0.2)
            made.append(None)
            yield

    ahead = prefetch(slowly(), 1)
    next(ahead)
    before = len(made)
    ahead.close()
    assert len(made) <= before + 2
