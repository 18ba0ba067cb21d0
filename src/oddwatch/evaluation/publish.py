"""An evaluation's folder: the report, the figures, and the scores."""

import csv
import io
import json
import math
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.evaluation import metrics
from oddwatch.evaluation.dataset import runs_of
from oddwatch.evaluation.evaluation import Evaluation
from oddwatch.evaluation.figures import counted_scores
from oddwatch.events.samples import ALARM_LEVEL
from oddwatch.export.drawing import with_heat
from oddwatch.export.tables import as_cell
from oddwatch.footage.discover import STORE_NAME
from oddwatch.frontend.page import data_url, render
from oddwatch.store.folder import OwnedFolder, owned_folder
from oddwatch.video.stills import still, to_jpeg

_FILES = ("report.html", "evaluation.json", "scores.csv")
_CASES_SHOWN = 4
_MAX_POINTS = 1500
_CASE_KINDS = (
    ("found", -1, "Best cases: anomalies that scored highest"),
    ("missed", 1, "Worst misses: the middle of an anomaly, scored lowest"),
    ("false", -1, "Worst false alarms: normal frames that scored highest"),
)


def evaluation_folder(path: Path) -> AbstractContextManager[OwnedFolder]:
    if (path / STORE_NAME).exists():
        raise OddwatchError(f"{path} holds the results of a scan. Choose another folder.")
    return owned_folder(path, _FILES)


def publish(evaluation: Evaluation, folder: OwnedFolder) -> None:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(("clip", "frame", "score"))
    for test, trial in zip(evaluation.dataset.test, evaluation.trials[0], strict=True):
        scores = enumerate(trial.scores.tolist())
        writer.writerows(
            (as_cell(test.name), n, "" if math.isnan(s) else f"{s:.9g}") for n, s in scores
        )
    page = render("evaluation", f"oddwatch: {evaluation.dataset.name}", _page_data(evaluation))
    contents = (page, json.dumps(evaluation.summary(), indent=2), table.getvalue())
    folder.publish({name: [text.encode()] for name, text in zip(_FILES, contents, strict=True)})


def _page_data(evaluation: Evaluation) -> dict[str, Any]:
    truth = np.concatenate([truth.counted_labels for truth in evaluation.truths])
    grid = np.linspace(0, 1, 401)
    curves = [
        metrics.roc(truth, np.concatenate(counted_scores(t, evaluation.truths)))
        for t in evaluation.trials
    ]
    return {
        "dataset": evaluation.dataset.name,
        "table": evaluation.table(),
        "notes": evaluation.notes,
        "conclusions": evaluation.conclusions(),
        "roc": [grid.tolist(), *(np.interp(grid, *curve).round(4).tolist() for curve in curves)],
        "has_alarm_level": evaluation.results[0].alarms is not None,
        "clips": [_clip_data(evaluation, number) for number in range(len(evaluation.truths))],
        "cases": [
            {"title": title, "cases": _cases(evaluation, kind, sign)}
            for kind, sign, title in _CASE_KINDS
        ],
    }


def _clip_data(evaluation: Evaluation, number: int) -> dict[str, Any]:
    truth = evaluation.truths[number]
    starts = np.arange(0, len(truth.times_s), math.ceil(len(truth.times_s) / _MAX_POINTS))
    return {
        "name": evaluation.dataset.test[number].name,
        "times": truth.times_s[starts].round(3).tolist(),
        "scores": np.fmax.reduceat(evaluation.trials[0][number].scores, starts).round(5).tolist(),
        "truth": [truth.times_s[list(run)].tolist() for run in runs_of(truth.is_anomalous)],
    }


def _cases(evaluation: Evaluation, kind: str, sign: int) -> list[dict[str, Any]]:
    found = [
        (n, trial.cases[kind])
        for n, trial in enumerate(evaluation.trials[0])
        if kind in trial.cases
    ]
    if kind == "missed" and evaluation.results[0].alarms is not None:
        found = [(number, case) for number, case in found if case.score < ALARM_LEVEL]
    cases = []
    for number, case in sorted(found, key=lambda pair: sign * pair[1].score)[:_CASES_SHOWN]:
        picture = still(evaluation.clips[number], case.time_s)
        pair = cv2.resize(
            np.vstack((picture, with_heat(picture, case.heat))),
            None,
            fx=0.65,
            fy=0.65,
            interpolation=cv2.INTER_AREA,
        )
        caption = (
            f"{evaluation.dataset.test[number].name} at {case.time_s:.1f} s: score {case.score:.2f}"
        )
        cases.append({"picture": data_url(to_jpeg(pair)), "caption": caption})
    return cases
