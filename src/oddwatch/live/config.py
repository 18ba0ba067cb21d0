"""cameras.toml. docs/watching.md describes every key."""

import codecs
import re
import tomllib
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from oddwatch.errors import UsageError
from oddwatch.files import UNICODE, read_text
from oddwatch.footage.wallclock import Clock
from oddwatch.live.tls import check_ca_file
from oddwatch.live.urls import expand
from oddwatch.model.settings import Given
from oddwatch.model.zones import Polygon, read_zones
from oddwatch.paths import slug

MAX_CAMERAS = 256
_MAX_BYTES = 1 << 20
_PATH_KEYS = ("url", "model", "mask", "ca_file")

Positive = Annotated[float, Meta(gt=0, le=1e9)]
Port = Annotated[int, Meta(ge=0, le=65535)]
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WINDOW = re.compile(r"(?:([a-z]{3})(?:-([a-z]{3}))?\s+)?(\d\d?):(\d\d)\s*-\s*(\d\d?):(\d\d)")


class _Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, frozen=True):
    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"  # most sections hold a secret


class CameraConfig(_Section, frozen=True):
    url: str
    model: str | None = None
    detector: str | None = None
    sensitivity: Annotated[float, Meta(ge=0.01, le=100)] | None = None
    adapt: bool = True
    objects: bool | None = None  # by default, as the file says for all
    ignore: tuple[str | Polygon, ...] = ()
    only: tuple[str | Polygon, ...] = ()
    mask: str | None = None
    ca_file: str | None = None
    verify_certificate: bool = True

    def __post_init__(self) -> None:
        if self.ca_file is not None:
            check_ca_file(self.ca_file)

    def given(self) -> Given:
        return Given(read_zones(self.ignore, self.only, self.mask), self.sensitivity)


class Mqtt(_Section, frozen=True):
    host: Annotated[str, Meta(min_length=1)]
    port: Annotated[int, Meta(ge=1, le=65535)] = 1883
    username: str | None = None
    password: str | None = None
    tls: bool = False
    ca_file: str | None = None  # implies tls
    topic: Annotated[str, Meta(pattern=r"^[^#+]+$")] = "oddwatch"
    discovery_topic: Annotated[str, Meta(pattern=r"^[^#+]+$")] = "homeassistant"

    def __post_init__(self) -> None:
        if self.ca_file is not None:
            check_ca_file(self.ca_file)


class Alerts(_Section, frozen=True):
    cooldown_s: Annotated[float, Meta(ge=0)] = 60.0
    schedule: tuple[str, ...] = ()  # empty means always
    labels: tuple[str, ...] = ()  # empty means anything
    webhook: Annotated[str, Meta(pattern=r"^(?i:https?)://")] | None = None
    apprise: tuple[str, ...] = ()
    mqtt: Mqtt | None = None

    def __post_init__(self) -> None:
        for text in self.schedule:
            parse_window(text)

    def is_scheduled(self, moment: datetime) -> bool:
        return not self.schedule or any(parse_window(text).holds(moment) for text in self.schedule)


class Http(_Section, frozen=True):
    host: str = "127.0.0.1"
    port: Port | None = None
    token: str | None = None
    public_url: Annotated[str, Meta(pattern=r"^https?://[^@]+$")] | None = None


class Retention(_Section, frozen=True):
    days: Positive = 30.0
    gigabytes: Positive = 10.0


class Config(_Section, frozen=True):
    cameras: Annotated[dict[str, CameraConfig], Meta(min_length=1, max_length=MAX_CAMERAS)]
    timezone: str | None = None
    learn_minutes: Annotated[float, Meta(ge=0.02, le=1440)] = 10.0
    objects: bool | str = False  # true, or the detector's name on the hub, or its folder
    alerts: Alerts = field(default_factory=Alerts)
    http: Http = field(default_factory=Http)
    retention: Retention = field(default_factory=Retention)

    def __post_init__(self) -> None:
        Clock.of(self.timezone)
        if len({slug(name).lower() for name in self.cameras}) < len(self.cameras):
            raise UsageError("Two cameras have names that differ only in case or punctuation")
        if self.alerts.labels and not any(map(self.names_things, self.cameras)):
            raise UsageError("alerts.labels needs objects = true")

    def names_things(self, camera: str) -> bool:
        own = self.cameras[camera].objects
        return bool(self.objects) if own is None else own


