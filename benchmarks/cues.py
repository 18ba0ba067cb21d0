"""What each cue adds, and how the cues' settings do on a scene that had no say in them.

python -m benchmarks.cues
"""

from dataclasses import replace
from functools import cache

import numpy as np

import oddwatch
from benchmarks.common import SCENES, data, figures, percent, run, write_table
from oddwatch.analysis.pipeline import Pipeline
from oddwatch.detectors.scene.detector import Scene
from oddwatch.evaluation import metrics
from oddwatch.evaluation.layouts import open_dataset
from oddwatch.video import reader
from oddwatch.video.frames import Frame

LEVELS = (0.7, 1.0, 1.4)  # times a cue's own
STEEPNESSES = (1, 2, 3)


def raw_scores(model, path, fps):
    """For each frame, its time and each cue's raw score."""
    pipeline, raw, rows = Pipeline(model, with_heat=True), [0.0] * (1 + len(model.reasons)), []
    for frame in reader.read(reader.probe(path, fps), model.frame_spec):
        if isinstance(frame, Frame):
            observed = pipeline.observing.push(frame, frame.time_s)
            raw = pipeline.score(frame, observed).raw or raw  # a skipped frame repeats
            rows.append([frame.time_s, *raw[1:]])
    return np.array(rows)


@cache
def measured(scene):
    dataset = open_dataset(data() / SCENES[scene])
    model = oddwatch.learn(dataset.scenes[0].train, fps=dataset.fps)
    raws = [raw_scores(model, clip.path, dataset.fps) for clip in dataset.test]
    truths = [clip.truth(raw[:, 0]) for clip, raw in zip(dataset.test, raws, strict=True)]
    columns = dict(zip(Scene.cues, np.concatenate(raws).T[1:], strict=True))
    return model, columns, np.concatenate(truths)


@cache
def scores(scene, name, cue):
    model, columns, _ = measured(scene)
    scales = model.profile.calibration.scales(
        {**Scene.cues, name: cue}, model.false_alarms_per_hour
    )
    return np.vectorize(scales[name], otypes=[float])(columns[name])


def auc(scene, cues):
    highest = np.max([scores(scene, name, cue) for name, cue in cues.items()], axis=0)
    return metrics.auc(measured(scene)[2], highest)


def chosen(scenes):
    """Each cue's level and steepness in turn, for the best mean AUC. Ties keep what there is."""
    cues = dict(Scene.cues)
    for name, own in Scene.cues.items():
        options = [
            replace(own, min_level=own.min_level * k, steepness=s)
            for k in LEVELS
            for s in STEEPNESSES
        ]
        cues[name] = max(
            [own, *options],
            key=lambda cue: sum(auc(scene, {**cues, name: cue}) for scene in scenes),
        )
    return cues


def added() -> dict:
    without = {name: {n: cue for n, cue in Scene.cues.items() if n != name} for name in Scene.cues}
    return {
        name: [auc(scene, Scene.cues) - auc(scene, rest) for scene in SCENES]
        for name, rest in without.items()
    }


def left_out() -> dict:
    return {
        "The defaults": [auc(scene, Scene.cues) for scene in SCENES],
        "Chosen on all scenes": [auc(scene, chosen(SCENES)) for scene in SCENES],
        "Chosen on the other six": [
            auc(scene, chosen(SCENES.keys() - {scene})) for scene in SCENES
        ],
    }


if __name__ == "__main__":
    run("cues", {"added": added, "left out": left_out})
    known, page = figures("cues"), "docs/accuracy.md"
    rows = [
        [f"`{name}`", *(f"{100 * gain:+z.1f}" for gain in row)]
        for name, row in known["added"].items()
    ]
    write_table(page, "cues", [["Points of live AUC added by", *SCENES], *rows])
    rows = [[name, *map(percent, row)] for name, row in known["left out"].items()]
    write_table(page, "left-out", [["Live AUC, with levels", *SCENES], *rows])
