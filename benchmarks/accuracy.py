"""Every detector on every scene, and the papers' presets and ablations.

    python -m benchmarks.accuracy [PATTERN]

PATTERN picks runs by name, like 'scene' or 'memae.*Avenue'. The rest keep their figures.
"""

import re
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

import oddwatch
from benchmarks.common import SCENES, data, figures, percent, run, write_table
from oddwatch.detectors import registry
from oddwatch.wording import counted

DETECTORS = ("scene", "hybrid", "crae", "memae", "difference")
NETWORK_SCENES = ("Ped2", "Ped1", "Avenue", "falls-bedroom")
SEEDS = (0, 1, 2)
ABLATED_SCENES = ("Avenue",)
ABLATIONS = {
    "`crae`": "crae",
    "`crae`, no attention": "crae attention=false",
    "`memae`": "memae",
    "`memae`, no memory": "memae memory_size=0",
    "`hybrid`": "hybrid",
    "`hybrid`, no attention": "hybrid attention=false",
    "`hybrid`, no memory": "hybrid memory_size=0",
    "`memae`, all but untrained": "memae steps=1",
}
MEMORY_SIZES = (100, 1000, 2000)
CRAE_ON_CROPS = "crae preset=paper crop=51 batch=4 steps=900"
MEMAE_ON_CROPS = "memae preset=paper crop=67 batch=16 steps=2000 learning_rate=0.001"
PAPER_RUNS = {
    f"{CRAE_ON_CROPS} on Ped2": "95.6",
    f"{CRAE_ON_CROPS} on Ped1": "-",
    f"{MEMAE_ON_CROPS} on Ped2": "-",
    f"{MEMAE_ON_CROPS} on Ped1": "-",
}
DETAILS = {"frame_auc_per_clip_scaled": "Offline AUC", "eer": "EER", "rbdc": "RBDC", "tbdc": "TBDC"}
PROTOCOLS = {
    "frame_auc": "Live",
    "frame_auc_per_clip_scaled": "Min-max",
    "frame_auc_equation_13": "Equation 13",
}


def seeded(entrant: str, seed: int) -> str:
    return f"{entrant} seed={seed}" if seed else entrant


def sized(size: int) -> str:
    return "memae" if size == 1000 else f"memae memory_size={size}"


def scenes_of(detector: str) -> list[str]:
    return list(SCENES if detector in ("scene", "difference") else NETWORK_SCENES)


def runs() -> list[str]:
    names = [f"{detector} on {scene}" for detector in DETECTORS for scene in scenes_of(detector)]
    names += [
        f"{seeded(entrant, seed)} on {scene}"
        for scene in ABLATED_SCENES[::-1]
        for seed in SEEDS
        for entrant in ABLATIONS.values()
    ]
    names += [f"{sized(size)} on Avenue" for size in MEMORY_SIZES]
    names += [f"scene on Ped1 {half}" for half in ("odd", "even")]
    return list(dict.fromkeys([*names, *PAPER_RUNS, "scene on Ped1 alone"]))


def measure(name: str) -> dict:
    entrant, place = name.split(" on ")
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


def auc(name: str) -> str:
    return percent(figures("accuracy")[name]["frame_auc"])


def spread(entrant: str, scene: str) -> str:
    known = figures("accuracy")
    aucs = [known[f"{seeded(entrant, seed)} on {scene}"]["frame_auc"] for seed in SEEDS]
    return f"{percent(sum(aucs) / len(aucs))} ({percent(min(aucs))} to {percent(max(aucs))})"


def write_accuracy_page() -> None:
    page = "docs/accuracy.md"
    rows = [
        [f"`{name}`", *(auc(f"{name} on {s}") if s in scenes_of(name) else "-" for s in SCENES)]
        for name in DETECTORS
    ]
    write_table(page, "live-auc", [["Live AUC", *SCENES], *rows])
    write_table("README.md", "live-auc", [["Live AUC", *SCENES], rows[0], rows[-1]])

    rows = [["`scene` on", "95% interval", *DETAILS.values(), "Events found", "False events"]]
    for scene in SCENES:
        result = figures("accuracy")[f"scene on {scene}"]
        alarms, interval = result["alarms"], result["frame_auc_interval"]
        spread = " to ".join(map(percent, interval)) if interval else "-"
        cells = [percent(result[name]) for name in DETAILS]
        found = f"{alarms['events_found']} of {alarms['events']}"
        rows.append([scene, spread, *cells, found, alarms["false_events"]])
    write_table(page, "scene-detail", rows)

    header = ["Odd test clips", "Even test clips", "All, with no model"]
    halves = [auc(f"scene on Ped1 {variant}") for variant in ("odd", "even", "alone")]
    write_table(page, "ped1-halves", [header, halves])


def write_papers_page() -> None:
    page = "docs/papers.md"
    rows = [["Paper preset", "Data", "Learning", *PROTOCOLS.values(), "The paper"]]
    for name, claim in PAPER_RUNS.items():
        result, (network, *_, scene) = figures("accuracy")[name], name.split()
        cost = f"{result['training_s']:.0f} s on {counted(result['threads'], 'core')}"
        cells = [percent(result[protocol]) for protocol in PROTOCOLS]
        rows.append([f"`{network}`", scene, cost, *cells, claim])
    write_table(page, "claims", rows)

    rows = [
        [label, *(spread(a, scene) for scene in ABLATED_SCENES)] for label, a in ABLATIONS.items()
    ]
    write_table(
        page, "ablations", [["Live AUC: mean (range) of three seeds", *ABLATED_SCENES], *rows]
    )
    row = ["`memae` on Avenue", *(auc(f"{sized(size)} on Avenue") for size in MEMORY_SIZES)]
    write_table(page, "memory-sizes", [["Slots", *MEMORY_SIZES], row])


if __name__ == "__main__":
    run("accuracy", {name: partial(measure, name) for name in runs()})
    write_accuracy_page()
    write_papers_page()
