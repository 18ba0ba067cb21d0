"""Whatever is done to a results folder, in whatever order, nothing in it is lost or changed."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.events.decisions import Decisions
from oddwatch.export import cutting
from oddwatch.model.zones import Zones
from oddwatch.store import events
from oddwatch.store.cameras import decisions_of
from oddwatch.store.database import open_store
from oddwatch.store.derive import derive_events
from oddwatch.store.rebuild import preview
from oddwatch.video.frames import Span
from oddwatch.web.reviewing import set_sensitivity, set_verdict, set_zones
from tests.support.footage import encode, unusual

LAWN = Zones(ignore=(((0, 0.6), (1, 0.6), (1, 1), (0, 1)),))
RIGHT = Zones(watch=(((0.5, 0), (1, 0), (1, 1), (0.5, 1)),))
EVERYTHING = Span(-1e12)


@pytest.fixture(scope="session")
def night(once, camera):
    """Four files that carry on from each other, with a trespasser and two runners across them."""

    def make(folder):
        sprites = scenarios.trespasser(0) + scenarios.runner(2) + scenarios.runner(9)
        frames = [picture for picture, _ in camera.film(sprites, 16)]
        for start in range(0, 16, 4):
            encode(folder / f"20270101_2200{start:02}.mp4", frames[10 * start :][:40], fps=10)

    return sorted(once("night", make).iterdir())


def listed(folder, **where):
    with open_store(folder) as store:
        return [
            one for one in events.find(store, events.Filter(**where)) if one.event.kind == "unusual"
        ]


def subject(event):
    """Its cue and its half of the night tell the three apart."""
    return event.cues[0], event.cues[0] == "speed" and event.start_time.second > 8


class Killed(BaseException):
    pass


class Folder(RuleBasedStateMachine):
    def __init__(self, night, model):
        super().__init__()
        self.root, self.model = Path(tempfile.mkdtemp()), model
        self.out, self.waiting, self.files = self.root / "out", list(night), []
        self.marked = {}  # by id: the verdict, the subject and the clip
        self.frames, self.moves = 0, 0

    def teardown(self):
        shutil.rmtree(self.root)

    def decide(self, change, *arguments):
        with open_store(self.out) as store:
            change(self.out, store, *arguments)

    @initialize(count=st.integers(2, 4))
    def begin(self, count):
        (self.root / "gate").mkdir()
        for _ in range(count):
            self.add()
        self.scan(None)

    @precondition(lambda self: self.waiting)
    @rule()
    def add(self):
        self.files.append(Path(shutil.copy(self.waiting.pop(0), self.root / "gate")))

    @precondition(lambda self: self.files)
    @rule()
    def delete_oldest(self):
        self.files.pop(0).unlink()

    @precondition(lambda self: self.files)
    @rule()
    def move(self):
        self.moves += 1
        (folder := self.root / f"gate/{self.moves}").mkdir()
        self.files = [path.rename(folder / path.name) for path in self.files]

    @precondition(lambda self: self.files)
    @rule(rate=st.sampled_from([None, None, 30]))
    def scan(self, rate, on_progress=lambda progress: None):
        """Another rate has everything that is still there scored again."""
        options = {"false_alarms_per_hour": rate, "on_progress": on_progress, "jobs": 1}
        oddwatch.scan(self.root / "gate", self.out, model=self.model, **options)
        results = oddwatch.Results(self.out)
        shown = [
            *results.events,
            *results.top_moments,
            *(o.event for o in listed(self.out, verdict="normal")),
        ]
        in_use = {name for event in shown for name in (event.clip, event.thumbnail)}
        assert {f"clips/{path.name}" for path in self.out.glob("clips/*")} <= in_use

    @precondition(lambda self: self.files)
    @rule(after=st.integers(1, 9))
    def kill_a_scan(self, after):
        steps = iter(range(after))

        def kill(progress):
            if next(steps, None) is None:
                raise Killed

        with suppress(Killed):
            self.scan(60, kill)

    @rule(which=st.integers(0, 2), verdict=st.sampled_from(["normal", "real"]))
    def give_verdict(self, which, verdict):
        for one in listed(self.out)[which:][:1]:
            self.decide(set_verdict, one.event, verdict)
            clip = one.event.clip and (self.out / one.event.clip).read_bytes()
            self.marked[one.event.id] = verdict, subject(one.event), clip

    @precondition(lambda self: self.marked)
    @rule()
    def undo(self):
        event_id, _ = self.marked.popitem()
        (event,) = (event for event in self.all_events() if event.id == event_id)
        self.decide(set_verdict, event, None)

    @rule(zones=st.sampled_from([Zones(), LAWN, RIGHT]))
    def draw(self, zones):
        self.decide(set_zones, "gate", zones)

    @rule(sensitivity=st.sampled_from([0.3, 0.6, 1, 1.5]))
    def try_and_apply(self, sensitivity):
        with open_store(self.out) as store:
            decisions = replace(decisions_of(store, "gate"), sensitivity=sensitivity)
            tried = [one.event for one in preview(store, "gate", decisions, EVERYTHING)]
        self.decide(set_sensitivity, "gate", sensitivity)
        applied = json.loads((self.out / "events.json").read_text())["events"]
        assert {(e.id, e.start_s) for e in tried} == {(e["id"], e["start_s"]) for e in applied}

    @rule()
    def with_no_decisions_each_thing_is_one_event(self):
        with open_store(self.out) as store:
            found = [one.event for _, one in derive_events(store, "gate", Decisions(), EVERYTHING)]
        wanted = {("presence", 0), ("speed", 0), *[("speed", 1)] * (self.frames > 120)}
        assert wanted <= set(map(subject, found))

    def all_events(self):
        with open_store(self.out) as store:
            return [one.event for one in events.select(store, "1", [])]

    @invariant()
    def nothing_is_lost(self):
        results = oddwatch.Results(self.out)
        frames = sum(len(scores.score) for scores in results.scores())
        assert self.frames <= frames <= 160 - 40 * len(self.waiting)
        assert [camera.name for camera in results.cameras] == ["gate"]
        self.frames = frames
        found = {o.event.id: o for v in ("normal", "real") for o in listed(self.out, verdict=v)}
        assert found.keys() == self.marked.keys()
        for event_id, (verdict, about, clip) in self.marked.items():
            one = found[event_id]
            assert (one.verdict, subject(one.event)) == (verdict, about)
            assert not clip or (self.out / one.event.clip).read_bytes() == clip
            assert (one.event in results.events) == (verdict == "real")


def test_nothing_is_lost_or_changes_its_subject(night, model):
    many = settings(
        max_examples=int(os.environ.get("ODDWATCH_EXAMPLES", 6)), stateful_step_count=14
    )
    run_state_machine_as_test(lambda: Folder(night, model), settings=many)


@pytest.fixture
def gate(night, model, tmp_path, monkeypatch):
    """The night, scanned by a relative path."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(night[0].parent, "gate")
    return oddwatch.scan("gate", "out", model=model)


