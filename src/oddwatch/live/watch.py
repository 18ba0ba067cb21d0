"""oddwatch watch."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.live.alerts.channels import AppriseService, Channel, Webhook
from oddwatch.live.alerts.mqtt import Broker
from oddwatch.live.alerts.outbox import Outbox
from oddwatch.live.camera import LiveCamera
from oddwatch.live.config import Config, load_config
from oddwatch.live.retention import prune
from oddwatch.live.site import Site
from oddwatch.paths import StrPath, as_text
from oddwatch.results.folder import owned_folder
from oddwatch.results.store import Store, open_store, set_setting, setting
from oddwatch.server.access import Access
from oddwatch.server.serving import listen, serving
from oddwatch.work.workers import start_workers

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
        channels, broker = _channels(config)
        if channels and access.is_loopback and not http.public_url:
            log.info("Links in alerts will open on this computer only; see host under [http].")
        if broker:
            stack.callback(broker.close)
        outbox = Outbox(folder, config.alerts, channels, access.clip_url)
        outbox.start()
        stack.callback(outbox.close, _PATIENCE_S)
        site = Site(
            folder, outbox, stack.enter_context(ThreadPoolExecutor(1)), config.learn_minutes * 60
        )
        cameras = {
            name: LiveCamera(name, own, site, stack.enter_context(open_store(folder)), stop)
            for name, own in config.cameras.items()
        }
        stack.enter_context(serving(folder, listener, access, cameras))
        for camera in cameras.values():
            camera.start()
        with suppress(KeyboardInterrupt):
            _supervise(config, folder, store, cameras, broker, stop)
        stop.set()
        deadline_s = time.monotonic() + _PATIENCE_S
        for camera in cameras.values():
            camera.join(deadline_s)


def _claim(store: Store, folder: Path, config: Config) -> None:
    if not setting(store, "watching") and store.execute("SELECT 1 FROM clips").fetchone():
        raise OddwatchError(
            f"{as_text(folder)} holds the results of a scan. Choose another folder."
        )
    set_setting(store, "watching", "yes")
    set_setting(store, "timezone", config.timezone)
    with store:
        store.execute("UPDATE events SET is_ongoing = 0 WHERE is_ongoing")  # left by a crash


def _channels(config: Config) -> tuple[dict[str, Channel], Broker | None]:
    alerts = config.alerts
    channels: dict[str, Channel] = {
        f"apprise {n}": AppriseService(url, n) for n, url in enumerate(alerts.apprise, 1)
    }
    if alerts.webhook:
        channels["webhook"] = Webhook(alerts.webhook)
    broker = Broker(alerts.mqtt, list(config.cameras)) if alerts.mqtt else None
    return channels | ({"mqtt": broker} if broker else {}), broker


def _supervise(
    config: Config,
    folder: Path,
    store: Store,
    cameras: dict[str, LiveCamera],
    broker: Broker | None,
    stop: threading.Event,
) -> None:
    states: dict[str, str] = {}
    prune_at_s = 0.0
    while not stop.wait(0.2):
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
                prune(folder, store, config.retention, time.time())
            except Exception as error:  # a full disk must not stop the watching as well
                log.warning("Old results could not be removed: %s", error)
