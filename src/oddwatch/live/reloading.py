"""Following the configuration's file while the watch runs."""

import logging
from collections.abc import Callable
from pathlib import Path

import msgspec

from oddwatch.errors import OddwatchError, cause_of
from oddwatch.files import file_stamp
from oddwatch.live.config import Config
from oddwatch.live.running import Running

log = logging.getLogger(__name__)


class Reloader:
    def __init__(self, path: Path, load: Callable[[], Config]) -> None:
        self._path, self._load = path, load
        self._taken = self._seen = file_stamp(self._path)

    def follow(self, running: Running) -> None:
        """A change counts once it has stood still for a look, since editors save in steps."""
        before, self._seen = self._seen, file_stamp(self._path)
        if self._seen != before or self._seen == self._taken:
            return
        self._taken, name = self._seen, self._path.name
        try:
            config, http = self._load(), running.config.http
            kept = msgspec.structs.replace(config.http, host=http.host, port=http.port)
            running.apply(msgspec.structs.replace(config, http=kept))
        except Exception as error:  # a library's own text may hold a secret
            is_ours = isinstance(error, OddwatchError | OSError)
            cause = cause_of(error) if is_ours else type(error).__name__
            running.config_problem = f"The change to {name} was not applied. {cause}"
        else:
            log.info("%s was applied.", name)
            needs_restart = f"The new host or port in {name} needs a restart. The rest was applied."
            running.config_problem = needs_restart if kept != config.http else ""
        if running.config_problem:
            log.warning("%s", running.config_problem)
