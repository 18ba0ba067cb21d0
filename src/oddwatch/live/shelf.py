"""A live camera's current model, and a daily copy to roll back to."""

from datetime import date
from pathlib import Path

from oddwatch.model.file import (
    check_replaceable,
    fingerprint,
    is_model_file,
    load_model,
    save_model,
)
from oddwatch.model.model import Model
from oddwatch.paths import slug
from oddwatch.results.store import Store, set_setting, setting

KEPT_DAYS = 14


class Shelf:
    def __init__(self, site: Path, camera: str) -> None:
        self._camera = camera
        self.path = site / f"{slug(camera)}.model"
        self._earlier = site / "models" / slug(camera)
        check_replaceable(self.path)

    def open(self, store: Store, given: Model | None, trusted: str | None) -> Model | None:
        """What was learned here goes on, unless a different model is given than last time."""
        key = f"given {self._camera}"
        if given and setting(store, key) != fingerprint(given):
            self.retire()
            save_model(given, self.path)
            set_setting(store, key, fingerprint(given))
        return load_model(self.path, trusted=trusted) if self.path.exists() else None

    def save(self, model: Model, today: date) -> None:
        daily = self._earlier / f"{today.isoformat()}.model"
        if not daily.exists():
            save_model(model, daily)
            for old in sorted(filter(is_model_file, self._earlier.glob("????-??-??.model")))[
                :-KEPT_DAYS
            ]:
                old.unlink()
        save_model(model, self.path)

    def retire(self) -> None:
        if self.path.exists():
            self._earlier.mkdir(parents=True, exist_ok=True)
            self.path.replace(self._earlier / f"replaced-{int(self.path.stat().st_mtime)}.model")
