"""oddwatch demo: draw a street, learn it, and scan footage with planted anomalies."""

from pathlib import Path
from tempfile import TemporaryDirectory

from oddwatch.demo import scenarios
from oddwatch.demo.camera import Camera
from oddwatch.progress import OnProgress, Progress, ignore_progress
from oddwatch.scanning.scan import scan
from oddwatch.store.folder import owned_folder
from oddwatch.store.results import Results
from oddwatch.training.learn import learn

PLANTED = (
    (8.0, "someone runs", scenarios.runner),
    (20.0, "a cart drives along the pavement", scenarios.cart),
    (40.0, "someone walks on the lawn", scenarios.trespasser),
    (54.0, "someone leaves a bag", lambda start_s: scenarios.left_bag(start_s, stay_s=22)),
)
_NORMAL_S, _ODD_S = 120.0, 90.0
_CAMERA = Camera(fps=12.5)


def demo(folder: Path, *, seed: int = 1, on_progress: OnProgress = ignore_progress) -> Results:
    planted = [sprite for start_s, _, plant in PLANTED for sprite in plant(start_s)]
    films = {
        "normal.mp4": (scenarios.walkers(_NORMAL_S, seed=seed), _NORMAL_S),
        "later.mp4": (scenarios.walkers(_ODD_S, seed=seed + 1) + planted, _ODD_S),
    }
    with owned_folder(folder, films) as owned, TemporaryDirectory() as drafts:
        for number, (name, (sprites, duration_s)) in enumerate(films.items()):
            on_progress(Progress("Drawing a street", number, len(films), "clips"))
            path = _CAMERA.record(Path(drafts, name), sprites, duration_s, seed=seed + number)
            owned.publish({name: [path.read_bytes()]})
        on_progress(Progress("Drawing a street", len(films), len(films), "clips"))
    learn(folder / "normal.mp4", folder / "street.model", on_progress=on_progress)
    return scan(
        folder / "later.mp4",
        folder / "results",
        model=folder / "street.model",
        on_progress=on_progress,
    )
