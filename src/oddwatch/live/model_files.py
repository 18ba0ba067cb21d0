"""A live camera's current model, and a daily copy to roll back to."""

import logging
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

from oddwatch.detectors import registry
from oddwatch.errors import ModelError
from oddwatch.live.site import Writing
from oddwatch.model.file import (
    DamagedModelError,
    fingerprint,
    is_model_file,
    load_model,
    save_model,
)
from oddwatch.model.model import Model
from oddwatch.model.zones import Zones
from oddwatch.paths import as_text, slug
from oddwatch.store.database import Store, set_setting, setting

KEPT_DAYS = 14
_DAILY = "????-??-??.model"

log = logging.getLogger(__name__)


class ModelFiles:
    def __init__(self, site: Path, camera: str) -> None:
        self._camera = camera
        self.path = site / f"{slug(camera)}.model"
        self._earlier = site / "models" / slug(camera)

    def open(
        self, store: Store, writer: Writing, given: Model | None, detector: str | None
    ) -> Model | None:
        """What was learned here goes on, unless another model or detector is given than before."""
        key = f"given {self._camera}"
        if given and setting(store, key) != fingerprint(given):
            self.retire()
            save_model(given, self.path)
            writer.write(key, partial(set_setting, name=key, value=fingerprint(given)))
        if (model := self._latest_whole(detector, given)) is None:
            return None
        is_own = model.profile.origin.sources == (self._camera,)
        wanted = detector or (registry.DEFAULT if is_own and not given else None)
        if wanted and registry.name_of(wanted) != model.detector_name:
            log.info("%s: the detector is now %s, so it learns afresh.", self._camera, wanted)
            self.retire()
            return None
        # The zones that it learned under were the configuration's, which may since have changed.
        return model.revised(zones=Zones()) if is_own else model

    def _latest_whole(self, detector: str | None, given: Model | None) -> Model | None:
        if not self.path.exists():
            return None
        try:
            return load_model(self.path, trusted=detector)
        except DamagedModelError as error:
            log.warning("%s It is set aside in %s.", error, as_text(self._earlier))
        self.retire()
        for path in sorted(self._earlier.glob(_DAILY), reverse=True):
            with suppress(ModelError):
                given = load_model(path, trusted=detector)
                break
        if given:
            save_model(given, self.path)
        return given

    def save(self, model: Model, today: date) -> None:
        daily = self._earlier / f"{today.isoformat()}.model"
        if not daily.exists():
            save_model(model, daily)
            for old in sorted(filter(is_model_file, self._earlier.glob(_DAILY)))[:-KEPT_DAYS]:
                old.unlink()
        save_model(model, self.path)

    def retire(self, token: str = "") -> None:
        if self.path.exists():
            self._earlier.mkdir(parents=True, exist_ok=True)
            name = f"replaced-{token or self.path.stat().st_mtime_ns}.model"
            self.path.replace(self._earlier / name)

    def restore(self, token: str) -> bool:
        """Whether there was a model retired under that token."""
        if is_there := (retired := self._earlier / f"replaced-{token}.model").exists():
            self.retire()
            retired.replace(self.path)
        return is_there
