"""Events that recur day after day, in the same place and at a like hour.

That may be the post or a prowler, so it is only pointed out. A person decides.
"""

from oddwatch.events.event import UNUSUAL, Event
from oddwatch.features.boxes import overlap
from oddwatch.store import events
from oddwatch.store.cameras import example_of
from oddwatch.store.database import Store

_RECURRING_DAYS = 3
_LOOK_BACK_S = 7 * 86400.0
_MOST_COMPARED = 500
_SAME_SHARE = 0.6
_SAME_SCORE = 1.6  # as a ratio


def is_recurring(store: Store, event: Event) -> bool:
    """Not if one like it was marked real."""
    assert event.start_time is not None
    where = events.Filter(
        camera=event.camera,
        kind=UNUSUAL,
        from_s=event.start_time.timestamp() - _LOOK_BACK_S,
        order="newest",
    )
    alike = [
        listed
        for listed in events.find(store, where, limit=_MOST_COMPARED)
        if _alike(event, listed.event)
    ]
    days = {listed.event.start_time.date() for listed in alike if listed.event.start_time}
    return len(days) >= _RECURRING_DAYS and not any(listed.verdict == "real" for listed in alike)


def _alike(event: Event, other: Event) -> bool:
    hour = other.start_time.hour if other.start_time else -1
    scores = sorted((event.peak_score, other.peak_score))
    boxes = [box for _, box in event.track]
    shared = sum(any(overlap(box, own) > 0.1 for _, own in other.track) for box in boxes[::4])
    return (
        other.leading_cue in event.cues
        and example_of(event).suits(other.brightness, hour)
        and scores[1] <= _SAME_SCORE * scores[0]
        and shared >= _SAME_SHARE * len(boxes[::4])
    )
