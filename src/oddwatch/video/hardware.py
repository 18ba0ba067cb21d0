"""Decoding on a GPU. It is set in the environment, since each machine of a cluster may differ."""

import os
from functools import cache

import av
from av.codec.hwaccel import HWAccel, hwdevices_available

from oddwatch.errors import UsageError, cause_of

_VARIABLE = "ODDWATCH_DECODER"


def hardware_decoder() -> HWAccel | None:
    """A codec that the device lacks is decoded on the CPU. A missing device is an error."""
    kind = os.environ.get(_VARIABLE, "").strip().lower()
    if kind in ("", "cpu"):
        return None
    _check(kind)
    return HWAccel(kind, allow_software_fallback=True)


@cache
def _check(kind: str) -> None:
    if kind not in (kinds := hwdevices_available()):
        known = ", ".join(["cpu", *kinds])
        raise UsageError(f"{_VARIABLE} is {kind!r}, but this build of PyAV has only {known}.")
    try:
        codec = av.CodecContext.create("h264", "r", HWAccel(kind, allow_software_fallback=False))
        cause = "" if getattr(codec, "is_hwaccel", False) else "it has no H.264 decoder"
    except av.FFmpegError as error:
        cause = cause_of(error)
    except RuntimeError:
        cause = "it has no H.264 decoder"
    if cause:
        raise UsageError(
            f"{_VARIABLE} is {kind!r}, which cannot be used here ({cause}). "
            "Check the device and its driver, or unset it."
        )
