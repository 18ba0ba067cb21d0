"""The model file: safetensors, with one JSON entry for everything that is not an array."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from oddwatch.detectors import registry
from oddwatch.detectors.contract import Detector, State
from oddwatch.errors import ModelError, UsageError
from oddwatch.files import write_atomically
from oddwatch.model.model import Model, Profile
from oddwatch.paths import StrPath, as_text

FORMAT_VERSION = 1
MAX_BYTES = 512 << 20
_KEY = "oddwatch"


class DamagedModelError(ModelError):
    """The file is not a whole model."""


class UntrustedModelError(ModelError):
    def __init__(self, name: str, detector: str) -> None:
        super().__init__(
            f"{name} was made by the detector {detector}, which is not part of oddwatch. "
            f"If you trust that code, add --detector {detector}"
        )
        self.detector = detector


class _Envelope(msgspec.Struct):
    format_version: int
    sha256: str = ""
    content: msgspec.Raw = msgspec.Raw(b"null")


class _Content(msgspec.Struct):
    detector: str
    settings: dict[str, Any]
    profile: Profile


def save_model(model: Model, path: StrPath) -> None:
    path = Path(path)
    check_replaceable(path)
    content = _content(model)
    envelope = _Envelope(FORMAT_VERSION, _digest(content, model.state), msgspec.Raw(content))
    # safetensors silently scrambles arrays that are not C-contiguous.
    arrays = {name: np.require(array, requirements="C") for name, array in model.state.items()}
    metadata = {_KEY: msgspec.json.encode(envelope).decode()}
    write_atomically(path, safetensors.numpy.save(arrays, metadata))


def load_model(path: StrPath, *, trusted: str | Detector | None = None) -> Model:
    """A model of your own detector needs that as `trusted`: a file never picks the code."""
    path, name = Path(path), as_text(path)
    if not path.is_file():
        raise ModelError(
            f"{name} {'is a folder, not a model' if path.is_dir() else 'does not exist'}."
        )
    if (size := path.stat().st_size) == 0:
        raise DamagedModelError(f"{name} is empty, not a model.")
    if size > MAX_BYTES:
        raise ModelError(f"{name} is {size >> 20} MB; no model is over {MAX_BYTES >> 20} MB.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            envelope = msgspec.json.decode((file.metadata() or {})[_KEY], type=_Envelope)
            if envelope.format_version > FORMAT_VERSION:
                raise ModelError(
                    f"{name} has model format {envelope.format_version}, and this oddwatch reads "
                    f"up to {FORMAT_VERSION}. Upgrade oddwatch."
                )
            state = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        if _digest(bytes(envelope.content), state) != envelope.sha256:
            raise DamagedModelError(
                f"{name} is damaged: it does not match its checksum. Learn it again."
            )
        content = msgspec.json.decode(envelope.content, type=_Content)
    except (
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        msgspec.DecodeError,
        RecursionError,
    ) as error:
        raise DamagedModelError(f"{name} is not an oddwatch model, or is damaged.") from error
    except OSError as error:
        raise ModelError(f"{name} cannot be read: {error.strerror or error}.") from error
    detector = registry.create_stored(content.detector, content.settings, trusted)
    if detector is None:
        raise UntrustedModelError(name, content.detector)
    return Model(detector, state, content.profile)


def fingerprint(model: Model) -> str:
    return _digest(_content(model), model.state)


def check_replaceable(path: Path) -> None:
    if path.exists() and not is_model_file(path):
        raise ModelError(
            f"{as_text(path)} exists and is not an oddwatch model, so it will not be "
            "overwritten. Choose another name."
        )


def is_model_file(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return _KEY in (file.metadata() or {})
    except safetensors.SafetensorError, OSError:
        return False


def _content(model: Model) -> bytes:
    settings = registry.settings_of(model.detector)
    return msgspec.json.encode(_Content(model.detector_name, settings, model.profile))


def _digest(content: bytes, state: State) -> str:
    digest = hashlib.sha256(content)
    for name, array in sorted(state.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def open_model(
    model: Model | StrPath,
    detector: str | Detector | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Model:
    """A model as a job is given it, with the --detector and settings that came beside it."""
    opened = model if isinstance(model, Model) else load_model(model, trusted=detector)
    if detector and (asked := registry.name_of(detector)) != opened.detector_name:
        raise UsageError(f"The model was made by the {opened.detector_name} detector, not {asked}.")
    return Model(registry.create(opened.detector, settings), opened.state, opened.profile)
