"""Archives: length, workers, Ray, many files, and --quick.

python -m benchmarks.scaling [PATTERN]
"""

import shutil
import subprocess
import sys
from pathlib import Path

import oddwatch
from benchmarks import footage
from benchmarks.common import WORK, run, write_measures
from benchmarks.timing import OUT, cost, learn, model_of, scan
from oddwatch.demo import scenarios
from tests.support.programs import s3_server, without_network

ONE_CORE = ["taskset", "-c", "0"]
# The command as it reads once the disk is full.
KEEPING_NONE = [
    sys.executable,
    "-c",
    "from oddwatch import downloads as d; d._MAX_KEPT_BYTES = -(1 << 60)\n"
    "from oddwatch.cli.main import main; main()",
]


def copies(path: Path, count: int) -> Path:
    """Motion-only recordings, ten minutes apart."""
    folder = WORK / f"{path.stem}-{count}-files"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number in range(count):
        (folder / f"cam-{1_800_000_000 + 600 * number}.mp4").hardlink_to(path)
    return folder


def length() -> dict:
    model, rows = model_of(footage.eventful()), {}
    short, long = (footage.looped(footage.eventful(), times) for times in (2, 20))
    for job, command in (
        ("scan", lambda p: scan(p, "-m", model, "--no-clips", "-j", 1)),
        ("learn", lambda p: learn(p, "-j", 1)),
    ):
        small, large = cost(command(short)), cost(command(long))
        rows[f"`{job}` of 20 minutes over 2: time"] = f"{large.seconds / small.seconds:.1f}x"
        rows[f"`{job}` of 20 minutes over 2: memory"] = f"{large.megabytes / small.megabytes:.2f}x"
    return rows


def workers() -> dict:
    options, rows = ["-m", model_of(footage.eventful()), "--no-clips"], {}
    inputs = {
        "20 files of a minute": copies(footage.eventful(), 20),
        "one file of 20 minutes": footage.looped(footage.eventful(), 20),
    }
    for name, path in inputs.items():
        one = cost([*ONE_CORE, *scan(path, *options, "-j", 1)]).seconds
        rows[f"Two workers against one held to one core, {name}"] = (
            f"{one / cost(scan(path, *options, '-j', 2)).seconds:.2f}x"
        )
    return rows


def ray(files: int = 30) -> dict:
    """Ray's cost is mostly its start, so the job must be of a real length."""
    path = footage.looped(footage.traffic("1920:1080", 20), 6)
    job = scan(copies(path, files), "-m", model_of(path), "--no-clips")
    pool, cluster = cost(job).seconds, cost(without_network([*job, "--ray", "local"])).seconds
    measure = f"Time that `--ray local` adds to a job of {pool / 60:.1f} minutes"
    return {measure: f"{cluster / pool - 1:.0%}"}


def remote() -> dict:
    """A file of 20 minutes, so that a unit starts in the middle of it."""
    bucket, path = WORK / "s3" / "bucket", footage.looped(footage.busy(), 8)
    shutil.rmtree(bucket.parent, ignore_errors=True)
    bucket.mkdir(parents=True)
    (bucket / path.name).hardlink_to(path)
    job = scan(f"s3://bucket/{path.name}", "-m", model_of(footage.busy()))
    rows = {}
    for name, command in (
        ("by one machine, with clips", job),
        ("with no room to keep any, without clips", [*KEEPING_NONE, *job[1:], "--no-clips"]),
    ):
        with s3_server(bucket.parent) as (environment, relay):
            shutil.rmtree(OUT, ignore_errors=True)
            subprocess.run(
                list(map(str, command)), env=environment, check=True, capture_output=True
            )
        measure = f"Bytes read from S3 over an MP4's size, {name}"
        rows[measure] = f"{relay.received / path.stat().st_size:.2f}x"
    return rows


def remote_cluster() -> dict:
    """Short transport streams, which have no index to be surveyed by."""
    bucket = WORK / "s3" / "bucket"
    shutil.rmtree(bucket.parent, ignore_errors=True)
    bucket.mkdir(parents=True)
    cutting = ["-c", "copy", "-f", "segment", "-segment_time", "30", bucket / "%03d.ts"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", footage.busy(), *cutting], check=True)
    arguments = [bucket, model_of(footage.busy()), bucket.parent / ".results"]
    command = without_network([sys.executable, "-m", "tests.support.nodes", *arguments])
    share = float(subprocess.check_output(command, text=True).split()[-1])
    measure = (
        "Bytes read from S3 over the size of short MPEG-TS files, by two Ray nodes, with clips"
    )
    return {measure: f"{share:.2f}x"}


def many_files() -> dict:
    tiny = footage.made(
        "tiny.mp4", "-i", footage.quiet(), "-t", 0.3, "-r", 10, "-vf", "scale=160:90"
    )
    used = cost(scan(copies(tiny, 10_000), "-m", model_of(footage.quiet()), "--no-clips", "-j", 2))
    return {"Peak memory of the driver, 10,000 short files": f"{used.megabytes:.0f} MB"}


def quick(minutes: int = 60) -> dict:
    """An empty street at 1080p, in which something happens every ten minutes."""
    size = "1920:1080"
    plants = {
        "runner": scenarios.runner(10),
        "trespasser": scenarios.trespasser(4),
        "cart": scenarios.cart(4),
    }
    happenings = [footage.drawn(name, sprites, 20, size) for name, sprites in plants.items()]
    empty = footage.drawn("still", [], 20, size)
    parts = [happenings[n // 30 % 3] if n % 30 == 7 else empty for n in range(3 * minutes)]
    (WORK / "night.txt").write_text("".join(f"file '{part.name}'\n" for part in parts))
    night = footage.made(
        f"night-{minutes}.mp4", "-f", "concat", "-i", WORK / "night.txt", "-c", "copy"
    )
    job = scan(night, "-m", model_of(footage.looped(empty, 15), 300), "--no-clips")
    full_s, full = cost(job).seconds, oddwatch.Results(OUT).events
    quick_s, found = cost([*job, "--quick"]).seconds, oddwatch.Results(OUT).events
    hits = sum(any(e.start_s <= f.end_s and f.start_s <= e.end_s for f in found) for e in full)
    measure = f"`--quick` against a full scan, {minutes} mostly empty minutes at 1080p"
    return {measure: f"{full_s / quick_s:.1f}x, finding {hits} of {len(full)} events"}


PARTS = {
    "length": length,
    "workers": workers,
    "ray": ray,
    "remote": remote,
    "remote_cluster": remote_cluster,
    "many_files": many_files,
    "quick": quick,
}

if __name__ == "__main__":
    run("scaling", PARTS)
    write_measures("docs/archives.md", "scaling", PARTS)
