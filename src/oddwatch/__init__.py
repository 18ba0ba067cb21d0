"""Learn what is normal for a fixed camera, and see the moments that are not.

Names load when first used, so that importing oddwatch, or asking for --help, is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

_HOMES = {
    "detectors.contract": ("Cue", "Detector", "MergingDetector", "Observation"),
    "errors": ("FootageError", "ModelError", "OddwatchError", "UsageError"),
    "evaluation.evaluate": ("evaluate",),
    "events.event": ("Event",),
    "events.tracks": ("Track",),
    "footage.selection": ("Footage",),
    "training.learn": ("FootageWarning", "GapWarning", "learn"),
    "scanning.scan": ("scan",),
    "search.find": ("find",),
    "search.query": ("Found", "Match"),
    "export.summary": ("summary",),
    "live.watch": ("watch",),
    "model.file": ("load_model", "save_model"),
    "model.model": ("Model",),
    "model.zones": ("Zones",),
    "analysis.monitor": ("Monitor", "Region"),
    "store.results": ("Results",),
    "video.frames": ("FrameSpec",),
}
__all__ = [name for names in _HOMES.values() for name in names]

if TYPE_CHECKING:
    from oddwatch.analysis.monitor import Monitor as Monitor
    from oddwatch.analysis.monitor import Region as Region
    from oddwatch.detectors.contract import Cue as Cue
    from oddwatch.detectors.contract import Detector as Detector
    from oddwatch.detectors.contract import MergingDetector as MergingDetector
    from oddwatch.detectors.contract import Observation as Observation
    from oddwatch.errors import FootageError as FootageError
    from oddwatch.errors import ModelError as ModelError
    from oddwatch.errors import OddwatchError as OddwatchError
    from oddwatch.errors import UsageError as UsageError
    from oddwatch.evaluation.evaluate import evaluate as evaluate
    from oddwatch.events.event import Event as Event
    from oddwatch.events.tracks import Track as Track
    from oddwatch.export.summary import summary as summary
    from oddwatch.footage.selection import Footage as Footage
    from oddwatch.live.watch import watch as watch
    from oddwatch.model.file import load_model as load_model
    from oddwatch.model.file import save_model as save_model
    from oddwatch.model.model import Model as Model
    from oddwatch.model.zones import Zones as Zones
    from oddwatch.scanning.scan import scan as scan
    from oddwatch.search.find import find as find
    from oddwatch.search.query import Found as Found
    from oddwatch.search.query import Match as Match
    from oddwatch.store.results import Results as Results
    from oddwatch.training.learn import FootageWarning as FootageWarning
    from oddwatch.training.learn import GapWarning as GapWarning
    from oddwatch.training.learn import learn as learn
    from oddwatch.video.frames import FrameSpec as FrameSpec
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"oddwatch.{home}"), name)
        raise AttributeError(f"module 'oddwatch' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
