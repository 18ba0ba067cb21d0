"""What holds for every detector. A new built-in one is tested here by being in the registry."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

import oddwatch
from oddwatch import Footage, UsageError
from oddwatch.demo import scenarios
from oddwatch.demo.drawing import _COATS, _clothes
from oddwatch.detectors import registry
from oddwatch.detectors.contract import Fitting, MergingDetector, Observation
from oddwatch.detectors.difference import Difference
from oddwatch.features.boxes import covered
from tests.support.footage import seen_by


@pytest.fixture(params=registry.BUILT_IN)
def learned(request, once, normal):
    name = request.param
    settings = {"steps": 20} if registry.create(name).prefers_gpu else {}
    return once(
        f"small-{name}.model",
        lambda path: oddwatch.learn(
            Footage(normal, end=12), path, detector=name, settings=settings
        ),
    )


def readings(model, timed_pictures):
    monitor = oddwatch.Monitor(model)
    return [monitor.push(picture, time_s) for picture, time_s in timed_pictures]


def test_scores_are_live_repeatable_and_located(learned, odd):
    pictures = seen_by(learned, odd)[40:100]
    whole, half = readings(learned, pictures), readings(learned, pictures[:30])
    assert [r.score for r in whole[:30]] == [r.score for r in half]
    assert all(0 <= r.score < np.inf for r in whole) and len({r.score for r in whole}) > 40
    top = max(whole, key=lambda reading: reading.score)
    assert (
        top.heat.max() == pytest.approx(top.score, rel=1e-4) and 0 <= top.box[0] < top.box[2] <= 1
    )


def test_an_observer_never_changes_planes_that_it_gave_away(learned, odd):
    observer = oddwatch.load_model(learned).detector.observer()
    observed = (observer.observe(*timed) for timed in seen_by(learned, odd)[40:70])
    pairs = [(planes, planes.copy()) for planes in observed if planes is not None]
    assert len(pairs) > 20 and all(np.array_equal(*pair) for pair in pairs)


def test_a_saved_model_scans_and_takes_more_footage(learned, odd, tmp_path):
    model = oddwatch.load_model(learned)
    updated = oddwatch.learn(Footage(odd, end=5), tmp_path / "more.model", update=learned)
    assert updated.profile.origin.duration_s > model.profile.origin.duration_s + 4
    part = Footage(odd, end=4)
    (saved,), (in_memory,) = (
        oddwatch.scan(part, tmp_path / name, model=m, clips=False).scores()
        for name, m in (("a", tmp_path / "more.model"), ("b", updated))
    )
    assert len(saved.score) == 80 and list(saved.score) == list(in_memory.score)


@pytest.mark.parametrize(
    "name", [n for n in registry.BUILT_IN if isinstance(registry.create(n), MergingDetector)]
)
def test_merging_parts_equals_fitting_the_whole(name, model, odd):
    detector = registry.create(name)
    observer = detector.observer()
    seen = [
        Observation(t, planes, 3)
        for p, t in seen_by(model, odd)
        if (planes := observer.observe(p, t)) is not None
    ]
    parts = [seen[:70], seen[70:]]
    merged, whole = (
        detector.merge([detector.fit([part], Fitting()) for part in parts]),
        detector.fit(parts, Fitting()),
    )
    assert merged.keys() == whole.keys() and all(
        np.allclose(merged[key], whole[key]) for key in whole
    )


@pytest.mark.parametrize(
    ("name", "settings", "complaint"),
    [
        ("seen", {}, "no detector 'seen'"),
        ("nowhere:Thing", {}, "cannot be imported"),
        ("pathlib:Path", {}, "not a subclass"),
        ("scene", {"steps": 3}, "no setting 'steps'"),
        ("memae", {"memory_size": "many"}, "memory_size"),
        ("crae", {"device": "abacus"}, "not available"),
        ("hybrid", {"preset": "paper"}, "neither paper"),
    ],
)
def test_bad_choices_are_named(name, settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        registry.create(name, settings)


@dataclass(frozen=True)
class Redness(oddwatch.MergingDetector):
    cues: ClassVar = {"red": oddwatch.Cue("Redder than usual", min_level=100)}

    def frame_spec(self, aspect):
        return oddwatch.FrameSpec(128, 72, 5, colour=True)

    def fit(self, stretches, fitting):
        return {}

    def scorer(self, state):
        return lambda: self

    def push(self, observation):
        red, green, _ = np.moveaxis(observation.planes.astype(np.float32), 2, 0)
        return {"red": (red - green).clip(0)}


def test_a_detector_that_only_makes_maps_in_colour_gets_tracks_and_events(camera, tmp_path):
    model = oddwatch.learn(camera.record(tmp_path / "empty.mp4", [], 6), detector=Redness())
    red, blue = (next(n for n in range(99) if _clothes(n)[0] == _COATS[coat]) for coat in (0, 1))
    walkers = [
        scenarios.crossing(0, 0.7, rightward=True, look=red),
        scenarios.crossing(0, 0.48, rightward=False, look=blue),
    ]
    path = camera.record(tmp_path / "two.mp4", walkers, 8)
    results = oddwatch.scan(path, tmp_path / "out", model=model, clips=False)
    (event,) = results.events
    assert covered(event.box, walkers[0].box(event.peak_s)) > 0.8
    assert len(results.tracks) == 2 and event.track_id in [track.id for track in results.tracks]


class Own(Difference):
    pass


def test_a_monitor_of_a_users_detector_says_how_to_vouch_for_it(odd, tmp_path):
    oddwatch.learn(Footage(odd, end=6), tmp_path / "own.model", detector=Own())
    with pytest.raises(oddwatch.ModelError, match=r'Monitor\(..., detector=".*:Own"\)'):
        oddwatch.Monitor(tmp_path / "own.model")
    assert oddwatch.Monitor(tmp_path / "own.model", detector=Own()).finish() == []
