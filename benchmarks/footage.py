"""Footage to time things on, made once and kept in benchmarks/work. Needs ffmpeg."""

import subprocess
import sys
from pathlib import Path

from benchmarks.common import WORK, data
from oddwatch.demo import scenarios
from oddwatch.demo.camera import Camera

VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")  # from Debian's opencv-doc
ENCODERS = {
    "libx264": "-c:v libx264",
    "libx265": "-c:v libx265 -x265-params log-level=none",
    "camera": "-c:v libx264 -bf 0 -refs 1 -b:v 4M",  # as many encode: every frame must be decoded
}


def made(name: str, *arguments: object) -> Path:
    path = WORK / name
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        draft = path.with_stem("draft")
        command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments), "-map_metadata", "-1"]
        subprocess.run([*command, draft], check=True, stdin=subprocess.DEVNULL)
        draft.rename(path)
    return path


def encoded(name: str, source: Path, size: str, encoder: str = "libx264") -> Path:
    scale = f"scale={size},setsar=1,format=yuv420p"
    options = ["-r", 25, "-g", 50, "-preset", "veryfast", *ENCODERS[encoder].split()]
    return made(name, "-i", source, "-vf", scale, *options)


def looped(path: Path, times: int) -> Path:
    return made(f"{path.stem}-x{times}.mp4", "-stream_loop", times - 1, "-i", path, "-c", "copy")


def busy() -> Path:
    """150 s of Avenue at 640x360: people move in every frame."""
    clips = sorted(data().glob("Avenue/*_videos/*"))
    inputs = [part for clip in clips for part in ("-i", clip)]
    joined = f"concat=n={len(clips)},fps=25,format=yuv420p"
    return made("busy.mp4", *inputs, "-filter_complex", joined, "-preset", "veryfast", "-g", 50)


def traffic(size: str, seconds: int, encoder: str = "libx264") -> Path:
    source = made(
        f"traffic-{seconds}.mp4", "-i", data() / "formats/traffic.mp4", "-t", seconds, "-c", "copy"
    )
    return encoded(f"traffic-{size}-{encoder}.mp4", source, size, encoder)


def vtest() -> Path:
    if not VTEST.exists():
        sys.exit("Install Debian's opencv-doc, for vtest.avi.")
    return VTEST


def drawn(
    name: str, sprites: list[scenarios.Sprite], duration_s: float, size: str = "640:360"
) -> Path:
    path = WORK / f"drawn-{name}.mp4"
    if not path.exists():
        Camera().record(WORK / "draft-drawn.mp4", sprites, duration_s, seed=len(name)).rename(path)
    return encoded(f"{name}-{size.replace(':', 'x')}.mp4", path, size)


def quiet(size: str = "640:360") -> Path:
    """A minute of an empty street with sensor noise."""
    return drawn("quiet", [], 60, size)


def eventful() -> Path:
    """A minute of walkers with one runner."""
    return drawn("eventful", scenarios.walkers(60, seed=7, per_minute=6) + scenarios.runner(30), 60)
