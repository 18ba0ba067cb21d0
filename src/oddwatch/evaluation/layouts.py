"""Recognising UCSD, Avenue, ShanghaiTech and the plain layout."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
from PIL import Image

from oddwatch.arrays import Array
from oddwatch.errors import UsageError
from oddwatch.evaluation.dataset import DataSet, DataSetError, Label, Scene, TestClip, runs_of
from oddwatch.evaluation.labels import read_labels
from oddwatch.footage.discover import discover, probe_candidate
from oddwatch.video.framefolder import numbered_pictures

# Training and test clips in each official release.
_OFFICIAL = {
    "UCSD Ped1": (34, 36),
    "UCSD Ped2": (16, 12),
    "CUHK Avenue": (16, 21),
    "ShanghaiTech": (330, 107),
}


def open_dataset(root: Path, *, camera: str = "each", fps: float | None = None) -> DataSet:
    """`camera` is for ShanghaiTech: a model for `each`, one for `all`, or one camera's number."""
    if not root.is_dir():
        raise DataSetError(f"{root} is not a folder.")
    if _child(root, "training") and (testing := _child(root, "testing")):
        return _shanghaitech(root, testing, camera)
    if camera != "each":
        raise UsageError("--camera is for ShanghaiTech, which this is not.")
    train, test = _child(root, "train"), _child(root, "test")
    if test and (labels := _child(root, "labels.csv")):
        paths = _clips(test)
        scene = Scene((train,) if train else (), tuple(read_labels(labels, paths)))
        return DataSet(root.resolve().name, (scene,), fps)
    if test and (script := next(iter(sorted(test.glob("[!.]*.m"))), None)):
        return _ucsd(train, test, script)
    for folder in (root, *sorted(path for path in root.iterdir() if path.is_dir())):
        if videos := _child(folder, "testing_videos"):
            return _avenue(root, folder, videos)
    inner = ", ".join(sorted(path.parent.parent.name for path in root.glob("*/Test/[!.]*.m")))
    raise DataSetError(
        f"{root} holds several data sets; name one of {inner}."
        if inner
        else f"{root} is not a data set that oddwatch knows. It needs train/, test/ and "
        "labels.csv, or the layout of UCSD, Avenue or ShanghaiTech."
    )


def _ucsd(train: Path | None, test: Path, script: Path) -> DataSet:
    name = "UCSD Ped2" if "2" in script.stem else "UCSD Ped1"
    lines = re.findall(r"^[^%\n]*gt_frame\s*=\s*\[([^\]]*)\]", script.read_text("latin-1"), re.M)
    clips = []
    for path in _clips(test):
        number = _number(path)
        if not 1 <= number <= len(lines):
            raise DataSetError(f"{script} has no label for {path.name}.")
        origin = f"{script}, entry {number}"
        ranges = re.findall(r"(\d+)\s*:\s*(\d+)", lines[number - 1])
        labels = tuple(Label(int(first) - 1, int(last) - 1, origin) for first, last in ranges)
        masks = test / f"{path.stem}_gt"
        clips.append(
            TestClip(
                path.stem, path, labels, partial(_picture_masks, masks) if masks.is_dir() else None
            )
        )
    return _official(name, [Scene(tuple(_clips(train)), tuple(clips))], fps=10)


def _avenue(root: Path, folder: Path, videos: Path) -> DataSet:
    places = (
        folder,
        root,
        *root.glob("ground_truth*"),
        *root.resolve().parent.glob("ground_truth*"),
    )
    masks = next(filter(None, (_child(place, "testing_label_mask") for place in places)), None)
    if masks is None:
        raise DataSetError(
            f"{root} lacks testing_label_mask, which Avenue ships as ground_truth_demo."
        )
    clips = []
    for path in _clips(videos):
        file = masks / f"{_number(path)}_label.mat"
        flags = np.array([mask.any() for mask in _matlab_masks(file)])
        clips.append(
            TestClip(path.stem, path, _flag_labels(flags, file), partial(_matlab_masks, file))
        )
    train = tuple(_clips(_child(folder, "training_videos")))
    return _official("CUHK Avenue", [Scene(train, tuple(clips))], fps=25)


