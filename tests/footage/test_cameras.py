"""A recorder's export is sorted into cameras, clocks and timelines."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import oddwatch
from oddwatch import Footage, UsageError
from oddwatch.footage.wallclock import Clock
from oddwatch.jobs.gather import arrange, survey
from oddwatch.progress import ignore_progress
from oddwatch.results.pieces import done_keys
from oddwatch.results.store import open_store
from oddwatch.synthetic import cast
from oddwatch.video import reader
from oddwatch.work.workers import Workers
from tests.support.footage import RUNNER_AT_S, colour_frames, encode, numbered, rows


@pytest.fixture
def lay_out(once, camera, tmp_path):
    """lay_out({name: street}) puts three seconds of that street under each name."""

    def lay_out(files):
        for name, street in files.items():
            film = once(
                f"street-{street}.mp4",
                lambda p, s=street: replace(camera, street=s).record(p, cast.walkers(3, seed=s), 3),
            )
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(film, tmp_path / "in" / name)
        return tmp_path / "in"

    return lay_out


def cameras(folder, **options):
    found = arrange(survey(Footage(folder, **options), Workers(), ignore_progress))
    return {camera.name: [r.clip.path.name for r in camera.recordings] for camera in found}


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
    assert [camera.clips for camera in oddwatch.scan(folder, folder / "results").cameras] == [1, 2]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ch01_20270131220005.mp4", "2027-01-31T22:00:05+01:00"),
        ("cam-2027-01-31_22-00-05.mp4", "2027-01-31T22:00:05+01:00"),
        ("RecM01_20270731_220005_220100_6D28808.mp4", "2027-07-31T22:00:05+02:00"),
        ("20270131T220005Z.mp4", "2027-01-31T23:00:05+01:00"),
        ("2027-01-31T22:00:05-0500.mp4", "2027-02-01T04:00:05+01:00"),
        ("NVR_ch1_main_20270131220005_20270131230000.dav", "2027-01-31T22:00:05+01:00"),
        ("2027-01-31/001/dav/22/22.00.05-22.30.00[R][0@0][0].dav", "2027-01-31T22:00:05+01:00"),
        ("2027-01-31/22/front/00.05.mp4", "2027-01-31T23:00:05+01:00"),
        ("front-1801432805.mp4", "2027-01-31T23:00:05+01:00"),
        ("Front 2027-01-31 at 10.00.05 PM.mp4", "2027-01-31T22:00:05+01:00"),
        ("20270131-220005-2230.mp4", "2027-01-31T22:00:05+01:00"),
        ("2027-01-31/cam/clip_000123.mp4", None),
        ("Test001.mp4", None),
        ("20279999999999.mp4", None),
    ],
)
def test_times_in_names(odd, tmp_path, name, expected):
    clock = Clock.of("Europe/Paris")
    start_s = clock.start_of(replace(reader.probe(odd), path=tmp_path / name))
    assert (start_s and clock.at(start_s).isoformat()) == expected


def test_times_from_metadata_and_from_a_given_format(tmp_path):
    path = encode(
        tmp_path / "31-01-27 9h05.mp4",
        numbered(3),
        prepare=lambda output, _: output.metadata.update(creation_time="2026-05-01T10:00:00Z"),
    )
    clip = reader.probe(path)
    assert Clock().start_of(clip) == datetime(2026, 5, 1, 10, tzinfo=UTC).timestamp()
    assert (
        Clock.of("+02:00", "%d-%m-%y %Hh%M").start_of(clip)
        == datetime(2027, 1, 31, 7, 5, tzinfo=UTC).timestamp()
    )
    with pytest.raises(UsageError, match="no time in the form"):
        Clock.of("UTC", "%Y%m%d").start_of(clip)
    with pytest.raises(UsageError, match="not a time zone"):
        Clock.of("Paris")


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
        event.end_s - event.start_s + 4, abs=0.3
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
    frames = [picture for picture, _ in camera.film(cast.left_bag(20, stay_s=45), 75)]
    encode(tmp_path / "in/1.mp4", frames[:480], fps=10)
    encode(tmp_path / "in/2.mp4", frames[480:] if events == 1 else frames[150:480], fps=10)
    results = oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False)
    with open_store(results.folder) as store:
        assert len(done_keys(store)) == 2
    assert [event.cues[0] for event in results.events] == ["stay"] * events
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
