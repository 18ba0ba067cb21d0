"""The promise of the alarm level, hours of empty night, and what each cue adds.

python -m benchmarks.alarms [PATTERN]
"""

import tempfile
from dataclasses import replace

import numpy as np

import oddwatch
from benchmarks.common import SCENES, WORK, data, figures, run, write_table
from oddwatch.analysis.pipeline import Pipeline
from oddwatch.demo import scenarios
from oddwatch.demo.camera import Camera
from oddwatch.detectors.scene.detector import Scene
from oddwatch.evaluation import metrics
from oddwatch.evaluation.layouts import open_dataset
from oddwatch.video import reader
from oddwatch.video.frames import Frame

CAMERA = Camera(width=368, height=208, fps=5)
RATES = (60, 20, 6, 2)


def filmed(name: str, camera: Camera, sprites: list, hours: float):
    path = WORK / f"{name}.mp4"
    return path if path.exists() else camera.record(path, sprites, hours * 3600, seed=len(name))


def varied_walkers(hours: float, seed: int) -> list:
    """Their pace has a long tail, so that the fitted level decides and not the cue's minimum."""
    random = np.random.default_rng(seed)
    return [
        scenarios.crossing(
            w.start_s,
            w.route[0][2],
            rightward=w.route[0][1] < 0,
            pace=random.lognormal(0, 0.22),
            look=w.look,
        )
        for w in scenarios.walkers(hours * 3600, seed=seed, per_minute=5)
    ]


def raw_scores(model, path, fps=None):
    """For each frame, its time and each cue's raw score."""
    pipeline, raw, rows = Pipeline(model, with_heat=True), [0.0] * (1 + len(model.reasons)), []
    for frame in reader.read(reader.probe(path, fps), model.frame_spec):
        if isinstance(frame, Frame):
            observed = pipeline.observe(frame, frame.time_s, None, "")
            raw = pipeline.score(frame, observed).raw or raw  # a skipped frame repeats
            rows.append([frame.time_s, *raw[1:]])
    return np.array(rows)


def scores_of(model, raw, without=None):
    scales = [
        (n, np.vectorize(scale, otypes=[float]))
        for n, (name, scale) in enumerate(model.scales.items(), 1)
        if name != without
    ]
    return np.max([scale(raw[:, n]) for n, scale in scales], axis=0)


def promise(hours: float = 1.5) -> dict:
    model = oddwatch.learn(filmed("walkers-a", CAMERA, varied_walkers(hours, 1), hours))
    footage, observed = filmed("walkers-bb", CAMERA, varied_walkers(hours, 2), hours), {}
    for rate in RATES:
        with tempfile.TemporaryDirectory() as folder:
            options = {"model": model, "false_alarms_per_hour": rate, "clips": False}
            (camera,) = oddwatch.scan(footage, folder, **options).cameras
            observed[str(rate)] = camera.unusual_events / hours
    return observed


def night(hours: float = 2) -> dict:
    dark = replace(CAMERA, light=0.15, noise=4, fps=2)
    empty = filmed("night-empty", dark, [], hours)
    visited = filmed(
        "night-visited", dark, [scenarios.crossing(hours * 2000, 0.7, rightward=True)], hours
    )
    day = filmed("day", CAMERA, scenarios.walkers(600, seed=3), 1 / 6)
    models = {
        "No model": None,
        "A model of the empty night": oddwatch.learn(empty),
        "A model of day and night": oddwatch.learn([day, empty]),
    }
    rows = {}
    for number, (name, model) in enumerate(models.items()):
        events = oddwatch.scan(
            visited, WORK / f"night-results-{number}", model=model, clips=False
        ).events
        walker = [event for event in events if 0 <= event.start_s - hours * 2000 < 15]
        rows[name] = [
            f"{walker[0].peak_score:.1f}" if walker else "missed",
            len(events) - len(walker),
        ]
    return rows


def cues() -> dict:
    table = {name: [] for name in ("all", *Scene.cues)}
    for folder in SCENES.values():
        dataset = open_dataset(data() / folder)
        model = oddwatch.learn(dataset.scenes[0].train, fps=dataset.fps)
        raws = [raw_scores(model, clip.path, dataset.fps) for clip in dataset.test]
        truth = np.concatenate(
            [clip.truth(raw[:, 0]) for clip, raw in zip(dataset.test, raws, strict=True)]
        )
        for name, row in table.items():
            row.append(metrics.auc(truth, scores_of(model, np.concatenate(raws), without=name)))
    return table


def write_tables() -> None:
    known, page = figures("alarms"), "docs/accuracy.md"
    write_table(
        page,
        "promise",
        [
            ["False alarms an hour: asked", *RATES],
            ["Observed", *(f"{known['promise'][str(r)]:.1f}" for r in RATES)],
        ],
    )
    write_table(
        page,
        "night",
        [
            ["Scanned with", "The walker's score", "Other events"],
            *([name, *row] for name, row in known["night"].items()),
        ],
    )
    whole = known["cues"]["all"]
    rows = [
        [f"`{name}`", *(f"{100 * (a - b):+z.1f}" for a, b in zip(whole, row, strict=True))]
        for name, row in known["cues"].items()
        if name != "all"
    ]
    write_table(page, "cues", [["Points of live AUC added by", *SCENES], *rows])


if __name__ == "__main__":
    run("alarms", {"promise": promise, "night": night, "cues": cues})
    write_tables()
