"""Finding a detector by name, without importing the others."""

import dataclasses
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from oddwatch.detectors.contract import Detector
from oddwatch.errors import UsageError, missing_extra

DEFAULT = "scene"
BUILT_IN = {
    "scene": "oddwatch.detectors.scene.detector:Scene",
    "difference": "oddwatch.detectors.difference:Difference",
    "crae": "oddwatch.detectors.networks.detectors:Crae",
    "memae": "oddwatch.detectors.networks.detectors:Memae",
    "hybrid": "oddwatch.detectors.networks.detectors:Hybrid",
}


def create(detector: str | Detector, settings: Mapping[str, Any] | None = None) -> Detector:
    """A detector from a built-in name, `module:Class` or an instance, with these settings."""
    if isinstance(detector, Detector):
        if not settings:
            return detector
        kind, settings = type(detector), {**settings_of(detector, stored=False), **settings}
    else:
        kind, settings = _find(detector), settings or {}
    is_configurable = dataclasses.is_dataclass(kind)
    known = [field.name for field in dataclasses.fields(kind)] if is_configurable else []  # type: ignore[arg-type]
    if unknown := sorted(set(settings) - set(known)):
        offer = f"It has {', '.join(known)}." if known else "It has none."
        raise UsageError(f"The {_name(kind)} detector has no setting {unknown[0]!r}. {offer}")
    try:
        return msgspec.convert(settings, kind, strict=False) if is_configurable else kind()
    except msgspec.ValidationError as error:
        raise UsageError(f"Bad setting for the {_name(kind)} detector: {error}.") from error


def create_stored(
    name: str, settings: Mapping[str, Any], trusted: str | Detector | None
) -> Detector | None:
    """None if a file names code that is neither ours nor `trusted`."""
    if trusted and name_of(given := create(trusted)) == name:
        return create(given, {**given.earlier_settings, **settings})
    return create(name, {**_find(name).earlier_settings, **settings}) if name in BUILT_IN else None


def create_each(detectors: Sequence[str | Detector], settings: Mapping[str, Any]) -> list[Detector]:
    """Each takes the settings that it has. One that none of them has is an error."""
    plain = [create(detector) for detector in detectors]
    known = [settings_of(detector, stored=False) for detector in plain]
    if unknown := [name for name in settings if not any(name in own for own in known)]:
        raise UsageError(f"None of the detectors that will learn has a setting {unknown[0]!r}.")
    return [
        create(d, {n: v for n, v in settings.items() if n in own})
        for d, own in zip(plain, known, strict=True)
    ]


def name_of(detector: str | Detector) -> str:
    return _name(_find(detector) if isinstance(detector, str) else type(detector))


def settings_of(detector: Detector, *, stored: bool = True) -> dict[str, Any]:
    """A field with compare=False, such as a device, belongs to the machine and is not stored."""
    fields: tuple[dataclasses.Field[Any], ...] = ()
    if dataclasses.is_dataclass(detector):
        fields = dataclasses.fields(detector)
    return {f.name: getattr(detector, f.name) for f in fields if f.compare or not stored}


def _name(kind: type[Detector]) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    return next((name for name, known in BUILT_IN.items() if known == path), path)


def _find(name: str) -> type[Detector]:
    if name not in BUILT_IN and ":" not in name:
        raise UsageError(
            f"There is no detector {name!r}. Choose {', '.join(BUILT_IN)}, or give module:Class."
        )
    try:
        kind = pkgutil.resolve_name(BUILT_IN.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        if name in BUILT_IN:
            raise missing_extra("networks", f"The {name} detector needs PyTorch") from error
        raise UsageError(f"The detector {name} cannot be imported: {error}.") from error
    if not (isinstance(kind, type) and issubclass(kind, Detector)):
        raise UsageError(f"{name} is not a subclass of oddwatch.Detector.")
    return kind
