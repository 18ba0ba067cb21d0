"""Every detector on every scene, and the papers' presets and ablations.

    python -m benchmarks.accuracy [PATTERN]

PATTERN picks runs by name, like 'scene' or 'memae.*Avenue'. The rest keep their figures.
"""

import re
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import oddwatch
from benchmarks.common import SCENES, data, figures, percent, record, write_table
from oddwatch.detectors import registry

DETECTORS = ("scene", "hybrid", "crae", "memae", "difference")
MEMORY_SIZES = (0, 100, 500, 1000, 2000)
PAPER_MINUTES = 8
ABLATIONS = {
    "`crae`": "crae",
    "`crae`, no attention": "crae attention=false",
    "`hybrid`": "hybrid",
    "`hybrid`, no attention": "hybrid attention=false",
    "`hybrid`, no memory": "hybrid memory_size=0",
}
PAPER_RUNS = {
    f"crae preset=paper minutes={PAPER_MINUTES} on Ped2": "95.6",
    f"memae preset=paper minutes={PAPER_MINUTES} on Ped2": "-",
    f"memae preset=paper minutes={PAPER_MINUTES} on Avenue": "85.7",
    "crae on Ped2": "95.6",
    "memae on Ped2": "-",
    "memae on Avenue": "85.7",
    "hybrid on Ped2": "-",
    "hybrid on Avenue": "-",
}


def memae(size: int) -> str:
    return "memae" if size == 1000 else f"memae memory_size={size}"


def runs() -> list[str]:
    names = [f"{detector} on {scene}" for detector in DETECTORS for scene in SCENES]
    names += [f"{run} on {scene}" for run in ABLATIONS.values() for scene in ("Ped2", "Ped1")]
    names += [f"{memae(n)} on {scene}" for n in MEMORY_SIZES for scene in ("Ped2", "Avenue")]
    names += [f"scene on Ped1 {half}" for half in ("odd", "even")]
    return list(dict.fromkeys([*names, *PAPER_RUNS, "scene on Ped1 alone"]))


def measure(run: str) -> dict:
    entrant, place = run.split(" on ")
    (detector, *pairs), (scene, *variant) = entrant.split(), place.split()
    settings = dict(pair.split("=") for pair in pairs)
    with tempfile.TemporaryDirectory() as folder:
        dataset, options = data() / SCENES[scene], {"detector": detector, "settings": settings}
        if variant == ["alone"]:  # the model that a scan with none would learn
            options = {"model": oddwatch.learn(dataset / "Test")}
        elif variant:
            dataset = half_of_ucsd(dataset, Path(folder), odd=variant == ["odd"])
        result = asdict(oddwatch.evaluate(dataset, **options).results[0])
    if registry.create(detector).prefers_gpu:
        import torch

        result["threads"] = torch.get_num_threads()
    return result


def half_of_ucsd(dataset: Path, folder: Path, *, odd: bool) -> Path:
    (folder / "Train").symlink_to(dataset.resolve() / "Train")
    (folder / "Test").mkdir()
    for path in (dataset / "Test").iterdir():
        number = re.match(r"Test(\d+)", path.name)
        if not number or int(number[1]) % 2 == odd:
            (folder / "Test" / path.name).symlink_to(path.resolve())
    return folder


def write_tables() -> None:
    known = figures("accuracy")

    def auc(run: str) -> str:
        return percent(known[run]["frame_auc"]) if run in known else "not run"

    rows = [[f"`{name}`", *(auc(f"{name} on {scene}") for scene in SCENES)] for name in DETECTORS]
    write_table("docs/accuracy.md", "live-auc", [["Live AUC", *SCENES], *rows])
    write_table("README.md", "live-auc", [["Live AUC", *SCENES], rows[0], rows[-1]])

    detail = [
        [
            "`scene` on",
            "95% interval",
            "Offline AUC",
            "EER",
            "RBDC",
            "TBDC",
            "Events found",
            "False events",
        ]
    ]
    for scene in SCENES:
        run = known[f"scene on {scene}"]
        alarms, interval = run["alarms"], run["frame_auc_interval"]
        cells = [
            percent(run[name]) for name in ("frame_auc_per_clip_scaled", "eer", "rbdc", "tbdc")
        ]
        spread = " to ".join(map(percent, interval)) if interval else "-"
        detail.append(
            [
                scene,
                spread,
                *cells,
                f"{alarms['events_found']} of {alarms['events']}",
                alarms["false_events"],
            ]
        )
    write_table("docs/accuracy.md", "scene-detail", detail)
    halves = [auc(f"scene on Ped1 {variant}") for variant in ("odd", "even", "alone")]
    write_table(
        "docs/accuracy.md",
        "ped1-halves",
        [["Odd test clips", "Even test clips", "All, with no model"], halves],
    )

    claims = [
        ["Network", "Preset", "Data", "Learning", "Live", "Min-max", "Equation 13", "The paper"]
    ]
    for name, claim in PAPER_RUNS.items():
        if run := known.get(name):
            cells = [
                percent(run[n])
                for n in ("frame_auc", "frame_auc_per_clip_scaled", "frame_auc_equation_13")
            ]
            cost = f"{run['training_s']:.0f} s on {run['threads']} core{'s' * (run['threads'] > 1)}"
            preset = "paper" if "paper" in name else "default"
            claims.append([f"`{name.split()[0]}`", preset, name.split()[-1], cost, *cells, claim])
    write_table("docs/papers.md", "claims", claims)
    rows = [
        [label, auc(f"{run} on Ped2"), auc(f"{run} on Ped1")] for label, run in ABLATIONS.items()
    ]
    write_table("docs/papers.md", "ablations", [["Live AUC", "Ped2", "Ped1"], *rows])
    rows = [
        [scene, *(auc(f"{memae(n)} on {scene}") for n in MEMORY_SIZES)]
        for scene in ("Ped2", "Avenue")
    ]
    write_table(
        "docs/papers.md",
        "memory-sizes",
        [["`memae`, live AUC", "No memory", *MEMORY_SIZES[1:]], *rows],
    )


if __name__ == "__main__":
    for name in runs():
        if re.search("".join(sys.argv[1:2]), name):
            record("accuracy", name, measure(name))
    write_tables()
