import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oddwatch.events.builder import EventBuilder
from oddwatch.events.samples import Sample, Status, to_records

HERE, THERE = (0.1, 0.1, 0.2, 0.2), (0.7, 0.7, 0.8, 0.8)


def records(scores, box=lambda score: HERE if score >= 0.7 else THERE):
    return to_records(
        Sample(n / 10, score, Status.ANALYSED, box=box(score)) for n, score in enumerate(scores)
    )


def build(*parts, sensitivity=1.0):
    builder = EventBuilder({"speed": "Fast"}, sensitivity)
    return [event for part in parts for event in builder.push(part)] + builder.finish()


def spans(*parts, **options):
    return [(round(event.start_s, 1), round(event.end_s, 1)) for event in build(*parts, **options)]


def test_hysteresis_a_minimum_length_and_merging():
    assert spans(records([0.8] * 9)) == []
    assert spans(records([0, 3, 3, 0])) == []
    assert spans(records([0.8, 1, 1, 1, 0.8, 0.8, 0.5, 0.8])) == [(0.1, 0.5)]
    assert spans(records([1] * 3 + [0.1] * 15 + [1] * 3)) == [(0, 2)]
    assert spans(records([1] * 3 + [0.1] * 25 + [1] * 3)) == [(0, 0.2), (2.8, 3)]
    assert spans(records([0.6] * 5), sensitivity=2) == [(0, 0.4)]


def test_something_that_arrives_and_then_stays_is_one_event():
    assert spans(records([1] * 3 + [0.1] * 120 + [1] * 3, box=lambda _: HERE)) == [(0, 12.5)]


def test_an_event_has_its_peak_its_place_and_a_bounded_track():
    (event,) = build(records([1.5] * 9000 + [2.5] + [1.5] * 99))
    assert (event.peak_s, event.peak_score, event.box, event.reason) == (
        900,
        2.5,
        HERE,
        "Fast (top left)",
    )
    assert 100 < len(event.track) <= 240


@given(
    st.lists(st.tuples(st.sampled_from([0, 0.3, 0.8, 1.2, 3]), st.integers(1, 30)), max_size=20),
    st.integers(1, 60),
    st.booleans(),
)
def test_events_do_not_depend_on_how_samples_are_cut_up(runs, pieces, in_one_place):
    scores = [score for score, length in runs for _ in range(length)]
    whole = records(scores, lambda _: HERE) if in_one_place else records(scores)
    assert build(whole) == build(*np.array_split(whole, pieces))


def test_a_lasting_event_does_not_mask_another_elsewhere():
    samples = [Sample(n / 10, 1.3, Status.ANALYSED, 0, 0b01, HERE) for n in range(600)]
    samples[300:330] = [Sample(n / 10, 4, Status.ANALYSED, 1, 0b11, THERE) for n in range(300, 330)]
    builder = EventBuilder({"stay": "Stays", "speed": "Fast"})
    events = builder.push(to_records(samples)) + builder.finish()
    assert [(e.reason, e.start_s, e.end_s) for e in events] == [
        ("Fast (bottom right)", 30, 32.9),
        ("Stays (top left)", 0, 59.9),
    ]
