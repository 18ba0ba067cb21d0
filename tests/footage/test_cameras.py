"""A recorder's export is sorted into cameras, clocks and timelines."""

import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

import oddwatch
from oddwatch import Footage, UsageError
from oddwatch.demo import scenarios
from oddwatch.footage.finding import arrange, survey
from oddwatch.parallel.workers import Workers
from oddwatch.progress import ignore_progress
from oddwatch.video import reader
from tests.support.footage import RUNNER_AT_S, colour_frames, encode, rows


@pytest.fixture
def lay_out(once, camera, tmp_path):
    """lay_out({name: street}) puts three seconds of that street under each name."""

    def lay_out(files):
        for name, street in files.items():
            film = once(
                f"street-{street}.mp4",
                lambda p, s=street: replace(camera, street=s).record(
                    p, scenarios.walkers(3, seed=s), 3
                ),
            )
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(film, tmp_path / "in" / name)
        return tmp_path / "in"

    return lay_out


def cameras(folder, **options):
    found = arrange(survey(Footage(folder, **options), Workers(), ignore_progress))
    return {camera.name: [r.path.name for r in camera.recordings] for camera in found}


def test_channels_in_a_flat_folder_stay_apart_even_if_they_look_alike(lay_out):
    names = [f"NVR_ch{channel}_20270101{hour}0000.mp4" for channel in (1, 2) for hour in (11, 12)]
    assert cameras(lay_out(dict.fromkeys(names, 0))) == {"ch1": names[:2], "ch2": names[2:]}


def test_frigates_tree_is_one_camera_across_hours_and_days(lay_out):
    files = {
        f"{hour}/{name}/{minute}.mp4": 0
        for name in ("back", "front")
        for hour, minute in (("2027-01-01/23", "59.57"), ("2027-01-02/00", "00.00"))
    }
    assert cameras(lay_out(files)) == {
        name: ["59.57.mp4", "00.00.mp4"] for name in ("back", "front")
    }


def test_names_that_say_nothing_are_sorted_by_picture(lay_out):
    folder = lay_out({"0001.mp4": 0, "0002.mp4": 1, "0003.mp4": 2, "0010.mp4": 0, "tuesday.mp4": 1})
    assert sorted(cameras(folder).values()) == [
        ["0001.mp4", "0010.mp4"],
        ["0002.mp4", "tuesday.mp4"],
        ["0003.mp4"],
    ]
    assert len(cameras(folder, group_by="one")) == 1
    assert len(cameras(folder, group_by="file")) == 5
    assert list(cameras(folder, group_by=r"/(.)[^/]*$")) == ["0", "t"]
    with pytest.raises(UsageError, match="takes auto"):
        cameras(folder, group_by="camera")


def test_each_camera_learns_its_own_model_and_pauses_are_not_losses(lay_out, tmp_path):
    folder = lay_out(
        {
            "yard_2027-01-01_22-00-00.mp4": 0,
            "yard_2027-01-01_23-30-00.mp4": 0,
            "gate_2027-01-01_22-00-00.mp4": 1,
        }
    )
    (folder / "notes.txt").write_text("no video here")
    results = oddwatch.scan(folder, folder / "results", clips=False)
    assert sorted(path.name for path in (folder / "results").glob("*.model")) == [
        "gate.model",
        "yard.model",
    ]
    assert [(gap.kind, gap.end_s - gap.start_s) for gap in results.gaps] == [("not_recorded", 5397)]
    assert not results.lost_footage and len(results.passed_over) == 1
    assert results.cameras[1].headline.endswith("could be analysed; 1 h 29 min not recorded")
    assert [camera.clips for camera in oddwatch.scan(folder, folder / "results").cameras] == [1, 2]


@pytest.mark.parametrize(
    "names",
    [
        [f"1/2027-01-31/{n}/{n}-video.mp4" for n in (98, 99, 100)],
        [
            "Gate/20270131AM/Gate-20270131-090000-1.mp4",
            "Gate/20270131PM/Gate-20270131-130000-2.mp4",
        ],
        [
            "RecM02_DST20270731_090000_090003_6D28808_1A468F9.mp4",
            "RecM02_20271130_090000_090003_6D28C08_2B4F.mp4",
        ],
        [
            "Gate/2027-01-31/2027-01-31T09-00-03 motion.mp4",
            "Gate/2027-01-31/2027-01-31T09-30-03 smartDetectZone (person).mp4",
        ],
        ["monday/a.mp4", "from the police/b.mp4", "c.mp4"],
    ],
    ids=["ZoneMinder", "Synology", "Reolink", "unifi-protect-backup", "any folders"],
)
def test_one_view_is_one_camera_however_it_is_filed(lay_out, names):
    folder = lay_out(dict.fromkeys(names, 0) | {"other/x.mp4": 1})
    assert sorted(map(len, cameras(folder).values())) == [1, len(names)]


