"""When each recording starts, and what is said of where that comes from."""

import os
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from oddwatch import Footage, UsageError
from oddwatch.footage.camera import Camera
from oddwatch.footage.starts import clock_notes, dated, with_repeated_hours
from oddwatch.footage.wallclock import Clock
from oddwatch.video import reader
from tests.support.footage import encode, numbered

PARIS = Clock.of("Europe/Paris")


@pytest.fixture
def starts(odd, tmp_path):
    """starts(names) gives their times in Paris, in order, and the notes on them."""
    probed = reader.probe(odd)

    def starts(*names, options=(), **fields):
        clips = [replace(probed, path=tmp_path / name, **fields) for name in names]
        recordings = dated(clips, Footage([], **dict(options)), PARIS)
        camera = with_repeated_hours(Camera.in_order("", recordings), PARIS)
        times = [r.clock_s and PARIS.at(r.clock_s).isoformat() for r in camera.recordings]
        return times, " ".join(clock_notes(camera))

    return starts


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
        ("record/20270131/22/05.mp4", "2027-01-31T22:05:00+01:00"),
        ("2027Y01M31D22H/00M05S60.mp4", "2027-01-31T22:00:05+01:00"),
        (
            "Driveway 3-29-2026, 12.05.00pm GMT+1 - 3-29-2026, 12.06.00pm GMT+1.mp4",
            "2026-03-29T13:05:00+02:00",
        ),
        ("2027-01-31T22-00-21 smartDetectZone (person).mp4", "2027-01-31T22:00:05+01:00"),
        ("2027-01-31/cam/clip_000123.mp4", None),
        ("Test001.mp4", None),
        ("20279999999999.mp4", None),
    ],
)
def test_times_in_names(starts, name, expected):
    times, notes = starts(name)
    assert times == [expected] and ("come from file names" in notes) == bool(expected)
    assert "doubt" not in notes


def test_a_day_and_month_that_could_be_swapped_are_in_doubt_until_another_name_tells(starts):
    assert "in doubt" in starts("02-03-2027 10.00.00.mp4")[1]
    times, notes = starts("02-03-2027 10.00.00.mp4", "02-13-2027 10.00.00.mp4")
    assert times[0].startswith("2027-02-03") and "doubt" not in notes


def test_a_given_format(starts):
    times, _ = starts("31-01-27 9h05.mp4", options={"name_format": "%d-%m-%y %Hh%M"})
    assert times == ["2027-01-31T09:05:00+01:00"]
    with pytest.raises(UsageError, match="no time in the form"):
        starts("a.mp4", options={"name_format": "%Y%m%d"})
    with pytest.raises(UsageError, match="not a time zone"):
        Clock.of("Paris")


def test_metadata_is_utc_unless_the_file_shows_otherwise(starts, tmp_path):
    path = encode(
        tmp_path / "a.mp4",
        numbered(3),
        prepare=lambda output, _: output.metadata.update(creation_time="2026-05-01T10:00:00Z"),
    )
    created = reader.probe(path).created
    utc, local = ["2026-05-01T12:00:00+02:00"], ["2026-05-01T10:00:00+02:00"]
    for name, expected in (("a.mp4", utc), ("IMAG0001.MP4", local)):
        times, notes = starts(name, created=created)
        assert times == expected and "--metadata-time settles it" in notes
    assert starts("a.mp4", created=created, options={"metadata_time": "local"})[0] == local
    os.utime(path, (0, datetime(2026, 5, 1, 8, tzinfo=UTC).timestamp()))
    assert starts("a.mp4", created=created) == (
        local,
        "Clock times come from the files' metadata, read as Europe/Paris.",
    )


def test_the_hour_that_repeats_is_told_by_the_order_of_the_files(starts, tmp_path):
    names = [f"cam_20261025_{time}.mp4" for time in ("022000", "025000", "021000", "024000")]
    assert "in doubt" in starts(*names)[1]
    for number, name in enumerate(names):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 1000 + number))
    times, notes = starts(*names)
    assert [time[11:] for time in times] == [
        "02:20:00+02:00",
        "02:50:00+02:00",
        "02:10:00+01:00",
        "02:40:00+01:00",
    ]
    assert "doubt" not in notes