def test_neither_deleting_nor_moving_footage_changes_its_events(gate, model):
    def outline(results):
        return [(e.id, e.start_s, e.end_s, e.peak_score, e.clip) for e in results.events]

    before, tracks = outline(gate), [track.id for track in gate.tracks]
    min(Path("gate").iterdir()).unlink()
    again = oddwatch.scan(Path("gate").rename("elsewhere"), "out", model=model)
    assert len(before) == 3 and outline(again) == before and again.cameras[0].name == "gate"
    assert [track.id for track in again.tracks] == tracks
    assert again.events[-1].source.startswith("elsewhere")


def test_files_that_vanish_during_a_rescan_keep_their_scores(gate, model):
    def delete(progress):
        if progress.stage == "Scanning":
            shutil.rmtree("gate", ignore_errors=True)

    before = Path("out/scores.csv").read_bytes()
    again = oddwatch.scan("gate", "out", model=model, false_alarms_per_hour=9, on_progress=delete)
    assert Path("out/scores.csv").read_bytes() == before and not again.gaps


def test_decisions_need_no_footage_and_their_undoing_brings_clips_back(gate):
    out, before = Path("out"), gate.events
    with open_store(out) as store:
        set_zones(out, store, "gate", LAWN)
        assert not (out / before[0].clip).exists()
        shutil.rmtree("gate")
        assert [event.cues[0] for event in oddwatch.Results(out).events] == ["speed", "speed"]
        set_verdict(out, store, before[1], "normal")
        assert not oddwatch.Results(out).events, "the second runner is like the first"
        set_sensitivity(out, store, "gate", 2)
        assert not oddwatch.Results(out).events, "at any sensitivity"
        set_sensitivity(out, store, "gate", 0.1)
        for change in (
            (set_verdict, before[1], None),
            (set_zones, "gate", Zones()),
            (set_sensitivity, "gate", 1),
        ):
            change[0](out, store, *change[1:])
    assert oddwatch.Results(out).events == before and all((out / e.clip).exists() for e in before)


