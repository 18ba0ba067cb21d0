"""Each detector on Ped2, and the paper-size CR-AE."""

import numpy as np

import oddwatch
from benchmarks.common import WORK, data, write_table
from benchmarks.timing import ODDWATCH, cost, race, scan, seconds_of
from oddwatch.detectors import registry

DETECTORS = ("scene", "hybrid", "crae", "memae")
PED2_FRAMES = 2010


def ped2() -> dict:
    root, scans = data() / "UCSDped2", {}
    for name in DETECTORS:
        model, brief = WORK / f"ped2-{name}.model", [] if name == "scene" else ["--steps", 20]
        options = ["--fps", 10, "--detector", name, *brief, "-o", model]
        cost([*ODDWATCH, "learn", root / "Train", *options])
        scans[name] = scan(root / "Test", "--fps", 10, "-m", model, "--no-clips")
    return {name: [PED2_FRAMES / c.seconds, c.megabytes] for name, c in race(scans).items()}


def sliding() -> dict:
    """Paper-size CR-AE, as it scores against its plain form on each window."""
    import torch

    detector = registry.create("crae", {"preset": "paper", "device": "cpu"})
    network = detector.build().eval()
    frames = np.random.default_rng(0).integers(256, size=(20, 227, 227), dtype=np.uint8)
    stream = detector.scorer({f"network.{n}": t.numpy() for n, t in network.state_dict().items()})()

    def streamed() -> None:
        for number, frame in enumerate(frames):
            stream.push(oddwatch.Observation(number, frame))

    clip = torch.from_numpy(frames[None, :5, None] / np.float32(255))
    with torch.inference_mode():
        plain_s = seconds_of(lambda: [network(clip) for _ in range(5)], 3) / 5
    streamed()
    frame_s = seconds_of(streamed, 3) / len(frames)
    return {"frames_per_s": 1 / frame_s, "speed_up": plain_s / frame_s}


PARTS = {"ped2": ped2, "sliding": sliding}


def write_tables(known: dict) -> None:
    paper = known["sliding"]
    rows = [
        ["Detector", "Frames/s", "Largest process, MB"],
        *([f"`{name}`", *map(round, figures)] for name, figures in known["ped2"].items()),
        [
            f"`crae --preset paper`, scoring alone: {paper['speed_up']:.1f}x its plain form",
            f"{paper['frames_per_s']:.1f}",
            "-",
        ],
        ["CR-AE as published, on an RTX 3080", 249, "-"],
    ]
    write_table("docs/speed.md", "ped2", rows)