def is_config_file(source: str) -> bool:
    return source.lower().endswith(".toml") and "://" not in source


def load_config(
    source: str, *, top: dict[str, Any], http: dict[str, Any], camera: dict[str, Any]
) -> Config:
    """From a .toml file, or for one camera. The other arguments override, where not None."""
    is_file = is_config_file(source)
    raw = _read(Path(source)) if is_file else {"cameras": {_name_for(source): {"url": source}}}
    cameras = raw.get("cameras")
    sections = [(raw, top), (raw.setdefault("http", {}), http)]
    sections += [(own, camera) for own in cameras.values()] if isinstance(cameras, dict) else []
    for section, overrides in sections:
        if isinstance(section, dict):
            section |= {key: value for key, value in overrides.items() if value is not None}
    try:
        return msgspec.convert(raw, Config, strict=False)
    except msgspec.ValidationError as error:
        problem = (
            str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        )
        raise UsageError(f"{source if is_file else 'Bad option'}: {problem.rstrip('.')}.") from None


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise UsageError(f"{path} does not exist, or is over 1 MB.")
    # Nothing in a file says which legacy code page it is in, and a wrong guess garbles names.
    if not (text := read_text(path, UNICODE)) and path.stat().st_size > len(codecs.BOM_UTF8):
        raise UsageError(f"{path} is not Unicode text. Save it with the encoding UTF-8.")
    try:
        raw: dict[str, Any] = _expanded(tomllib.loads(text))
        _resolve_paths(raw, path.parent)
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a configuration.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    return raw


def _resolve_paths(table: dict[str, Any], folder: Path) -> None:
    for key, value in table.items():
        if isinstance(value, dict):
            _resolve_paths(value, folder)
        elif (
            key in _PATH_KEYS and isinstance(value, str) and not re.search("://|^device:", value)
        ) or (key == "objects" and isinstance(value, str) and (folder / value).is_dir()):
            table[key] = str(folder / value)


def _expanded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_expanded(inner) for inner in value]
    return expand(value) if isinstance(value, str) else value


def _name_for(source: str) -> str:
    """The host alone: cameras take passwords in the path and the query, too."""
    if "://" not in source:
        return slug(Path(source).stem) if Path(source).exists() else "camera"
    address = (
        source.partition("://")[2].partition("?")[0]
        if "@" not in source
        else source.rpartition("@")[2]
    )
    is_after_login = "@" not in source or "/" not in source.partition("://")[2].rpartition("@")[0]
    return slug(re.split(r"[:/?#]", address)[0]) if is_after_login else "camera"


@dataclass(frozen=True)
class Window:
    days: set[int]  # Monday is 0
    opens: time
    closes: time

    def holds(self, moment: datetime) -> bool:
        """A window that crosses midnight belongs to the day on which it opens."""
        now, today = moment.time(), moment.weekday()
        if self.opens < self.closes:
            return today in self.days and self.opens <= now < self.closes
        if now >= self.opens:
            return today in self.days
        return now < self.closes and (today - 1) % 7 in self.days


def parse_window(text: str) -> Window:
    match = _WINDOW.fullmatch(text.strip().lower().replace("\N{EN DASH}", "-"))
    try:
        if not match:
            raise ValueError(text)
        first, last = _DAYS.index(match[1] or "mon"), _DAYS.index(match[2] or match[1] or "sun")
        opens, closes = (
            time(int(match[n]) if match[n] != "24" else 0, int(match[n + 1])) for n in (3, 5)
        )
    except ValueError:
        raise UsageError(
            f"{text!r} is not a schedule like '22:00-06:00' or 'mon-fri 18:00-08:00'"
        ) from None
    return Window({(first + n) % 7 for n in range((last - first) % 7 + 1)}, opens, closes)
