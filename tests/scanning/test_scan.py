"""The main job, from footage to the results folder."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import oddwatch
from oddwatch import Footage, OddwatchError
from oddwatch.demo import scenarios
from oddwatch.demo.demo import PLANTED, demo
from oddwatch.features.boxes import overlap
from oddwatch.store.folder import owned_folder
from oddwatch.training import steps
from oddwatch.video import reader
from tests.support.archive import outcome
from tests.support.footage import (
    RUNNER_AT_S,
    colour_frames,
    encode,
    events_in,
    rows,
    seen_by,
    unusual,
)


def test_the_demo_finds_what_it_planted_and_nothing_else(tmp_path):
    events = demo(tmp_path).events
    assert [event.cues[0] for event in events] == ["speed", "size", "presence", "appeared"]
    assert all(
        0 < event.start_s - start_s < 20
        for event, (start_s, _, _) in zip(events, PLANTED, strict=True)
    )


def test_the_results_folder(results, odd):
    table = rows(results / "scores.csv")
    assert list(table[0]) == ["source", "frame", "time_s", "score"]
    assert [(row["source"], int(row["frame"])) for row in table] == [
        (str(odd), n) for n in range(320)
    ]
    assert [row["score"] for row in table[::2]] == [row["score"] for row in table[1::2]]

    (event,) = json.loads((results / "events.json").read_text())["events"]
    assert (event["source"], event["kind"]) == (str(odd), "unusual")
    assert "faster" in event["reason"]
    assert event["peak_score"] == pytest.approx(max(float(row["score"]) for row in table), abs=1e-3)
    (runner,) = scenarios.runner(RUNNER_AT_S)
    assert runner.start_s < event["start_s"] < runner.start_s + 1.2
    assert np.median([overlap(box, runner.box(time_s)) for time_s, box in event["track"]]) > 0.45

    with av.open(str(results / event["clip"])) as clip:
        assert clip.streams.video[0].codec_context.name == "h264"
        assert clip.duration / 1e6 == pytest.approx(event["end_s"] - event["began_s"] + 4, abs=0.3)
    thumbnail = cv2.imread(str(results / event["thumbnail"])).astype(int)
    assert ((thumbnail[..., 2] - thumbnail[..., 1]) > 130).sum() > 100, "the red box"


def test_a_score_depends_on_past_frames_only_and_repeats_exactly(odd, model, tmp_path):
    frames = colour_frames(odd)
    scores = []
    for name, count in (("whole", 320), ("again", 320), ("half", 160)):
        path = encode(tmp_path / f"{name}.mkv", frames[:count], codec="ffv1")
        scores.append(
            next(
                oddwatch.scan(path, tmp_path / name, model=model, clips=False).scores()
            ).score.tolist()
        )
    assert scores[0] == scores[1] and scores[0][:160] == scores[2]
    assert not (tmp_path / "whole" / "clips").exists()


def test_pushing_frames_gives_what_a_scan_gives(results, odd, model):
    (scanned,), (pushed,) = oddwatch.Results(results).events, events_in(model, seen_by(model, odd))
    assert (pushed.start_s, pushed.end_s, pushed.peak_score, pushed.box) == (
        scanned.start_s,
        scanned.end_s,
        scanned.peak_score,
        scanned.box,
    )

    monitor = oddwatch.Monitor(model)
    readings = [monitor.push(frame, n / 20) for n, frame in enumerate(colour_frames(odd))]
    top = max(readings, key=lambda reading: reading.score)
    assert (top.cue, top.heat.max()) == ("speed", pytest.approx(top.score))
    assert readings[round(scanned.start_s * 20) + 10].ongoing
    for frame, time_s, complaint in (
        (np.zeros((216, 384)), 99, "uint8"),
        (np.zeros((300, 400), np.uint8), 99, "4:3"),
        (np.zeros((216, 384), np.uint8), 1, "must rise"),
    ):
        with pytest.raises(OddwatchError, match=complaint):
            monitor.push(frame, time_s)


@pytest.mark.parametrize(
    "form", ["large", "small", "avi", "half the frames", "rotated", "quarter of the frames"]
)
def test_the_same_footage_in_another_form_gives_the_same_event(results, odd, model, tmp_path, form):
    frames, options = colour_frames(odd), {}
    if form in ("large", "small"):
        frames = [
            cv2.resize(
                frame, (960, 540) if form == "large" else (256, 144), interpolation=cv2.INTER_AREA
            )
            for frame in frames
        ]
    elif form == "avi":
        options = {"codec": "mpeg4", "container": "avi"}
    elif form == "rotated":
        frames, options = (
            [np.rot90(f, -1).copy() for f in frames],
            {"prepare": lambda _, s: s.set_display_rotation(90)},
        )
    else:
        step = 2 if "half" in form else 4
        frames, options = frames[::step], {"fps": 20 // step}
    (expected,) = oddwatch.Results(results).events
    (event,) = oddwatch.scan(
        encode(tmp_path / "clip.mp4", frames, **options), tmp_path / "out", model=model, clips=False
    ).events
    assert (event.start_s, event.end_s) == pytest.approx((expected.start_s, expected.end_s), abs=1)
    assert overlap(event.box, scenarios.runner(RUNNER_AT_S)[0].box(event.peak_s)) > 0.15


def test_with_no_model_it_learns_one_keeps_it_and_ranks_the_rarest(camera, tmp_path):
    path = camera.record(
        tmp_path / "night.mp4", scenarios.walkers(60, seed=3) + scenarios.runner(40), 60
    )
    results = oddwatch.scan(path, tmp_path / "out", clips=False)
    assert [round(event.start_s) for event in results.events] == [41]
    assert oddwatch.load_model(tmp_path / "out" / "night.model").profile.origin.sources == (
        str(path),
    )


def test_sensitivity_moves_the_alarm_level_and_top_moments_remain(odd, model, tmp_path):
    strict = oddwatch.scan(odd, tmp_path, model=model, sensitivity=0.2)
    assert not strict.events and strict.cameras[0].headline == "Nothing unusual in 15.9 s"
    assert RUNNER_AT_S < strict.top_moments[0].peak_s < RUNNER_AT_S + 5 and strict.top_moments[0]
    assert oddwatch.scan(odd, tmp_path, model=model).events[0].peak_score == pytest.approx(
        5 * strict.top_moments[0].peak_score, abs=0.01
    )
    assert len(list((tmp_path / "clips").glob("*.mp4"))) == 1 + len(
        oddwatch.Results(tmp_path).top_moments
    )


def test_zones(normal, odd, tmp_path):
    near_lane = ((0, 0.4), (1, 0.4), (1, 0.8), (0, 0.8))
    oddwatch.learn(
        Footage(normal, end=40), tmp_path / "zoned.model", zones=oddwatch.Zones(ignore=(near_lane,))
    )
    assert not oddwatch.scan(
        odd, tmp_path / "a", model=tmp_path / "zoned.model", clips=False
    ).events
    right = oddwatch.Zones(watch=(((0.6, 0), (1, 0), (1, 1), (0.6, 1)),))
    (event,) = oddwatch.scan(
        odd, tmp_path / "b", model=tmp_path / "zoned.model", zones=right, clips=False
    ).events
    assert dict(event.track)[event.start_s][2] >= 0.6


def test_damage_is_shown_raises_no_alarm_and_stops_nothing(normal, model, tmp_path):
    content = bytearray(
        encode(tmp_path / "in" / "a.ts", colour_frames(normal)[:200], fps=10).read_bytes()
    )
    content[len(content) // 2 : len(content) // 2 + 9000] = bytes(9000)
    (tmp_path / "in" / "a.ts").write_bytes(content)
    (tmp_path / "in" / "b.mp4").write_bytes(b"")
    results = oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False)
    assert not results.events and results.lost_footage
    assert "Nothing unusual" not in results.cameras[0].headline
    gaps = json.loads((tmp_path / "out" / "events.json").read_text())["gaps"]
    assert [gap["kind"] for gap in gaps] == ["unreadable", "damaged"]
    table = rows(tmp_path / "out" / "scores.csv")
    assert len(table) == 200
    assert all(
        (row["score"] == "") == (gaps[1]["start_s"] <= float(row["time_s"]) < gaps[1]["end_s"])
        for row in table
    )


def test_footage_that_gives_no_motion_is_never_called_normal(odd, model, tmp_path):
    lapse = encode(tmp_path / "lapse.mp4", colour_frames(odd)[::40], times_s=np.arange(8) * 10)
    assert (
        oddwatch.scan(lapse, tmp_path / "out", model=model).cameras[0].headline
        == "Nothing could be analysed; 1 min 3 s not recorded"
    )


def test_a_model_of_another_camera_says_so(camera, model, tmp_path):
    other = replace(camera, street=3).record(
        tmp_path / "other.mp4", scenarios.walkers(12, seed=1), 12
    )
    results = oddwatch.scan(other, tmp_path / "out", model=model)
    assert [event.kind for event in results.events] == [
        "moved"
    ] and "another camera" in results.events[0].reason
    assert "Nothing unusual" not in results.cameras[0].headline
    square = encode(tmp_path / "square.mp4", [np.zeros((90, 120), np.uint8)] * 3)
    with pytest.raises(
        OddwatchError, match=r"square.mp4 is 4:3 but .*street.model was learned on 16:9"
    ):
        oddwatch.scan(square, tmp_path / "out", model=model)


@pytest.mark.parametrize("name", ["report.html", "events.csv", "oddwatch.db", "odd.model"])
def test_nothing_of_anyone_elses_is_overwritten(odd, tmp_path, name):
    (tmp_path / name).write_text("precious notes of a colleague")
    with pytest.raises(OddwatchError, match=name):
        oddwatch.scan(odd, tmp_path)
    assert (tmp_path / name).read_text() == "precious notes of a colleague"


def test_an_export_that_someone_edited_is_kept(results, odd, model):
    with (results / "events.csv").open("a") as file:
        file.write("checked on Monday")
    (kept,) = oddwatch.scan(odd, results, model=model).kept_aside
    assert Path(kept).read_text().endswith("checked on Monday")
    assert len(rows(results / "events.csv")) == 1


def test_two_runs_cannot_share_a_folder(results, odd, model):
    with owned_folder(results, ()), pytest.raises(OddwatchError, match="Another oddwatch"):
        oddwatch.scan(odd, results, model=model)


def test_ctrl_c_leaves_earlier_results_whole(results, normal, model):
    def interrupt(progress):
        if progress.stage == "Scanning" and progress.done > 10:
            raise KeyboardInterrupt

    before = (results / "events.json").read_bytes(), (results / "scores.csv").read_bytes()
    with pytest.raises(KeyboardInterrupt):
        oddwatch.scan(normal, results, model=model, on_progress=interrupt)
    assert before == ((results / "events.json").read_bytes(), (results / "scores.csv").read_bytes())
    assert len(oddwatch.Results(results).events) == 1


def test_names_stay_text_in_both_csv_files(odd, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ['=cmd|"a,b";@x\n.mp4', os.fsdecode(b"caf\xe9.mp4")]
    for name in names:
        shutil.copy(odd, name)
    oddwatch.scan(Footage(names, group_by="file"), "out", model=model)
    for table in (rows("out/scores.csv"), rows("out/events.csv")):
        assert {row["source"] for row in table} == {f"./{names[0]}", "caf\\xe9.mp4"}
        assert not any(cell.startswith(("=", "@")) for row in table for cell in row.values())


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts", "avi", "h264"])
def test_evidence_is_the_original_video_bit_for_bit(odd, model, tmp_path, container):
    path = encode(tmp_path / "clip", colour_frames(odd), container=container)
    (event,) = oddwatch.scan(path, tmp_path / "out", model=model, clips=False, evidence=True).events
    copied, original = colour_frames(tmp_path / "out" / event.evidence[0]), colour_frames(path)
    first = next(n for n, frame in enumerate(original) if np.array_equal(frame, copied[0]))
    count = round((event.end_s + 2) * 20) - first
    assert event.began_s - 3 < first / 20 <= event.began_s - 2 and count <= len(copied) < 220
    assert np.array_equal(copied[:count], original[first : first + count])


def test_the_summary_video_outlives_the_footage(odd, model, tmp_path):
    footage = shutil.copy(odd, tmp_path)
    (event,) = oddwatch.scan(footage, tmp_path / "out", model=model).events
    for _ in ("with the footage", "without it"):
        length_s = reader.probe(oddwatch.summary(tmp_path / "out")).duration_s
        assert length_s == pytest.approx(event.end_s - event.began_s + 4, abs=0.4)
        (tmp_path / odd.name).unlink(missing_ok=True)
    (tmp_path / "mine.mp4").write_text("mine")
    with pytest.raises(OddwatchError, match="not be overwritten"):
        oddwatch.summary(tmp_path / "out", tmp_path / "mine.mp4")


def test_adding_footage_to_a_model_makes_it_normal(camera, model, odd, tmp_path):
    runners = [sprite for start_s in range(0, 60, 2) for sprite in scenarios.runner(start_s)]
    updated = oddwatch.learn(camera.record(tmp_path / "race.mp4", runners, 60), update=model)
    assert updated.profile.origin.duration_s == pytest.approx(180, abs=1)
    assert not unusual(events_in(updated, seen_by(model, odd)))


def test_scanning_a_part_keeps_the_results_of_the_rest(results, odd, model):
    before = (results / "scores.csv").read_bytes()
    (event,) = oddwatch.scan(Footage(odd, end=3), results, model=model).events
    assert (results / event.clip).exists() and (results / "scores.csv").read_bytes() == before


def test_an_unreadable_segment_is_in_its_cameras_verdict(normal, model, tmp_path):
    for name in ("door", "gate"):
        encode(tmp_path / f"in/{name}_20270101_100000.mp4", colour_frames(normal)[:20], fps=10)
    (tmp_path / "in/door_20270101_100002.mp4").write_bytes(b"junk")
    door, gate = oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False).cameras
    assert "1 gap" in door.headline and gate.headline.startswith("Nothing unusual")


def test_zones_last_for_one_run(odd, tmp_path):
    corner = oddwatch.Zones(watch=(((0, 0), (0.1, 0), (0, 0.1)),))
    assert "Zones" in oddwatch.scan(odd, tmp_path, zones=corner, clips=False).cameras[0].notes[-1]
    assert next(oddwatch.scan(odd, tmp_path, clips=False).scores()).score.max() > 0.5


def test_a_scan_that_learns_reads_its_footage_once_and_scores_alike(
    camera, odd, tmp_path, monkeypatch
):
    """Of two files, the second damaged, so that a gap is replayed too."""
    (folder := tmp_path / "footage").mkdir()
    camera.record(folder / "cam_20270101_120000.mp4", scenarios.walkers(12, seed=5), 12, seed=5)
    content = bytearray(odd.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    (folder / "cam_20270102_120000.mp4").write_bytes(content)
    reads, read_unit = [], steps.read_unit
    monkeypatch.setattr(
        steps, "read_unit", lambda unit, *a: reads.append(unit) or read_unit(unit, *a)
    )
    learned = oddwatch.scan(folder, tmp_path / "learned", clips=False, jobs=1)
    assert len(reads) == 2
    (own,) = tmp_path.glob("learned/*.model")
    given = oddwatch.scan(folder, tmp_path / "given", model=own, clips=False, jobs=1)
    assert len(reads) == 4 and outcome(tmp_path / "learned") == outcome(tmp_path / "given")
    assert learned.gaps == given.gaps != []
    assert (
        list(oddwatch.find(tmp_path / "learned")) == list(oddwatch.find(tmp_path / "given")) != []
    )


def test_a_replay_that_does_not_fit_is_done_without(odd, tmp_path, monkeypatch):
    oddwatch.scan(odd, tmp_path / "replayed", clips=False, jobs=1)
    monkeypatch.setattr(steps, "_MAX_UNIT_BYTES", 50_000)
    monkeypatch.setattr("oddwatch.scanning.scoring.replayed", None)
    oddwatch.scan(odd, tmp_path / "read", clips=False, jobs=1)
    assert outcome(tmp_path / "read") == outcome(tmp_path / "replayed")