def _shanghaitech(root: Path, testing: Path, camera: str) -> DataSet:
    train = _clips(_child(root / "training", "videos"))
    paths = _clips(_child(testing, "frames"))
    for file in sorted((testing / "test_frame_mask").glob("[!.]*.npy")):
        if file.stem not in {path.stem for path in paths}:
            raise DataSetError(
                f"{file} labels a clip {file.stem}, which is not in {testing / 'frames'}."
            )
    clips = []
    for path in paths:
        file, masks = (
            testing / kind / f"{path.stem}.npy" for kind in ("test_frame_mask", "test_pixel_mask")
        )
        labels = _flag_labels(_array(file), file)
        clips.append(
            TestClip(path.stem, path, labels, partial(_array, masks) if masks.exists() else None)
        )
    whole = _official("ShanghaiTech", [Scene(tuple(train), tuple(clips))], fps=24)
    if camera == "all":
        return whole
    cameras = sorted({clip.name[:2] for clip in clips})
    if camera != "each" and camera.zfill(2) not in cameras:
        raise UsageError(
            f"--camera takes each, all, or one of {', '.join(cameras)}; got {camera!r}."
        )
    scenes = tuple(
        Scene(
            tuple(p for p in train if p.name[:2] == one),
            tuple(c for c in clips if c.name[:2] == one),
        )
        for one in (cameras if camera == "each" else [camera.zfill(2)])
    )
    name = whole.name if camera == "each" else f"{whole.name}, camera {camera.zfill(2)}"
    return DataSet(name, scenes, whole.fps, whole.notes, whole.is_complete)


def _official(name: str, scenes: Sequence[Scene], *, fps: float) -> DataSet:
    have = (sum(len(s.train) for s in scenes), sum(len(s.test) for s in scenes))
    is_complete = all(count >= full for count, full in zip(have, _OFFICIAL[name], strict=True))
    note = (
        f"This copy of {name} is incomplete: {have[0]} of {_OFFICIAL[name][0]} training clips and "
        f"{have[1]} of {_OFFICIAL[name][1]} test clips. Do not compare with published figures."
    )
    return DataSet(name, tuple(scenes), fps, [] if is_complete else [note], is_complete)


def _child(folder: Path, name: str) -> Path | None:
    entries: Iterable[Path] = sorted(folder.iterdir()) if folder.is_dir() else ()
    return next((path for path in entries if path.name.lower() == name), None)


def _clips(folder: Path | None) -> list[Path]:
    if folder is None or not any(folder.iterdir()):
        return []
    return [c.path for c in discover([folder]) if c.claims_to_be_video or probe_candidate(c, None)]


def _number(path: Path) -> int:
    return int(re.sub(r"\D", "", path.stem) or 0)


def _flag_labels(flags: Sequence[Array] | Array, file: Path) -> tuple[Label, ...]:
    return tuple(Label(first, last, str(file)) for first, last in runs_of(np.asarray(flags) > 0))


def _picture_masks(folder: Path) -> list[Array]:
    try:
        return [np.asarray(Image.open(path).convert("L")) > 0 for path in numbered_pictures(folder)]
    except OSError as error:
        raise DataSetError(f"A mask in {folder} cannot be read: {error}.") from error


def _matlab_masks(file: Path) -> list[Array]:
    try:
        return list(scipy.io.loadmat(file)["volLabel"].ravel())
    except (OSError, ValueError, KeyError, scipy.io.matlab.MatReadError) as error:
        raise DataSetError(f"{file} is missing, or holds no volLabel.") from error


def _array(file: Path) -> Sequence[Array]:
    try:
        array: Sequence[Array] = np.load(file, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise DataSetError(f"{file} is missing, or is not an array.") from error
    return array
