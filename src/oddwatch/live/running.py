"""A watch that is running, and bringing it into line with a configuration."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from oddwatch.detectors import registry
from oddwatch.errors import OddwatchError, UsageError, cause_of
from oddwatch.files import file_stamp
from oddwatch.footage.wallclock import Clock
from oddwatch.live.alerts.channels import AppriseService, Channel, Webhook
from oddwatch.live.alerts.mqtt import Broker
from oddwatch.live.alerts.outbox import Outbox
from oddwatch.live.background import background_threads
from oddwatch.live.config import Config
from oddwatch.live.coverage import Coverage
from oddwatch.live.naming import LiveNamer
from oddwatch.live.site import Site
from oddwatch.live.source import Source
from oddwatch.live.supervising import SupervisedCamera
from oddwatch.live.worker import Job
from oddwatch.live.writer import Writer
from oddwatch.model.file import open_model
from oddwatch.objects.naming import Namer
from oddwatch.paths import slug
from oddwatch.store.cameras import camera_names, given_for
from oddwatch.store.coverage import known_until_s
from oddwatch.store.database import Store, open_store, set_setting, setting
from oddwatch.store.rebuild import rebuild_events
from oddwatch.web.access import Access
from oddwatch.web.live_view import DISK

_MIN_FREE_BYTES = 1 << 20  # with less, no clip or model fits
log = logging.getLogger(__name__)


class Running:
    def __init__(
        self, folder: Path, store: Store, writer: Writer, config: Config, port: int
    ) -> None:
        self._folder, self._store, self._writer, self._port = folder, store, writer, port
        self.config, self.access = config, self._access(config)
        self.cameras: dict[str, SupervisedCamera] = {}
        self.config_problem = ""
        self._broker: Broker | None = None
        self._namer: LiveNamer | None = None
        self._background = background_threads(1)
        self._numbers: dict[str, int] = {}
        self._states: dict[str, str] = {}
        self._outbox = Outbox(folder, lambda one: self.access.clip_url(one), writer)

    def apply(self, config: Config) -> None:
        """Everything that can fail comes first, so that a bad configuration changes nothing."""
        is_first = not self.cameras
        jobs = {name: self._job(config, name) for name in config.cameras}
        new = [job for name, job in jobs.items() if is_first or job != self._job_of(name)]
        # At the start, one bad model must not keep the other cameras from being watched.
        failures = [failure for job in new if (failure := _check(job))]
        if failures and (not is_first or len(failures) == len(jobs)):
            raise failures[0]
        numbers = _apprise_numbers(config.alerts.apprise, self._numbers)
        access, namer = self._access(config), self._namer_for(config)
        channels = _channels(config, numbers)

        channels |= self._renew_broker(config)
        self.config, self.access, self._namer, self._numbers = config, access, namer, numbers
        self._outbox.configure(config.alerts, channels, [n for n in jobs if jobs[n].names_things])
        if is_first:
            self._outbox.resume(self._store)
        if is_first and channels and access.is_loopback and not config.http.public_url:
            log.info("Links in alerts will open on this computer only; see host under [http].")
        self._writer.write("timezone", partial(set_setting, name="timezone", value=config.timezone))

        earlier = set(self.cameras)
        self._stop([name for name in self.cameras if jobs.get(name) != self._job_of(name)])
        for job in new:
            cause = "its settings were changed" if job.name in earlier else "it was not configured"
            self._start(job, "oddwatch was not running" if is_first else cause)

    def tick(self) -> None:
        self._writer.retry()
        disk_problem = self._disk_problem()
        for camera in self.cameras.values():
            camera.follow_disk(disk_problem)
            status = camera.status()
            if self._states.get(status.name) != status.state and status.state != "signal_lost":
                log.info("%s: %s", status.name, status.detail)
            self._states[status.name] = status.state
            if self._broker:
                self._broker.show(status)

    def problems(self) -> dict[str, str]:
        broker, causes = self._broker, dict(self._outbox.problems)
        causes |= {"mqtt": broker.problem} if broker and broker.problem else {}
        problems = {
            name: f"Alerts cannot be sent by {name}: {why}." for name, why in causes.items()
        }
        problems |= {"configuration": self.config_problem} if self.config_problem else {}
        return problems | ({DISK: f"{disk}."} if (disk := self._disk_problem()) else {})

    def close(self, patience_s: float) -> None:
        self._stop(list(self.cameras))
        self._outbox.close(patience_s)
        if self._broker:
            self._broker.close()

    def _job(self, config: Config, name: str) -> Job:
        shared = (self._folder, config.timezone, 60 * config.learn_minutes)
        own = config.cameras[name]
        stamp = own.model and file_stamp(Path(own.model))
        return Job(name, own, *shared, config.names_things(name), own.given(), stamp)

    def _job_of(self, name: str) -> Job | None:
        return self.cameras[name].job if name in self.cameras else None

    def _access(self, config: Config) -> Access:
        return Access.of(config.http.host, self._port, config.http.token, config.http.public_url)

    def _namer_for(self, config: Config) -> LiveNamer | None:
        if not any(map(config.names_things, config.cameras)):
            return None
        namer = self._namer
        if namer is None or config.objects != self.config.objects:
            # More threads would spin while they wait for cores that the cameras have.
            loaded = Namer.load(config.objects or True, threads=1)
            namer = LiveNamer(loaded, self._writer, self._outbox)
        for label in config.alerts.labels:
            if label.lower() not in namer.namer.labels:
                known = ", ".join(sorted(namer.namer.labels - {"n/a"}))
                raise UsageError(f"alerts.labels: nothing is ever named {label!r}, only {known}.")
        return namer

    def _renew_broker(self, config: Config) -> dict[str, Channel]:
        mqtt, names = config.alerts.mqtt, list(config.cameras)
        if self._broker and (mqtt, names) != (self.config.alerts.mqtt, list(self.config.cameras)):
            self._broker.close()
            self._broker = None
        if mqtt and not self._broker:
            present = set(map(slug, names))
            removed = [name for name in camera_names(self._store) if slug(name) not in present]
            self._broker = Broker(mqtt, str(setting(self._store, "site")), names, removed)
        return {"mqtt": self._broker} if self._broker else {}

    def _start(self, job: Job, cause: str) -> None:
        name, store = job.name, self._store
        is_stale = name in camera_names(store) and given_for(store, name) != job.given
        site = Site(
            self._folder, Clock.of(job.timezone), self._writer, self._outbox, self._background,
            job.learn_s, lambda event, views: self._namer(event, views) if self._namer else None,
        )  # fmt: skip
        self.cameras[name] = SupervisedCamera(
            job, site, Coverage(self._writer, name, known_until_s(store, name), cause),
            lambda: is_stale and self._background.submit(self._rebuild, name),
        )  # fmt: skip

    def _rebuild(self, camera: str) -> None:
        with open_store(self._folder) as store:
            rebuild_events(store, camera)

    def _stop(self, names: list[str]) -> None:
        for name in names:
            self.cameras[name].stop()
        for name in names:
            self.cameras.pop(name).join()

    def _disk_problem(self) -> str:
        try:
            is_full = shutil.disk_usage(self._folder).free < _MIN_FREE_BYTES
            cause = "disk full" if is_full else self._writer.problem
        except OSError as error:
            cause = cause_of(error)
        return cause and f"Results cannot be saved: {cause}. Detecting and alerting go on"


def _check(job: Job) -> OddwatchError | None:
    """Raises what is wrong with its settings, and returns what is wrong with its model."""
    config = job.config
    Source(job.name, config), registry.create(config.detector or registry.DEFAULT)
    try:
        if config.model:
            open_model(config.model, config.detector)
    except OddwatchError as error:
        return error
    return None


def _apprise_numbers(urls: Sequence[str], earlier: Mapping[str, int]) -> dict[str, int]:
    """A service keeps its number wherever it moves in the list, since its alerts wait by that."""
    kept = {url: earlier[url] for url in urls if url in earlier}
    free = (number for number in count(1) if number not in kept.values())
    return {url: kept.get(url) or next(free) for url in urls}


def _channels(config: Config, numbers: Mapping[str, int]) -> dict[str, Channel]:
    alerts = config.alerts
    channels: dict[str, Channel] = {
        f"apprise {numbers[url]}": AppriseService(url, n) for n, url in enumerate(alerts.apprise, 1)
    }
    return channels | ({"webhook": Webhook(alerts.webhook)} if alerts.webhook else {})
