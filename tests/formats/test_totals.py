"""The store's running totals equal what they sum, whatever is done to it."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from oddwatch.events.event import Event
from oddwatch.events.samples import NO_BOX
from oddwatch.store import connections, events
from oddwatch.store.chunks import Chunk
from oddwatch.store.database import clock_of, open_store, set_setting
from oddwatch.store.days import days_of

START_S = 1_806_183_000
steps = st.tuples(
    st.sampled_from(["event", "event", "verdict", "minute", "minute", "forget", "shift"]),
    st.integers(0, 5),
    st.integers(0, 1500),
)


@given(st.lists(steps, max_size=30))
def test_totals_follow_every_change(changes):
    with TemporaryDirectory() as folder, open_store(Path(folder), create=True) as store:
        set_setting(store, "timezone", "Asia/Kolkata")
        connections.begin(store, "live", "a", START_S, {})
        for action, name, minute in changes:
            at_s = 60.0 * minute
            if action == "event":
                event = Event("unusual", at_s, at_s, at_s, 2, NO_BOX, "", id=str(name), camera="a")
                connections.save_event(store, "live", event)
            elif action == "verdict":
                events.save_verdict(store, str(name), "normal" if minute % 2 else None)
            elif action == "minute":
                for start_s in (at_s, at_s + 60, at_s + 1800):
                    chunk = Chunk(start_s, start_s + 60, 0, 0, 10 + name, 1, 0, False, b"")
                    connections.save_chunk(store, "live", chunk)
            elif action == "forget":
                store.execute("DELETE FROM events WHERE id = ?", (str(name),))
                store.execute("DELETE FROM chunks WHERE start_s < ?", (at_s / 4,))
            else:
                store.execute("UPDATE events SET axis_s = axis_s + ?", (at_s,))

        def day(time_s):
            return clock_of(store).at(time_s).date().isoformat()

        listed, analysed = list(events.find(store, events.Filter())), Counter()
        for start_s, seconds in store.execute("SELECT start_s, analysed_s FROM chunks"):
            analysed[day(START_S + start_s)] += seconds
        days = days_of(store, "a")
        assert events.count(store, events.Filter()) == len(listed)
        assert Counter({d.date: d.analysed_s for d in days}) == analysed
        assert Counter({d.date: d.unusual_events for d in days}) == Counter(
            day(one.axis_s) for one in listed
        )
