"""Prometheus metrics, read when they are scraped."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from oddwatch.store import alerts, events
from oddwatch.store.database import Store
from oddwatch.web.live_view import LiveView

_COUNTERS = {
    "frames_received": "Frames that arrived from the camera.",
    "frames_analysed": "Frames that were analysed, about ten a second.",
    "frames_dropped": "Frames dropped because analysis could not keep up.",
    "reconnects": "Attempts to reconnect.",
}


@dataclass
class Metrics:
    store: Store
    live: Mapping[str, LiveView]

    def text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        statuses = [camera.status() for camera in list(self.live.values())]
        for name, meaning in _COUNTERS.items():
            counter = CounterMetricFamily(f"oddwatch_{name}", meaning, labels=["camera"])
            for status in statuses:
                counter.add_metric([status.name], getattr(status, name))
            yield counter
        states = [(s.name, s.state, 1) for s in statuses]
        scores = [(s.name, s.score) for s in statuses if s.score is not None]
        yield _gauge(
            "camera_state", "1 for the state that the camera is in.", ["camera", "state"], states
        )
        yield _gauge("score", "The latest score; 1 is the alarm level.", ["camera"], scores)
        yield _gauge("events", "Events in the store.", ["camera", "kind"], events.tally(self.store))
        yield _gauge(
            "alerts", "Alerts in the outbox.", ["channel", "state"], alerts.tally(self.store)
        )


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[Any]) -> Metric:
    gauge = GaugeMetricFamily(f"oddwatch_{name}", meaning, labels=labels)
    for *values, amount in rows:
        gauge.add_metric(values, amount)
    return gauge
