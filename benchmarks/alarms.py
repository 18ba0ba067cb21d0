"""The promise of the alarm level, and hours of empty night.

python -m benchmarks.alarms [PATTERN]
"""

from dataclasses import replace
from functools import cache

import numpy as np

import oddwatch
from benchmarks.common import WORK, figures, run, write_table
from oddwatch.analysis.pipeline import Pipeline
from oddwatch.demo import scenarios
from oddwatch.demo.camera import Camera
from oddwatch.events.builder import EventBuilder
from oddwatch.events.samples import Block
from oddwatch.events.tracks import Paths
from oddwatch.video import reader
from oddwatch.video.frames import Span

CAMERA = Camera(width=368, height=208, fps=5)
RATES = (20, 6, 2)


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


def promise(hours: float = 3) -> dict:
    model = oddwatch.learn(filmed("walkers-a", CAMERA, varied_walkers(hours, 1), hours))
    footage = filmed("walkers-bb", CAMERA, varied_walkers(hours, 2), hours)
    # One pass serves all rates, since they differ only in how regions are scaled.
    loosest, cues = model.with_alarm(None, max(RATES)), list(model.reasons)
    pipeline, paths, samples = Pipeline(loosest), Paths(), []
    for frame, _ in reader.pictures(reader.probe(footage), model.frame_spec, Span()):
        sample = pipeline.score(frame, pipeline.observing.push(frame, frame.time_s))
        paths.add(sample)
        samples.append(replace(sample, positions=()))
    observed = {}
    for rate in RATES:
        block, scales = Block.of(samples), model.with_alarm(None, rate).scales
        for number, cue in enumerate(cues):
            own = block.regions["cue"] == number
            raw = loosest.scales[cue].raw(block.regions["score"][own])
            block.regions["score"][own] = list(map(scales[cue], raw.tolist()))
        builder = EventBuilder(model.reasons, cache(paths.track))
        events = builder.push(block) + builder.finish()
        observed[str(rate)] = sum(event.kind == "unusual" for event in events) / hours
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


if __name__ == "__main__":
    run("alarms", {"promise": promise, "night": night})
    write_tables()
