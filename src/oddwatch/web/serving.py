"""Running the server."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn

from oddwatch.errors import OddwatchError
from oddwatch.store.database import open_store
from oddwatch.web.access import Access
from oddwatch.web.app import create_app
from oddwatch.web.live_view import Live

DEFAULT_PORT = 8750

log = logging.getLogger(__name__)


def review(folder: Path, *, host: str, port: int | None) -> None:
    """Until Ctrl-C."""
    with open_store(folder), listen(host, port) as listener:
        access = Access.of(host, listener.getsockname()[1])
        with serving(folder, listener, lambda: access, Live()), suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)


def listen(host: str, port: int | None) -> socket.socket:
    """With no port asked for, the usual one, or any if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, DEFAULT_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        raise OddwatchError(f"Cannot listen on {host} port {port}: {error.strerror}.") from error


@contextmanager
def serving(
    folder: Path, listener: socket.socket, access: Callable[[], Access], live: Live
) -> Iterator[None]:
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # No access log: addresses may hold the token.
    config = uvicorn.Config(
        create_app(folder, access, live), access_log=False, log_config=None, ws="none",
        limit_concurrency=256, timeout_graceful_shutdown=1,
    )  # fmt: skip
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    log.info(
        "The page is at %s/%s", access().url, " and asks for the token" if access().token else ""
    )
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(3)
