"""oddwatch watch."""

import logging
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import asdict

from oddwatch.errors import OddwatchError
from oddwatch.live.alerts.channels import AppriseService, Channel, Webhook
from oddwatch.live.alerts.mqtt import Broker
from oddwatch.live.alerts.outbox import Outbox
from oddwatch.live.camera import LiveCamera
from oddwatch.live.config import Config, load_config
from oddwatch.live.site import Site
from oddwatch.live.writer import Writer
from oddwatch.parallel.pool import start_workers
from oddwatch.paths import StrPath, as_text, slug
from oddwatch.store import events
from oddwatch.store.cameras import camera_names, given_for
from oddwatch.store.database import (
    Store,
    clock_of,
    has_recordings,
    open_store,
    set_setting,
    setting,
)
from oddwatch.store.folder import owned_folder
from oddwatch.store.rebuild import rebuild_events
from oddwatch.store.retention import prune
from oddwatch.web.access import Access
from oddwatch.web.live_view import DISK, Live
from oddwatch.web.serving import listen, serving

_PRUNE_EVERY_S = 60.0
_PATIENCE_S = 2.0

log = logging.getLogger(__name__)


def watch(
    source: StrPath,
    output: StrPath,
    *,
    model: StrPath | None = None,
    detector: str | None = None,
    sensitivity: float | None = None,
    learn_minutes: float | None = None,
    ca_file: StrPath | None = None,
    host: str | None = None,
    port: int | None = None,
    stop: threading.Event | None = None,
) -> None:
    """Watch one camera, or those of a .toml file, until `stop` is set or Ctrl-C.

    If every source is a file and no port was asked for, it ends when they do.
    """
    config = load_config(
        str(source),
        top={"learn_minutes": learn_minutes},
        http={"host": host, "port": port},
        camera={
            "model": model and str(model),
            "detector": detector,
            "sensitivity": sensitivity,
            "ca_file": ca_file and str(ca_file),
        },
    )
    folder, http, stop = Path(output), config.http, stop or threading.Event()
    with ExitStack() as stack:
        stack.enter_context(start_workers(jobs=1))
        listener = stack.enter_context(listen(http.host, http.port))
        access = Access.of(http.host, listener.getsockname()[1], http.token, http.public_url)
        stack.enter_context(owned_folder(folder, ()))
        store = stack.enter_context(open_store(folder, create=True))
        _claim(store, folder, config)
        writer = Writer(stack.enter_context(open_store(folder)))
        stack.callback(writer.close)
        channels, broker = _channels(config, store)
        if channels and access.is_loopback and not http.public_url:
            log.info("Links in alerts will open on this computer only; see host under [http].")
        if broker:
            stack.callback(broker.close)
        outbox = Outbox(folder, config.alerts, channels, access.clip_url, writer)
        outbox.start(store)
        stack.callback(outbox.close, _PATIENCE_S)
        cutter = stack.enter_context(ThreadPoolExecutor(1))
        site = Site(folder, clock_of(store), writer, outbox, cutter, config.learn_minutes * 60)
        earlier = {name: given_for(store, name) for name in camera_names(store)}
        cameras = {
            name: LiveCamera(name, own, site, stack.enter_context(open_store(folder)), stop)
            for name, own in config.cameras.items()
        }
        failures = [failure for camera in cameras.values() if (failure := camera.open_model())]
        if len(failures) == len(cameras):
            raise failures[0]
        for name in (name for name, given in earlier.items() if given != given_for(store, name)):
            rebuild_events(store, name)
        live = Live(cameras, partial(_problems, site, broker))
        stack.enter_context(serving(folder, listener, access, live))
        for camera in cameras.values():
            camera.start()
        with suppress(KeyboardInterrupt):
            _supervise(config, site, store, cameras, broker, stop)
        stop.set()
        deadline_s = time.monotonic() + _PATIENCE_S
        for camera in cameras.values():
            camera.join(deadline_s)
            camera.follow_disk("")


def _claim(store: Store, folder: Path, config: Config) -> None:
    if not setting(store, "watching") and has_recordings(store):
        raise OddwatchError(
            f"{as_text(folder)} holds the results of a scan. Choose another folder."
        )
    set_setting(store, "watching", "yes")
    set_setting(store, "site", setting(store, "site") or secrets.token_hex(4))
    set_setting(store, "timezone", config.timezone)
    events.end_ongoing(store)  # left by a crash


def _channels(config: Config, store: Store) -> tuple[dict[str, Channel], Broker | None]:
    alerts = config.alerts
    channels: dict[str, Channel] = {
        f"apprise {n}": AppriseService(url, n) for n, url in enumerate(alerts.apprise, 1)
    }
    if alerts.webhook:
        channels["webhook"] = Webhook(alerts.webhook)
    if alerts.mqtt is None:
        return channels, None
    present = {slug(name) for name in config.cameras}
    removed = [name for name in camera_names(store) if slug(name) not in present]
    broker = Broker(alerts.mqtt, str(setting(store, "site")), list(config.cameras), removed)
    return channels | {"mqtt": broker}, broker


def _problems(site: Site, broker: Broker | None) -> dict[str, str]:
    causes = site.outbox.problems | ({"mqtt": broker.problem} if broker and broker.problem else {})
    problems = {
        name: f"Alerts cannot be sent by {name}: {cause}." for name, cause in causes.items()
    }
    return problems | ({DISK: f"{disk}."} if (disk := site.disk_problem()) else {})


def _supervise(
    config: Config,
    site: Site,
    store: Store,
    cameras: dict[str, LiveCamera],
    broker: Broker | None,
    stop: threading.Event,
) -> None:
    states: dict[str, str] = {}
    prune_at_s = 0.0
    while not stop.wait(0.2):
        site.writer.retry()
        disk_problem = site.disk_problem()
        for camera in cameras.values():
            camera.follow_disk(disk_problem)
        for status in (camera.status() for camera in cameras.values()):
            if states.get(status.name) != status.state and status.state != "signal_lost":
                log.info("%s: %s", status.name, status.detail)
            states[status.name] = status.state
            if broker:
                broker.show(status)
        if config.http.port is None and set(states.values()) == {"ended"}:
            return
        if time.monotonic() >= prune_at_s:
            prune_at_s = time.monotonic() + _PRUNE_EVERY_S
            try:
                prune(site.folder, store, time.time(), **asdict(config.retention))
            except Exception as error:  # a full disk must not stop the watching as well
                log.warning("Old results could not be removed: %s", error)
