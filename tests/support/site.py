"""A live camera's analysis, driven faster than real time."""

from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import cv2

from oddwatch.demo.camera import Camera
from oddwatch.demo.scenarios import Sprite, crossing
from oddwatch.footage.wallclock import Clock
from oddwatch.live.alerts.outbox import Outbox
from oddwatch.live.config import Alerts, CameraConfig
from oddwatch.live.event_log import NoPictures
from oddwatch.live.site import Site
from oddwatch.live.watcher import Watcher
from oddwatch.live.writer import Writer
from oddwatch.store import events
from oddwatch.store.database import open_store, set_setting
from oddwatch.video.frames import Frame
from oddwatch.video.scaling import resize

MONDAY_S = datetime(2027, 1, 4, tzinfo=UTC).timestamp()
DAY = Camera(width=384, height=216, fps=5)
NIGHT = replace(DAY, light=0.2, noise=3)


class AtOnce:
    def submit(self, function, *arguments):
        (future := Future()).set_result(function(*arguments))
        return future


class Driveway:
    def __init__(self, watcher, store, site):
        self.watcher, self.store, self.site = watcher, store, site

    def show(self, day, hour, sprites, duration_s):
        """Returns the events that it raised."""
        clock_s, camera = MONDAY_S + 3600 * (24 * day + hour), DAY if 6 <= hour < 20 else NIGHT
        return self.push(clock_s, camera.film(sprites, duration_s, seed=int(clock_s)))

    def push(self, clock_s, pictures):
        spec = self.watcher.connect(clock_s, DAY.width, DAY.height, NoPictures())
        for picture, time_s in pictures:
            self.watcher.push(
                Frame(0, time_s, resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), spec))
            )
        self.watcher.disconnect()
        return [
            listed.event
            for listed in events.find(self.store, events.Filter(from_s=clock_s, order="time"))
        ]


@contextmanager
def driveway(folder, learn_s=120, alerts=None, channels=None, **config):
    with open_store(folder, create=True) as store:
        set_setting(store, "timezone", "UTC")
        set_setting(store, "watching", "yes")
        writer = Writer(store)
        outbox = Outbox(folder, str, writer)
        outbox.configure(alerts or Alerts(), channels or {}, ["a"])
        site = Site(folder, Clock.of("UTC"), writer, outbox, AtOnce(), learn_s)
        own = CameraConfig(url="", **config)
        watcher = Watcher("drive", own, own.given(), site, store)
        watcher.open_model()
        yield Driveway(watcher, store, site)


def parking(day):
    """A car that drives in and stays, never in quite the same spot."""
    x, y = 0.5 + 0.01 * (day % 3), 0.68 + 0.005 * (day % 2)
    return [Sprite("cart", ((3, -0.15, y), (9 + 0.2 * day, x, y), (1e9, x, y)))]


def walker():
    return [crossing(3, 0.95, rightward=True, pace=0.7)]
