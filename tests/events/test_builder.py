from hypothesis import given
from hypothesis import strategies as st

from oddwatch.detectors.contract import Reason
from oddwatch.events.builder import EventBuilder
from oddwatch.events.decisions import Decisions
from oddwatch.events.samples import Block, Sample, Scored, Status
from oddwatch.events.tracks import Paths
from oddwatch.features.tracker import Position
from oddwatch.model.zones import Zones

HERE, THERE = (0.125, 0.125, 0.25, 0.25), (0.75, 0.75, 0.875, 0.875)
REASONS = {"speed": Reason("Fast"), "stay": Reason("Stays"), "down": Reason("Down", "incident")}


def samples(*things):
    """Each thing is its scores and its box, and is there while it has a score."""
    made = [
        Sample(n / 10, Status.ANALYSED, [], positions=[])
        for n in range(max(len(t[0]) for t in things))
    ]
    for track, (scores, box) in enumerate(things, 1):
        for sample, score in zip(made, scores, strict=False):
            if score:
                sample.regions.append(Scored(track, 0, score, box))
                sample.positions.append(Position(track, box, True, None))
    return made


def build(made, parts=1, **decisions):
    paths, events = Paths(), []
    builder = EventBuilder(REASONS, paths.track)
    for start in range(0, len(made), size := -(-len(made) // parts)):
        for sample in made[start : start + size]:
            paths.add(sample)
        events += builder.push(
            Decisions(**decisions).apply(Block.of(made[start : start + size]), list(REASONS))
        )
    return sorted(events + builder.finish(), key=lambda event: (event.start_s, event.id))


def spans(scores, **decisions):
    return [(event.start_s, event.end_s) for event in build(samples((scores, HERE)), **decisions)]


def test_a_minimum_length_and_a_sensitivity():
    assert spans([0.8] * 9) == []
    assert spans([0, 3, 3, 0]) == spans([3, 0.1, 3, 0.1, 3]) == []
    assert spans([0.8, 1, 1, 1, 0.8, 0]) == [(0.1, 0.4)]
    assert spans([0.6] * 5, sensitivity=2) == [(0, 0.4)]


def test_an_event_stays_open_while_its_thing_is_there():
    assert spans([1] * 3 + [0.1] * 998) == [(0, 100)]
    (event,) = build(samples(([0.1] * 130 + [1] * 9, HERE)))
    assert (event.began_s, event.start_s) == (0, 13)


def test_an_event_has_its_peak_its_place_and_a_bounded_track():
    (event,) = build(samples(([1.5] * 9000 + [2.5] + [1.5] * 99, HERE)))
    assert (event.peak_s, event.peak_score, event.box) == (900, 2.5, HERE)
    assert event.reason == "Fast (top left)" and 100 < len(event.track) <= 245


def test_two_things_at_once_are_two_events_whatever_their_cues():
    made = samples(([9] * 600, HERE), ([0] * 300 + [1.1] * 30, THERE))
    strong, weak = build(made)
    assert (strong.box, weak.box, weak.start_s, weak.end_s) == (HERE, THERE, 30, 32.9)
    assert strong.track_id != weak.track_id
    left = Zones(ignore=(((0, 0), (0.5, 0), (0.5, 1), (0, 1)),))
    assert build(made, zones=left) == [weak]


@given(
    st.lists(
        st.tuples(st.sampled_from([0.1, 0.8, 1.2, 3]), st.integers(1, 30)), min_size=1, max_size=20
    ),
    st.integers(2, 60),
)
def test_events_do_not_depend_on_how_samples_are_cut_up(runs, parts):
    scores = [score for score, length in runs for _ in range(length)]
    made = samples((scores, HERE), (scores[::-2], THERE))
    assert build(made) == build(made, parts)
