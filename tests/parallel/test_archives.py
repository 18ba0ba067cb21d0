"""Units of work: the same results however they are run, and only what is needed when run again."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import psutil
import pytest

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.parallel.pool import start_workers
from tests.support.archive import outcome
from tests.support.footage import colour_frames, encode
from tests.support.programs import ODDWATCH, running, wait_for


def scanned_s(*arguments, **options):
    totals = [0]
    results = oddwatch.scan(
        *arguments,
        on_progress=lambda p: totals.append(p.total * (p.stage == "Scanning")),
        **options,
    )
    return round(max(totals)), results


def test_a_bag_across_two_units_is_one_event(expected):
    (bag,) = (
        event for event in expected[1] if event["camera"] == "cam1" and "stay" in event["cues"]
    )
    assert bag["start_s"] < 600 < 615 < bag["end_s"]


def test_two_workers_give_the_same_scores_events_and_model(archive, model, expected, tmp_path):
    oddwatch.scan(archive, tmp_path, model=model, jobs=2, clips=False)
    assert outcome(tmp_path) == expected
    one, two = (oddwatch.learn(archive / "cam2", jobs=jobs) for jobs in (1, 2))
    assert one.profile == two.profile and all(
        np.array_equal(one.state[n], two.state[n]) for n in one.state
    )


def test_a_killed_run_resumes_and_leaves_no_worker_or_lock(archive, model, expected, tmp_path):
    def has_a_unit():
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{tmp_path}/oddwatch.db?mode=ro", uri=True)) as store,
        ):
            return store.execute("SELECT count(*) FROM segments").fetchone()[0]

    with running(
        [*ODDWATCH, "scan", archive, "-m", model, "-o", tmp_path, "--no-clips", "--jobs", "2"]
    ) as process:
        wait_for(has_a_unit)
        workers = psutil.Process(process.pid).children(recursive=True)
    assert workers and not psutil.wait_procs(workers, 20)[1]
    assert scanned_s(archive, tmp_path, model=model, clips=False)[0] <= 140
    assert outcome(tmp_path) == expected


def test_running_again_does_only_what_changed(archive, model, tmp_path):
    footage, out = shutil.copytree(archive / "cam2", tmp_path / "cam2"), tmp_path / "out"
    latest = (footage / "20270104_120000.mp4").rename(tmp_path / "latest.mp4")
    assert scanned_s(footage, out, model=model)[0] == 60
    os.utime(footage / "20270101_120000.mp4")
    assert scanned_s(footage, out, model=model, sensitivity=1.1)[0] == 0
    latest.rename(footage / "20270104_120000.mp4")
    assert scanned_s(footage, out, model=model)[0] == 20
    assert (
        scanned_s(
            footage, out, model=model, zones=oddwatch.Zones(ignore=(((0, 0), (0.1, 0), (0, 0.1)),))
        )[0]
        == 0
    )

    (footage / "20270103_120000.mp4").unlink()
    _, results = scanned_s(footage, out, model=model, scores_csv=False)
    (event,), (camera,) = results.events, results.cameras
    assert (out / event.clip).exists() and not (out / "scores.csv").exists()
    assert [(day.date[-2:], day.unusual_events) for day in camera.days] == [
        ("01", 0),
        ("02", 0),
        ("03", 1),
        ("04", 0),
    ]


def test_a_growing_file_redoes_only_its_last_unit(archive, model, tmp_path):
    frames = colour_frames(archive / "cam1/long.mp4")
    content = encode(tmp_path / "whole.ts", frames, fps=2).read_bytes()
    (tmp_path / "growing.ts").write_bytes(content[: len(content) * 98 // 100 // 188 * 188])
    oddwatch.scan(tmp_path / "growing.ts", tmp_path / "out", model=model, clips=False)
    (tmp_path / "growing.ts").write_bytes(content)
    seconds, results = scanned_s(
        tmp_path / "growing.ts", tmp_path / "out", model=model, clips=False
    )
    assert (
        seconds == 60
        and not results.gaps
        and list(next(results.scores()).frame) == list(range(1320))
    )


def test_a_folder_of_models_and_a_learned_one_that_is_kept(archive, model, tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copy(model, tmp_path / "models/cam1.model")
    job = (oddwatch.Footage(archive, end=15), tmp_path / "out")
    cam1, cam2 = oddwatch.scan(*job, model=tmp_path / "models", clips=False).cameras
    assert (cam1.model, cam2.model) == (
        str(tmp_path / "models/cam1.model"),
        str(tmp_path / "out/cam2.model"),
    )
    learned_s = oddwatch.load_model(cam2.model).profile.origin.duration_s
    oddwatch.scan(archive / "cam2", tmp_path / "out", clips=False)
    more_s = oddwatch.load_model(cam2.model).profile.origin.duration_s - learned_s
    assert more_s == pytest.approx(4 * 5, abs=2), "only what the first scan left out"


def test_quick_finds_the_events_and_states_what_it_skipped(camera, model, tmp_path):
    pictures = replace(camera, noise=1).film(
        scenarios.runner(50) + scenarios.left_bag(120, 40), 200
    )
    path = encode(
        tmp_path / "night.mp4", (picture for picture, _ in pictures), fps=10, options={"g": "20"}
    )
    seconds, quick = scanned_s(path, tmp_path / "out", model=model, quick=True, clips=False)
    # The bag is found again where analysis resumes, just before it goes.
    assert [event.cues[0] for event in quick.events] == ["speed", "appeared", "standing"]
    assert seconds < 90 and quick.cameras[0].skipped_s == pytest.approx(200 - seconds, abs=1)
    assert "skipped" in quick.cameras[0].headline and not quick.lost_footage
    full = oddwatch.scan(path, tmp_path / "out", model=model, clips=False)
    assert len(full.events) == 2 and not full.gaps
    assert scanned_s(path, tmp_path / "out", model=model, quick=True, clips=False)[0] == 0


def test_workers_share_the_cores_among_their_pytorch_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")

    def threads(shared, task, tick):
        import torch

        return torch.get_num_threads()

    with start_workers(jobs=max(os.cpu_count(), 2)) as workers:
        assert list(workers.map(threads, [(None, 1), (None, 2)], cost_s=0)) == [1, 1]
