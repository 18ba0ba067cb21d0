"""oddwatch find, and handing its matches over."""

import json
import shutil
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.events.traits import tiles_of
from oddwatch.features.boxes import box_at, covered
from oddwatch.search.paths import Points, crossings, visits
from oddwatch.store.chunks import pack_path
from oddwatch.store.database import open_store
from oddwatch.video import reader
from oddwatch.web import reviewing
from tests.support import programs
from tests.support.footage import colour_frames, encode

ACROSS = "0.5,0 0.5,1"
places = st.tuples(st.integers(5, 95), st.integers(5, 95))


def points(*middles, half=0.04):
    path = [(n, (x - half, y - half, x + half, y + half)) for n, (x, y) in enumerate(middles)]
    return Points.of([(1, 1, 0.0, pack_path(path))]), path


@pytest.mark.parametrize("height", [0.25, 0.5, 0.75])
def test_real_cars_go_two_up_and_two_down(real_scan, height):
    found = oddwatch.find(real_scan("changes/cars.mp4"), line=[(1, height), (0, height)])
    assert found.counts == {"up": 2, "down": 2}
    assert [match.direction for match in found][::3] == ["up", "down"]


def test_a_real_table_has_six_visits(real_scan):
    found = oddwatch.find(real_scan("changes/visits.mp4"), area="0.5,0.2 0.68,0.8")
    truth = [(6, 18), (22, 44), (50, 68), (74, 86), (92, 118), (124, 134)]
    assert np.array([(m.start_s, m.end_s) for m in found]) == pytest.approx(np.array(truth), abs=2)


def test_a_real_bottles_place_has_four_changes(real_scan, tmp_path):
    results = real_scan("changes/bottles.mp4")
    found = oddwatch.find(results, changed="0.05,0.25 0.25,0.9", pictures=tmp_path)
    assert [match.start_s for match in found] == pytest.approx([6.5, 12, 17, 28], abs=1)
    taken, back = (
        [
            cv2.Sobel(cv2.imread(path, 0), cv2.CV_32F, 1, 0)[40:-40, 42:60].std()
            for path in (match.before, match.after)
        ]
        for match in found.matches[:2]
    )
    assert taken[0] > 1.5 * taken[1] and back[1] > 1.5 * back[0]


@given(st.lists(places, min_size=2, max_size=8))
def test_crossings_alternate_and_add_up_to_where_it_went(middles):
    middles = [(x / 100, y / 100) for x, y in middles if not 46 < x < 54] or [(0.1, 0.1)]
    met = crossings(points(*middles)[0], ((0.5, 0), (0.5, 1)))
    sides = [x > 0.5 for x, _ in middles]
    assert list(met.directions) == [("left", "right")[b] for a, b in pairwise(sides) if a != b]


def test_hovering_on_a_line_or_passing_its_end_is_no_crossing():
    hovers = points((0.2, 0.5), *[(0.49, 0.5), (0.51, 0.5)] * 5, (0.8, 0.5))[0]
    assert list(crossings(hovers, ((0.5, 1), (0.5, 0))).directions) == ["right"]
    assert not len(crossings(hovers, ((0.5, 0), (0.5, 0.4))).directions)


@given(st.lists(places, min_size=1, max_size=5), places)
def test_an_area_is_met_between_stored_points_too(middles, corner):
    many, path = points(*((x / 100, y / 100) for x, y in middles))
    (x, y), side = (0.8 * n / 100 for n in corner), 0.2
    box, area = (
        (x, y, x + side, y + side),
        ((x, y), (x + side, y), (x + side, y + side), (x, y + side)),
    )
    most = max(covered(box_at(path, t), box) for t in np.linspace(0, len(path), 400))
    is_met = bool(len(visits(many, area).ends_s))
    assert is_met == (most > 0.1) or 0.02 < most < 0.35
    assert not is_met or tiles_of([one for _, one in path]) & tiles_of([box])


def test_the_command_needs_no_footage_and_filters_combine(odd, model, tmp_path):
    frames = colour_frames(odd)
    for name, part in (("20270105_120000", frames[:140]), ("20270105_120007", frames[140:])):
        encode(tmp_path / f"in/{name}.mp4", part)
    out = tmp_path / "out"
    results = oddwatch.scan(
        oddwatch.Footage(tmp_path / "in", timezone="UTC"), out, model=model, clips=False
    )
    shutil.rmtree(tmp_path / "in")
    (runner,) = results.events

    done = programs.oddwatch("find", out, "--line", ACROSS, "--json")
    matches = json.loads(done.stdout)["matches"]
    assert {"track_id", "source", "start_s", "end_s", "box", "direction", "label"} <= set(
        matches[0]
    )
    (own,) = (match for match in matches if match["track_id"] == runner.track_id)
    assert own["source"].endswith("120007.mp4") and 0 < own["start_s"] < 3
    assert len(oddwatch.find(out)) == len(results.tracks) > 1
    later = oddwatch.find(out, line=ACROSS, start="12:00:07", camera="in")
    assert 0 < len(later) == sum("120007" in match["source"] for match in matches)
    assert oddwatch.find(out, line=ACROSS, limit=1).counts == json.loads(done.stdout)["counts"]
    assert not oddwatch.find(out, area="0,0 0.2,0.05", line=ACROSS).matches
    assert runner.track_id not in [match.track_id for match in oddwatch.find(out, like=runner.id)]


