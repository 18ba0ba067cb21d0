"""Every thing in view is followed, and each unusual one is an event of its own."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import oddwatch
from oddwatch.demo import scenarios
from oddwatch.evaluation.layouts import open_dataset
from oddwatch.evaluation.localisation import true_regions
from oddwatch.export.clips import clip_span
from oddwatch.features.boxes import box_at, covered, overlap
from oddwatch.video import reader
from tests.support.footage import encode, events_in, seen_by, unusual


def test_no_ped2_event_jumps_between_things(data, tmp_path):
    ped2 = open_dataset(data / "UCSDped2")
    model = oddwatch.learn(ped2.scenes[0].train, fps=10)
    crowded = sorted((data / "UCSDped2/Test").glob("Test00[3468]"))  # each has two at once
    results = oddwatch.scan(crowded, tmp_path, model=model, fps=10, clips=False, jobs=1)
    assert len(results.events) == 8
    for clip in ped2.test:
        truths = [true_regions(mask) for mask in clip.load_masks()]
        own = [event for event in results.events if event.source.endswith(clip.name)]
        assert len(own) == 2 or clip.name != "Test004", "the truck and the bicycle"
        for event in own:
            times_s = np.arange(event.began_s, event.end_s, 0.1)
            boxes = [box_at(event.track, time_s) for time_s in times_s]
            assert all(covered(a, b) > 0 for a, b in pairwise(boxes))
            hits = [
                any(covered(box, true) > 0.3 for true in truths[round(10 * t)])
                for t, box in zip(times_s, boxes, strict=True)
                if truths[round(10 * t)]
            ]
            assert np.mean(hits) > 0.9, (clip.name, event.start_s)


@pytest.mark.parametrize(("name", "count"), [("cars", 4), ("visits", 6)])
def test_real_things_are_counted(real_scan, name, count):
    results = oddwatch.Results(real_scan(f"changes/{name}.mp4"))
    assert len(results.tracks) == count
    assert {event.track_id for event in unusual(results.events)} <= {t.id for t in results.tracks}


@pytest.mark.parametrize("other", [scenarios.runner, scenarios.cart, scenarios.trespasser])
def test_a_bag_hides_nothing_else(camera, model, other):
    bag, second = sorted(
        events_in(model, camera.film(scenarios.left_bag(0, 40) + other(22), 38)),
        key=lambda event: event.start_s,
    )
    assert bag.cues[:2] == ("appeared", "stay") and bag.track_id != second.track_id
    sprite = other(22)[0]
    fits = [overlap(box, sprite.box(time_s)) for time_s, box in second.track]
    assert np.median(fits) > 0.45, "its box covers it and does not trail it"


def test_an_event_begins_with_the_fall_and_lasts_while_the_person_lies_there(
    camera, model, tmp_path
):
    walking, lying = scenarios.person_down(1, stay_s=62)
    path = replace(camera, fps=5).record(tmp_path / "fall.mp4", [walking, lying], 75)
    (event,) = oddwatch.scan(path, tmp_path / "out", model=model).events
    assert event.began_s == pytest.approx(lying.start_s, abs=1.5) and event.leading_cue == "down"
    assert event.end_s == pytest.approx(lying.end_s, abs=1)
    assert clip_span(event).start_s < lying.start_s
    assert overlap(box_at(event.track, event.clearest_s), lying.box(event.clearest_s)) > 0.45


def test_ordinary_walkers_are_stored_once_each_across_files(camera, model, tmp_path):
    sprites = [
        scenarios.crossing(1, 0.7, rightward=True),
        scenarios.crossing(2, 0.48, rightward=False),
    ]
    frames = [picture for picture, _ in camera.film(sprites, 24)]
    for start in (0, 8, 16):  # the second file begins another unit
        name = f"in/20270101_12{(592 + start) // 60:02}{(592 + start) % 60:02}.mp4"
        encode(tmp_path / name, frames[10 * start : 10 * start + 80], fps=10)
    results = oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False)
    assert not results.events
    for track, sprite in zip(results.tracks, sprites, strict=True):
        assert track.start_time.hour == 12 and track.end_s > 12 and len(track.path) < 25
        assert all(overlap(track.box_at(t), sprite.box(t)) > 0.3 for t in (5, 8, 11))


def test_a_thing_at_rest_is_followed_into_later_units(camera, model, tmp_path):
    slow = replace(camera, width=256, height=144, fps=2)
    frames = [picture for picture, _ in slow.film(scenarios.left_bag(0, stay_s=130), 160)]
    encode(tmp_path / "in/20270101_120820.mp4", frames[:200], fps=2)
    encode(tmp_path / "in/20270101_121000.mp4", frames[200:], fps=2)
    (event,) = unusual(
        oddwatch.scan(tmp_path / "in", tmp_path / "out", model=model, clips=False).events
    )
    assert event.end_s == pytest.approx(scenarios.left_bag(0, 130)[1].end_s, abs=5.5)


def test_readings_have_a_region_for_each_thing(camera, model):
    monitor, sprites = oddwatch.Monitor(model), scenarios.trespasser(0) + scenarios.runner(4)
    *_, reading = (monitor.push(*timed) for timed in camera.film(sprites, 6.5))
    raised = [region for region in reading.regions if region.score >= 1]
    assert [region.cue for region in raised] == ["speed", "presence"]
    assert (reading.score, reading.box) == (raised[0].score, raised[0].box)
    assert {region.track_id for region in raised} == {event.track_id for event in reading.ongoing}


def test_learning_from_a_loop_is_learning_from_its_file(normal, model):
    learned = oddwatch.load_model(model)
    looped = oddwatch.learn(iter(seen_by(model, normal)))
    assert all(np.allclose(looped.state[name], learned.state[name]) for name in learned.state)
    assert looped.scales == learned.scales
    with pytest.raises(oddwatch.UsageError, match="with its time"):
        oddwatch.learn([np.zeros((90, 160), np.uint8)])


def test_a_busy_hour_adds_at_most_5_mb(data, tmp_path):
    model = oddwatch.learn(sorted((data / "UCSDped1/Train").iterdir())[:4], jobs=1)
    clips, sizes = sorted((data / "UCSDped1/Test").glob("Test00[1-4].avi")), []
    for some in (clips[:1], clips):
        results = oddwatch.scan(some, tmp_path, model=model, clips=False, jobs=1)
        sizes.append(
            (
                (tmp_path / "oddwatch.db").stat().st_size
                - sum(len(reader.probe(c).preview_bytes) * 2 for c in some),
                results.cameras[0].analysed_s,
            )
        )
    (first, first_s), (whole, whole_s) = sizes
    assert (whole - first) / (whole_s - first_s) * 3600 < 5e6
