"""oddwatch watch."""

import logging
import secrets
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from msgspec.structs import asdict

from oddwatch.errors import OddwatchError
from oddwatch.live.config import is_config_file, load_config
from oddwatch.live.reloading import Reloader
from oddwatch.live.running import Running
from oddwatch.live.supervising import PRELOAD
from oddwatch.live.writer import Writer
from oddwatch.paths import StrPath, as_text
from oddwatch.store import events
from oddwatch.store.database import (
    Store,
    has_recordings,
    open_store,
    set_setting,
    setting,
)
from oddwatch.store.folder import owned_folder
from oddwatch.store.retention import prune
from oddwatch.web.live_view import Live
from oddwatch.web.serving import listen, serving

_PRUNE_EVERY_S, _RELOAD_EVERY_S = 60.0, 0.8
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
    objects: bool | str | None = None,
    ca_file: StrPath | None = None,
    host: str | None = None,
    port: int | None = None,
    stop: threading.Event | None = None,
) -> None:
    """Watch one camera, or those of a .toml file, until `stop` is set or Ctrl-C.

    If every source is a file and no port was asked for, it ends when they do. Changes to
    the .toml file apply while it runs.
    """
    load = partial(
        load_config,
        str(source),
        top={"learn_minutes": learn_minutes, "objects": objects},
        http={"host": host, "port": port},
        camera={
            "model": model and str(model),
            "detector": detector,
            "sensitivity": sensitivity,
            "ca_file": ca_file and str(ca_file),
        },
    )
    reloader = Reloader(Path(source), load) if is_config_file(str(source)) else None
    config, folder = load(), Path(output)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(config.http.host, config.http.port))
        stack.enter_context(owned_folder(folder, ()))
        store = stack.enter_context(open_store(folder, create=True))
        _claim(store, folder)
        writer = Writer(stack.enter_context(open_store(folder)))
        stack.callback(writer.close)
        import_module(PRELOAD)  # so that a first run compiles once, and not for each camera
        running = Running(folder, store, writer, config, listener.getsockname()[1])
        stack.callback(running.close, _PATIENCE_S)
        running.apply(config)
        live = Live(running.cameras, running.problems)
        stack.enter_context(serving(folder, listener, lambda: running.access, live))
        with suppress(KeyboardInterrupt):
            _supervise(running, folder, store, reloader, stop or threading.Event())


def _claim(store: Store, folder: Path) -> None:
    if not setting(store, "watching") and has_recordings(store):
        raise OddwatchError(
            f"{as_text(folder)} holds the results of a scan. Choose another folder."
        )
    set_setting(store, "watching", "yes")
    set_setting(store, "site", setting(store, "site") or secrets.token_hex(4))
    with store:
        events.end_ongoing(store)  # left by a crash


def _supervise(
    running: Running, folder: Path, store: Store, reloader: Reloader | None, stop: threading.Event
) -> None:
    prune_at_s = reload_at_s = 0.0
    while not stop.wait(0.2):
        running.tick()
        states = {camera.status().state for camera in running.cameras.values()}
        if running.config.http.port is None and states == {"ended"}:
            return
        if reloader and time.monotonic() >= reload_at_s:
            reload_at_s = time.monotonic() + _RELOAD_EVERY_S
            reloader.follow(running)
        if time.monotonic() >= prune_at_s:
            prune_at_s = time.monotonic() + _PRUNE_EVERY_S
            try:
                prune(folder, store, time.time(), **asdict(running.config.retention))
            except Exception as error:  # a full disk must not stop the watching as well
                log.warning("Old results could not be removed: %s", error)