def test_a_runner_is_most_like_another_runner(camera, model, tmp_path):
    sprites = scenarios.walkers(18, seed=3) + scenarios.runner(1) + scenarios.runner(11)
    video = camera.record(tmp_path / "a.mp4", sprites, 18)
    first, second = oddwatch.scan(video, tmp_path / "out", model=model, clips=False).events
    assert oddwatch.find(tmp_path / "out", like=first.id).matches[0].track_id == second.track_id


@pytest.mark.parametrize(
    ("question", "complaint"),
    [
        ({"area": "100,20 300,200"}, "fractions of the frame"),
        ({"area": "door"}, "not a zone or a line"),
        ({"area": ""}, "needs an area"),
        ({"line": "0,0 0,0"}, "two ends"),
        ({"line": "0,0 1,1 0,0"}, "two ends"),
        ({"limit": 10**20}, "--limit"),
        ({"changed": "0,0 1,1", "what": "bag"}, "no other question"),
        ({"like": "' OR 1=1"}, "No event or track"),
        ({"what": "bicycle"}, "--objects"),
        ({"camera": "gate"}, "only odd"),
        ({"start": "2027-01-01T10:00"}, "no clock"),
        ({"start": 500}, "No footage lies"),
    ],
)
def test_a_bad_question_is_not_answered_with_nothing(results, question, complaint):
    with pytest.raises(oddwatch.UsageError, match=complaint):
        oddwatch.find(results, **question)


def test_what_was_not_searched_is_said(odd, model, results, tmp_path):
    (tmp_path / "broken.mp4").touch()
    oddwatch.scan([odd, tmp_path / "broken.mp4"], results, model=model)
    assert "broken.mp4 is empty" in oddwatch.find(results, area="0,0 0.1,0.1").notes[0]


def test_a_summary_is_whole_or_says_what_it_left_out(camera, model, tmp_path):
    sprites = scenarios.runner(1) + scenarios.left_bag(6, 16)
    video, out = replace(camera, fps=5).record(tmp_path / "a.mp4", sprites, 32), tmp_path / "out"
    events = oddwatch.scan(video, out, model=model, clips=False).events

    def summary(**choice):
        said = []
        return reader.probe(
            oddwatch.summary(out, on_left_out=said.append, **choice)
        ).duration_s, said

    whole_s = sum(min(e.end_s + 2, 32) - max(e.began_s - 2, 0) for e in events)
    assert summary(top=None, whole=True) == (pytest.approx(whole_s, abs=1), [])
    assert summary()[1] == ["all but 12 s of 1 event; --whole keeps it"]
    assert "other event" in summary(top=1)[1][-1]
    found = oddwatch.find(out, line=ACROSS)
    assert summary(matches=found) == (pytest.approx(4 * len(found), abs=1.5), [])
    with pytest.raises(oddwatch.OddwatchError, match="No event is marked real"):
        summary(real=True)
    with open_store(out) as store:
        reviewing.set_verdict(out, store, events[0], "real")
    assert (
        f"Left out: {len(events) - 1} other event"
        in programs.oddwatch("summary", out, "--real").stdout
    )


def test_periods_follow_the_clock_and_what_has_no_results_is_said(odd, model, tmp_path):
    frames, out = colour_frames(odd), tmp_path / "out"
    for name, part in (("20270105_100000", frames[:240]), ("20270105_100004", frames[60:])):
        encode(tmp_path / f"in/{name}.mp4", part)
    footage = oddwatch.Footage(tmp_path / "in", timezone="UTC", end=10)
    oddwatch.scan(footage, out, model=model, clips=False)
    every = oddwatch.find(out, line=ACROSS)
    due = [match for match in every if 7 <= match.start_time.second < 10]
    found = oddwatch.find(out, line=ACROSS, start="10:00:07", end="10:00:10")
    assert found.matches == due and len({match.source for match in due}) == 2
    assert len(every.notes) == 1 and "100004.mp4 has no results from 0:00:10" in every.notes[0]
    assert not found.notes
