"""A scan of each kind of footage, against its limit and its peer."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks import footage
from benchmarks.common import WORK, write_table
from benchmarks.timing import cost, family_megabytes, learn, model_of, race, scan
from oddwatch.video import reader

DECODE = """import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in container.decode(video=0): pass"""
PEER_PYTHON = "python3.11"  # DVR-Scan needs a NumPy that has no wheels for ours
FULL_HD = "1920:1080"
INPUTS = {
    "240p busy, 150 s": lambda: footage.encoded("busy-240.mp4", footage.busy(), "426:240"),
    "360p busy, 150 s": footage.busy,
    "360p quiet, 5 min": lambda: footage.looped(footage.quiet(), 5),
    "576p `vtest.avi`, 80 s": footage.vtest,
    "1080p traffic, 2 min": lambda: footage.looped(footage.traffic(FULL_HD, 20), 6),
    "1080p traffic, no B-frames, 1 min": lambda: footage.looped(
        footage.traffic(FULL_HD, 20, "camera"), 3
    ),
    "1080p HEVC traffic, 32 s": lambda: footage.looped(footage.traffic(FULL_HD, 8, "libx265"), 4),
    "4K traffic, 12 s": lambda: footage.looped(footage.traffic("3840:2160", 4), 3),
}
RATIOS = {
    "decoding": "Against decoding",
    "peer": "Against DVR-Scan",
    "tuned_peer": "Against it, tuned",
    "learn": "`learn` over `scan`",
}


def dvr_scan() -> Path:
    """The peer, in an environment of its own."""
    program = WORK / "dvr-scan" / "bin" / "dvr-scan"
    if not program.exists():
        subprocess.run([PEER_PYTHON, "-m", "venv", program.parent.parent], check=True)
        pip = program.with_name("pip")
        subprocess.run([pip, "install", "-q", "--only-binary", ":all:", "dvr-scan"], check=True)
    return program


def measure(name: str) -> dict:
    path = INPUTS[name]()
    clip, peer = reader.probe(path), [dvr_scan(), "-i", path, "--scan-only", "--quiet"]
    tuning = ["--downscale-factor", max(2, clip.height // 270), "--frame-skip", 2]
    entrants = {
        "ours": scan(path, "-m", model_of(path), "--no-clips"),
        "decoding": [sys.executable, "-c", DECODE, path],
        "tuned_peer": [*peer, *tuning],
        "learn": learn(path),
    }
    is_slow = clip.height > 720  # there, one run of the peer's defaults is long enough to be steady
    costs = race(entrants) | {"peer": cost(peer)} if is_slow else race(entrants | {"peer": peer})
    ours = costs["ours"]
    return {
        "frames_per_s": clip.frame_count / ours.seconds,
        **{ratio: costs[ratio].seconds / ours.seconds for ratio in RATIOS},
        "megabytes": family_megabytes(entrants["ours"]),
    }


PARTS = {name: partial(measure, name) for name in INPUTS}


def write_tables(known: dict) -> None:
    rows = [["Footage", "Frames/s", *RATIOS.values(), "Peak MB"]]
    for name in INPUTS:
        run = known[name]
        ratios = [f"{run[ratio]:.2f}x" for ratio in RATIOS]
        rows.append([name, f"{run['frames_per_s']:.0f}", *ratios, f"{run['megabytes']:.0f}"])
    write_table("docs/speed.md", "scanning", rows)