def test_a_verdict_redoes_nothing_and_a_real_event_is_not_quietened(gate, model):
    stages, (_, first, second) = [], gate.events
    with open_store(Path("out")) as store:
        set_verdict(Path("out"), store, second, "real")
        set_verdict(Path("out"), store, first, "normal")
    again = oddwatch.scan("gate", "out", model=model, on_progress=stages.append)
    assert replace(second, verdict="real") in again.events
    assert not any(step.total for step in stages if step.stage == "Scanning")


def test_old_clips_stay_and_each_new_night_gets_its_own(night, model, tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "MAX_CLIPS", 1)
    for day, path in enumerate(night[1:4], 1):
        (tmp_path / "in").mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / f"in/2027010{day}_220000.mp4")
        found = unusual(oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model).events)
    with_clips = [
        event for event in found if event.clip and (tmp_path / "out" / event.clip).exists()
    ]
    assert {e.source for e in with_clips} == {e.source for e in found} and len(found) > len(
        with_clips
    )


def test_the_time_filter_finds_an_event_that_began_earlier(gate):
    longest = max(gate.events, key=lambda event: event.end_s - event.start_s)
    middle_s = longest.start_time.timestamp() + 5
    assert longest in [one.event for one in listed(Path("out"), from_s=middle_s, to_s=middle_s)]


def test_footage_that_is_replaced_leaves_only_what_was_marked(gate, odd, model):
    marked = gate.events[0]
    with open_store(Path("out")) as store:
        set_verdict(Path("out"), store, marked, "real")
    clip = Path("out", marked.clip).read_bytes()
    shutil.copy(odd, marked.source)
    (kept,) = (e for e in oddwatch.scan("gate", "out", model=model).events if e.id == marked.id)
    assert kept.cues == marked.cues and Path("out", kept.clip).read_bytes() == clip


@pytest.mark.parametrize("in_one_scan", [True, False])
def test_a_verdict_follows_a_rotation_of_files_that_open_alike(
    camera, model, tmp_path, in_one_scan
):
    def record(sprites):
        frames = [picture for picture, _ in camera.film(sprites, 7)]
        encode(tmp_path / "in/current.mp4", frames, fps=10, options={"preset": "ultrafast"})

    def scan():
        return oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False).events

    record(scenarios.runner(1))
    (marked,) = scan()
    with open_store(tmp_path / "out") as store:
        set_verdict(tmp_path / "out", store, marked, "real")
    (tmp_path / "in/current.mp4").rename(tmp_path / "monday.mp4")
    record([scenarios.crossing(0, 0.7, rightward=True)])
    if not in_one_scan:
        assert scan()[0].source.endswith("current.mp4 (replaced)")
    (tmp_path / "monday.mp4").rename(tmp_path / "in/monday.mp4")
    assert [(event.id, Path(event.source).name) for event in scan()] == [(marked.id, "monday.mp4")]


def test_an_event_outlasts_the_file_in_which_it_began(camera, model, tmp_path):
    frames = [picture for picture, _ in replace(camera, fps=5).film(scenarios.left_bag(0, 35), 45)]
    for number, part in enumerate((frames[:110], frames[110:170], frames[170:]), 1):
        encode(tmp_path / f"v/part{number}.mp4", part, fps=5)
    options = {"output": tmp_path / "out", "model": model, "clips": False}
    (before,) = oddwatch.scan(tmp_path / "v", **options).events
    (tmp_path / "v/part1.mp4").unlink()
    renamed = (tmp_path / "v").rename(tmp_path / "a")
    assert oddwatch.scan(renamed, false_alarms_per_hour=9, **options).events == [before]
