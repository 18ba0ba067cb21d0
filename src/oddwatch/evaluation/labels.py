"""The tables that people bring: their own labels, and someone else's scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oddwatch.arrays import Array
from oddwatch.evaluation.dataset import ClipNames, Label, TestClip
from oddwatch.evaluation.tables import Row, TableError, read_table


def read_labels(file: Path, paths: Sequence[Path]) -> list[TestClip]:
    names = ClipNames(paths)
    labels: list[list[Label]] = [[] for _ in paths]
    layouts = [
        ("clip", "first_frame", "last_frame"),
        ("clip", "start", "end"),
        ("clip", "start_s", "end_s"),
    ]
    for row in read_table(file, *layouts):
        number = _clip_number(row, names, paths)
        _, first_column, last_column = row.cells
        if not row.cells[first_column] and not row.cells[last_column]:
            continue  # a clip listed as all normal
        in_seconds = first_column != "first_frame"
        read = row.seconds if in_seconds else row.frame
        first, last = read(first_column), read(last_column)
        if last < first:
            raise row.error(f"it ends at {row.cells[last_column]}, before it starts")
        labels[number].append(Label(first, last, f"{file}, line {row.line}", in_seconds))
    stems = [path.stem for path in paths]
    return [
        TestClip(
            path.stem if stems.count(path.stem) == 1 else f"{path.parent.name}/{path.name}",
            path,
            tuple(own),
        )
        for path, own in zip(paths, labels, strict=True)
    ]


def read_scores(file: Path, clips: Sequence[TestClip], frame_counts: Sequence[int]) -> list[Array]:
    """For each clip, a score for each frame; NaN where the file has none."""
    paths = [clip.path for clip in clips]
    names = ClipNames(paths)
    scores = [np.full(count, np.nan) for count in frame_counts]
    for row in read_table(file, ("clip", "frame", "score"), ("source", "frame", "score")):
        row.cells.setdefault("clip", Path(row.cells.get("source", "")).name)  # a scan's own file
        own, frame, score = (
            scores[_clip_number(row, names, paths)],
            row.frame("frame"),
            row.number("score"),
        )
        if frame >= len(own):
            raise row.error(
                f"{row.cells['clip']} has no frame {frame}; its last is "
                f"{len(own) - 1}, counted from 0"
            )
        if np.isinf(score):
            raise row.error("the score is infinite")
        if not np.isnan(own[frame]) and own[frame] != score:
            raise row.error(f"frame {frame} of {row.cells['clip']} already has another score")
        own[frame] = score
    if all(np.isnan(own).all() for own in scores):
        raise TableError(f"{file} holds no scores.")
    return scores


def _clip_number(row: Row, names: ClipNames, paths: Sequence[Path]) -> int:
    name = row.cells["clip"]
    found = names.find(name)
    if not found:
        some = ", ".join(path.stem for path in paths[:4]) + (", ..." if paths[4:] else "")
        raise row.error(f"there is no test clip named {name!r} (there are {some})")
    if found[1:]:
        raise row.error(f"{name!r} could be {paths[found[0]]} or {paths[found[1]]}")
    return found[0]
