"""Every feature through every interface, against decoding alone and against DVR-Scan.

    python -m benchmarks.speed [PATTERN]

Run it on an idle machine. Each ratio compares two timings of the same run.
"""

import re
import sys

import requests

import oddwatch
from benchmarks import footage, large_store
from benchmarks.common import WORK, data, figures, record, write_table
from benchmarks.timing import DECODE, ODDWATCH, OUT, cost, dvr_scan, model_of, scan, seconds_of
from oddwatch.video import reader
from tests.support.footage import colour_frames
from tests.support.programs import free_port, running

INPUTS = {
    "240p busy, 150 s": lambda: footage.encoded("busy-240.mp4", footage.busy(), "426:240"),
    "360p busy, 150 s": footage.busy,
    "360p quiet, 5 min": lambda: footage.looped(footage.quiet(), 5),
    "576p `vtest.avi`, 80 s": footage.vtest,
    "1080p traffic, 2 min": lambda: footage.looped(footage.traffic("1920:1080", 20), 6),
    "1080p HEVC traffic, 32 s": lambda: footage.looped(
        footage.traffic("1920:1080", 8, "libx265"), 4
    ),
    "4K traffic, 12 s": lambda: footage.looped(footage.traffic("3840:2160", 4), 3),
}


def scanning(name: str) -> dict:
    path = INPUTS[name]()
    model, peer = model_of(path), [dvr_scan(), "-i", path, "--scan-only", "--quiet"]
    ours = cost(scan(path, "-m", model, "--no-clips"), repeats=2)
    downscale = max(2, reader.probe(path).height // 270)
    return {
        "frames_per_s": reader.probe(path).frame_count / ours.seconds,
        "decoding": cost([sys.executable, "-c", DECODE, path], repeats=2).seconds / ours.seconds,
        "peer": cost(peer).seconds / ours.seconds,
        "tuned_peer": cost([*peer, "--downscale-factor", downscale, "--frame-skip", 2]).seconds
        / ours.seconds,
        "learn": cost([*ODDWATCH, "learn", path, "-o", OUT / "a.model"]).seconds / ours.seconds,
        "megabytes": ours.megabytes,
    }


def features() -> dict:
    path, model = footage.looped(footage.eventful(), 10), model_of(footage.eventful())
    plain = cost(scan(path, "-m", model, "--no-clips")).seconds
    with_clips = cost(scan(path, "-m", model)).seconds
    assert len(oddwatch.Results(OUT).events) == 10
    again = cost(scan(path, "-m", model), keep=True).seconds
    summary = cost([*ODDWATCH, "summary", OUT], keep=True).seconds
    no_model = cost(scan(path, "--no-clips")).seconds
    cost(["true"])
    python = seconds_of(lambda: oddwatch.scan(path, OUT, model=model, clips=False))
    frames, monitor = colour_frames(footage.eventful()), oddwatch.Monitor(model)
    pushing = 10 * seconds_of(
        lambda: [monitor.push(frame, n / 25) for n, frame in enumerate(frames)]
    )
    timings = {
        "`scan` with ten clips": with_clips,
        "`scan` with no model": no_model,
        "`scan` again, nothing new": again,
        "`summary` of ten events": summary,
        "`oddwatch.scan` in Python": python,
        "`Monitor.push` of decoded RGB frames": pushing,
    }
    return {name: seconds / plain for name, seconds in timings.items()}


def start_up() -> dict:
    numpy = cost([sys.executable, "-c", "import numpy"], repeats=7).seconds
    return {"help": cost([*ODDWATCH, "--help"], repeats=7).seconds / numpy}


def ped2() -> dict:
    root, rates = data() / "UCSDped2", {}
    for name in ("scene", "hybrid", "crae", "memae"):
        steps = [] if name == "scene" else ["--steps", 20]
        model = WORK / f"ped2-{name}.model"
        cost(
            [
                *ODDWATCH,
                "learn",
                root / "Train",
                "--fps",
                10,
                "--detector",
                name,
                *steps,
                "-o",
                model,
            ]
        )
        rates[name] = (
            2010 / cost(scan(root / "Test", "--fps", 10, "-m", model, "--no-clips")).seconds
        )
    rates["evaluate"] = (
        cost([*ODDWATCH, "evaluate", root, "-o", OUT]).seconds * rates["scene"] / 2010
    )
    return rates


def sliding() -> dict:
    """Paper-size CR-AE, as it scores against its plain form on each window."""
    import numpy as np
    import torch

    from oddwatch.detectors import registry

    detector = registry.create("crae", {"preset": "paper"})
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
    frame_s = seconds_of(streamed, 2) / len(frames)
    return {"frames_per_s": 1 / frame_s, "speed_up": plain_s / frame_s}


def queries() -> dict:
    """A month of scores and a million events."""
    folder, port = large_store.build(), free_port()
    day = f"from_s={large_store.START_S}&to_s={large_store.START_S + 86400}"
    paths = {
        "overview": "overview",
        "a page of events": "events?limit=24",
        "a page filtered by reason": "events?limit=24&cue=size&camera=month",
        "the month's timeline": "timeline?camera=month",
        "a day's timeline": f"timeline?camera=month&{day}",
        "a day at another sensitivity": f"what-if?camera=month&sensitivity=1.2&{day}",
    }
    with running([*ODDWATCH, "review", folder, "--port", port], port):
        url = f"http://127.0.0.1:{port}/api/"
        timings = {
            n: seconds_of(lambda p=p: requests.get(url + p).raise_for_status(), 3)
            for n, p in paths.items()
        }
    return {**timings, "making report.html": seconds_of(lambda: large_store.report(folder))}


def write_tables() -> None:
    known, page = figures("speed"), "docs/speed.md"
    header = [
        "Footage",
        "Frames/s",
        "Against decoding",
        "Against DVR-Scan",
        "Against it, tuned",
        "`learn` over `scan`",
        "Peak MB",
    ]
    rows = [
        [
            name,
            f"{run['frames_per_s']:.0f}",
            *(f"{run[k]:.2f}x" for k in ("decoding", "peer", "tuned_peer", "learn")),
            f"{run['megabytes']:.0f}",
        ]
        for name in INPUTS
        if (run := known.get(name))
    ]
    write_table(page, "scanning", [header, *rows])
    rows = [[name, f"{ratio:.2f}x"] for name, ratio in known["features"].items()]
    write_table(page, "features", [["Job", "Time, over `scan --no-clips`"], *rows])
    rates, paper = known["ped2"], known["sliding"]
    rows = [[f"`{name}`", f"{rates[name]:.0f}"] for name in ("scene", "hybrid", "crae", "memae")]
    rows.append(
        [
            f"`crae --preset paper`, scoring alone: {paper['speed_up']:.2f}x its plain form",
            f"{paper['frames_per_s']:.1f}",
        ]
    )
    write_table(
        page, "ped2", [["Detector", "Frames/s"], *rows, ["CR-AE as published, on an RTX 3080", 249]]
    )
    write_table(
        page,
        "other",
        [
            ["Measure", "Ratio"],
            [
                '`oddwatch --help` over `python -c "import numpy"`',
                f"{known['start-up']['help']:.2f}x",
            ],
            [
                "`evaluate` with its report on Ped2, over a scan of its test clips",
                f"{rates['evaluate']:.1f}x",
            ],
        ],
    )
    rows = [[name, f"{1000 * seconds:.0f}"] for name, seconds in known["queries"].items()]
    write_table(page, "queries", [["Request", "Milliseconds"], *rows])


if __name__ == "__main__":
    parts = {name: lambda name=name: scanning(name) for name in INPUTS}
    parts |= {
        "features": features,
        "start-up": start_up,
        "ped2": ped2,
        "sliding": sliding,
        "queries": queries,
    }
    for name, measure in parts.items():
        if re.search("".join(sys.argv[1:2]), name):
            record("speed", name, measure())
    write_tables()