@pytest.mark.parametrize("form", ["NVR_0{}_{}.mp4", "IP_0{}_{}.mp4", "street{}/cam01_{}.mp4"])
def test_two_views_are_two_cameras_however_they_are_named(lay_out, form):
    files = {form.format(n, f"20270131{hour}0000"): n for n in (1, 2) for hour in (10 + n, 20 + n)}
    folder = lay_out(files)
    found = arrange(survey(Footage(folder), Workers(), ignore_progress))
    assert [[files[str(r.path.relative_to(folder))] for r in c.recordings] for c in found] == [
        [1, 1],
        [2, 2],
    ]
    with pytest.warns(oddwatch.FootageWarning, match="2 cameras"):
        oddwatch.learn(folder)


def test_a_camera_keeps_its_name_when_its_files_come_from_a_new_folder(lay_out, model, tmp_path):
    folder = lay_out({"monday/a.mp4": 0, "tuesday/b.mp4": 0})
    for day in ("monday", "tuesday"):
        results = oddwatch.scan(folder / day, tmp_path / "out", model=model, clips=False)
    assert [(camera.name, camera.clips) for camera in results.cameras] == [("monday", 2)]


def test_clocks_that_join_two_files_do_not_make_speed_of_a_jump(camera, model, tmp_path):
    frames = [
        picture for picture, _ in camera.film(scenarios.walkers(16, seed=7, per_minute=60), 16)
    ]
    encode(tmp_path / "in/cam_20270101_120000.mp4", frames[:70], fps=10)
    encode(tmp_path / "in/cam_20270101_120008.mp4", frames[85:], fps=10)
    results = oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False)
    assert max(scores.score.max() for scores in results.scores()) < 0.9


@pytest.mark.parametrize(
    "names",
    [
        [f"part{n}.mp4" for n in (8, 9, 10, 11)],
        [f"cam_20270101_2359{s}.mp4" for s in (40, 44, 48, 52)],
    ],
)
def test_an_event_across_segments_is_one_event(odd, model, tmp_path, names):
    frames = colour_frames(odd)
    for number, name in enumerate(names):
        encode(tmp_path / "in" / name, frames[80 * number : 80 * number + 80])
    results = oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, evidence=True)
    (event,) = results.events
    assert event.source.endswith(names[1]) and event.end_s > 5
    assert event.start_s == pytest.approx(RUNNER_AT_S + 0.7 - 4, abs=0.4)
    assert reader.probe(tmp_path / "out" / event.clip).duration_s == pytest.approx(
        event.end_s - event.began_s + 4, abs=0.3
    )
    assert len(event.evidence) >= 2
    assert [row["frame"] for row in rows(tmp_path / "out" / "scores.csv")] == [
        str(n) for n in range(80)
    ] * 4


def test_unrelated_clips_stay_apart(odd, model, tmp_path):
    frames = colour_frames(odd)
    encode(tmp_path / "in" / "1.mp4", frames[:170])
    encode(tmp_path / "in" / "2.mp4", frames[140:])
    assert (
        len(oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False).events) == 2
    )


@pytest.mark.parametrize("events", [1, 2], ids=["joined", "apart"])
def test_numbered_files_in_two_units_are_joined_only_if_they_carry_on(
    camera, model, tmp_path, events
):
    frames = [picture for picture, _ in camera.film(scenarios.left_bag(20, stay_s=45), 75)]
    encode(tmp_path / "in/1.mp4", frames[:480], fps=10)
    encode(tmp_path / "in/2.mp4", frames[480:] if events == 1 else frames[150:480], fps=10)
    results = oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False)
    assert [event.cues[0] for event in results.events] == ["appeared"] * events
    assert (results.events[0].end_s > 55) == (events == 1)


def test_from_and_to_across_midnight(odd, model, tmp_path):
    part = Footage(
        odd,
        start_time="2027-01-31 23:59:52",
        timezone="Asia/Kolkata",
        start="23:59:56",
        end="00:00:04",
    )
    results = oddwatch.scan(part, tmp_path, model=model, clips=False)
    (scores,), (event,) = results.scores(), results.events
    assert list(scores.frame) == list(range(80, 240))
    assert event.start_time == datetime.fromisoformat("2027-01-31T23:59:52+05:30") + timedelta(
        seconds=event.start_s
    )
    assert rows(tmp_path / "events.csv")[0]["end_time"].endswith("+05:30")
    assert not results.gaps


def test_from_and_to_as_offsets(odd, model, tmp_path):
    (whole,) = oddwatch.scan(odd, tmp_path / "whole", model=model, clips=False).scores()
    (part,) = oddwatch.scan(
        Footage(odd, start=5, end="0:00:10"), tmp_path / "part", model=model, clips=False
    ).scores()
    assert list(part.score) == list(whole.score[100:200])
    for start, complaint in (
        ("22:00", "no clock"),
        ("99", "No footage lies"),
        ("soon", "not a time"),
    ):
        with pytest.raises(UsageError, match=complaint):
            oddwatch.scan(Footage(odd, start=start), tmp_path / "none", model=model)
    assert not (tmp_path / "none").exists()
