"""Every detector on every scene, and the papers' presets and ablations.

    python -m benchmarks.accuracy [PATTERN]

PATTERN picks runs by name, like 'scene' or 'memae.*Avenue'. The rest keep their figures.
"""

from dataclasses import asdict
from functools import partial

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
CRAE_ON_CROPS = "crae preset=paper crop=51 batch=4 steps=900"
MEMAE_ON_CROPS = "memae preset=paper crop=67 batch=16 steps=6000 learning_rate=0.001"
PAPER_RUNS = {
    f"{CRAE_ON_CROPS} on Ped2": "95.6",
    f"{CRAE_ON_CROPS} on Ped1": "-",
    f"{CRAE_ON_CROPS} on Avenue": "-",
    f"{MEMAE_ON_CROPS} on Avenue": "85.7",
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
    return list(dict.fromkeys([*names, *PAPER_RUNS]))


def measure(name: str) -> dict:
    entrant, scene = name.split(" on ")
    detector, *pairs = entrant.split()
    settings = dict(pair.split("=") for pair in pairs)
    result = asdict(
        oddwatch.evaluate(data() / SCENES[scene], detector=detector, settings=settings).results[0]
    )
    if registry.create(detector).prefers_gpu:
        import torch

        result["threads"] = torch.get_num_threads()
    return result


def auc(name: str) -> str:
    return percent(figures("accuracy").get(name, {}).get("frame_auc"))


def spread(entrant: str, scene: str) -> str:
    known = figures("accuracy")
    names = [f"{seeded(entrant, seed)} on {scene}" for seed in SEEDS]
    if not all(name in known for name in names):
        return "not measured"
    aucs = [known[name]["frame_auc"] for name in names]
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


def write_papers_page() -> None:
    page = "docs/papers.md"
    rows = [["Paper preset", "Data", "Learning", *PROTOCOLS.values(), "The paper"]]
    for name, claim in PAPER_RUNS.items():
        if name not in figures("accuracy"):
            continue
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


if __name__ == "__main__":
    run("accuracy", {name: partial(measure, name) for name in runs()})
    write_accuracy_page()
    write_papers_page()
