"""Footage is analysed, or said not to be. It is never called calm unseen."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import oddwatch
from oddwatch import Footage, OddwatchError
from oddwatch.demo import scenarios
from tests.support import programs
from tests.support.footage import RUNNER_AT_S, colour_frames, encode, unusual


def ffmpeg(*arguments):
    subprocess.run([programs.program("ffmpeg"), "-v", "error", *arguments], check=True)


def scan(footage, model, folder, **options):
    return oddwatch.scan(footage, folder / "out", model=model, clips=False, **options)


@pytest.mark.parametrize("fps", [10, 25])
def test_a_slow_camera_padded_with_repeats_gives_the_event_of_its_true_rate(
    data, real_model, tmp_path, fps
):
    peaks = []
    for name, rates in (("true", "fps=5"), ("padded", f"fps=5,fps={fps}")):
        path = tmp_path / f"{name}.mp4"
        ffmpeg("-i", data / "UCSDped1/Test/Test019.avi", "-vf", rates, "-preset", "veryfast", path)
        events = scan(path, real_model("UCSDped1/Train"), tmp_path / name).events
        peaks.append(max(event.peak_score for event in events if 7 < event.peak_s < 15))
    assert peaks[1] == pytest.approx(peaks[0], rel=0.2)


def test_each_video_track_is_a_camera(odd, normal, model, tmp_path):
    path = tmp_path / "dash.mp4"
    ffmpeg("-t", "16", "-i", normal, "-i", odd, "-map", "0", "-map", "1", "-c", "copy", path)
    results = oddwatch.scan(path, tmp_path / "out", model=model)
    assert [(c.name, c.unusual_events) for c in results.cameras] == [("dash", 0), ("dash-2", 1)]
    assert results.events[0].source == f"{path}#2" and results.events[0]


def test_fragments_are_read_with_their_header(odd, model, tmp_path):
    (folder := tmp_path / "yard").mkdir()
    whole = encode(tmp_path / "whole.mp4", colour_frames(odd))
    hls = ["-f", "hls", "-hls_time", "4", "-hls_list_size", "0", "-hls_segment_type", "fmp4"]
    ffmpeg("-i", whole, "-c", "copy", *hls, folder / "part.m3u8")
    results = scan(folder, model, tmp_path)
    assert len(results.events) == 1 and not results.gaps and results.cameras[0].analysed_s > 15
    (folder / "init.mp4").unlink()
    with pytest.raises(OddwatchError, match="is an MP4 fragment, and no header"):
        scan(folder, model, tmp_path / "again")


def test_a_model_of_a_few_empty_seconds_sees_the_plainest_things(data, tmp_path):
    model = oddwatch.learn(Footage(data / "changes/cars.mp4", end=3.5))
    events = unusual(scan(Footage(data / "changes/cars.mp4", start=3.5), model, tmp_path).events)
    assert all(any(e.start_s < at_s < e.end_s for e in events) for at_s in (6.5, 16, 26.5))


def test_a_dangling_link_and_a_file_that_goes_meanwhile_are_gaps(odd, model, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in "abc":
        shutil.copy(odd, folder / f"{name}.mp4")
    (folder / "x.mp4").symlink_to("nowhere.mp4")

    def delete(progress):
        name = {"Finding footage": "b.mp4", "Scanning": "c.mp4"}.get(progress.stage)
        if name:
            (folder / name).unlink(missing_ok=True)

    results = scan(folder, model, tmp_path, jobs=1, on_progress=delete)
    assert sorted(gap.source[-5:] for gap in results.gaps) == ["b.mp4", "c.mp4", "x.mp4"]
    assert results.lost_footage and len(results.events) == 1
    assert "3 gaps" in results.cameras[0].headline


def test_folders_may_be_nested_deeper_than_python_recurses(odd, model, tmp_path):
    deepest = tmp_path
    for _ in range(400):
        (deepest := deepest / "a").mkdir()
    shutil.copy(odd, deepest)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(350)
    try:
        assert len(scan(tmp_path / "a", model, tmp_path).events) == 1
    finally:
        sys.setrecursionlimit(limit)


def test_a_garbled_block_of_scores_is_a_gap_until_it_is_scanned_again(results, odd, model):
    with closing(sqlite3.connect(results / "oddwatch.db")) as store, store:
        store.execute("UPDATE samples SET packed = x'ffffff00'")
    with pytest.raises(OddwatchError, match="1 garbled block"):
        list(oddwatch.Results(results).scores())
    assert [gap.kind for gap in oddwatch.Results(results).gaps] == ["damaged"]
    again = oddwatch.scan(odd, results, model=model)
    assert len(again.events) == 1 and not again.gaps


def test_evaluate_scores_what_scan_scores(camera, model, tmp_path):
    """Two files that carry on from each other, and a third that only has the next number."""
    frames = [
        p for p, _ in camera.film(scenarios.walkers(20, seed=3) + scenarios.runner(RUNNER_AT_S), 20)
    ]
    for number, part in enumerate((frames[:75], frames[75:130], frames[160:]), 1):
        encode(tmp_path / f"set/test/clip{number}.mp4", part, fps=10)
    (tmp_path / "set/labels.csv").write_text("clip,first_frame,last_frame\nclip2,0,20\n")
    scanned = [scores.score for scores in scan(tmp_path / "set/test", model, tmp_path).scores()]
    trials = oddwatch.evaluate(tmp_path / "set", model=model).trials[0]
    assert all(np.array_equal(a, b.scores) for a, b in zip(scanned, trials, strict=True))
    assert scanned[1][0] > 0.9 and scanned[2][0] == 0


def test_a_scans_own_model_learns_from_each_night_and_redoes_none(camera, tmp_path):
    learned_s, firsts = [], []
    for night in (1, 2):
        path = tmp_path / f"in/2027010{night}_220000.mp4"
        replace(camera, fps=5).record(path, scenarios.walkers(20, seed=night), 20, seed=night)
        firsts.append(next(scan(tmp_path / "in", None, tmp_path).scores()).score.tolist())
        learned_s.append(oddwatch.load_model(tmp_path / "out/in.model").profile.origin.duration_s)
    assert learned_s == pytest.approx([20, 40], abs=1.5) and firsts[0] == firsts[1]


@pytest.mark.parametrize("job", ["learn", "scan"])
def test_a_full_disk_is_called_that(odd, tmp_path, job):
    command = [*programs.ODDWATCH, job, odd, "-o", tmp_path / "out"]
    done = subprocess.run(programs.on_small_disk(command, tmp_path, "64k"), capture_output=True)
    assert done.returncode == 1 and b"disk full" in done.stderr and b"Traceback" not in done.stderr
