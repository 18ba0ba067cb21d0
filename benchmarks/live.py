"""Live cameras through a real RTSP server: delay, capacity, and a soak. Needs mediamtx and ffmpeg.

python -m benchmarks.live [PATTERN]
"""

import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import requests

from benchmarks import footage
from benchmarks.common import WORK, run, write_measures
from benchmarks.timing import ODDWATCH, model_of
from oddwatch.demo import scenarios
from oddwatch.demo.camera import Camera
from tests.support.listeners import webhook
from tests.support.programs import free_port, publishing, rtsp_server, running, wait_for


def camera_like(source: Path) -> Path:
    return footage.made(
        f"live-{source.name}", "-i", source, "-r", 10, "-bf", 0, "-g", 20, "-preset", "veryfast"
    )


@contextmanager
def site(video: Path, model: Path, count: int):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rtsp, http = free_port(), free_port()
        hook = stack.enter_context(webhook())
        stack.enter_context(rtsp_server(folder, rtsp))
        publisher = stack.enter_context(publishing(video, rtsp))
        url = f"rtsp://viewer:s3cret-word@127.0.0.1:{rtsp}/cam"
        cameras = "".join(
            f'[cameras.c{n}]\nurl = "{url}"\nmodel = "{model}"\n' for n in range(count)
        )
        (folder / "c.toml").write_text(f'{cameras}[alerts]\ncooldown_s = 0\nwebhook = "{hook.url}"')
        hook.began_s = time.time()
        watch = stack.enter_context(
            running(
                [*ODDWATCH, "watch", folder / "c.toml", "-o", folder / "site", "--port", http], http
            )
        )

        def statuses() -> list[dict]:
            return requests.get(f"http://127.0.0.1:{http}/api/status").json()["cameras"]

        wait_for(lambda: all(status["state"] == "watching" for status in statuses()))
        assert publisher.poll() is None
        yield psutil.Process(watch.pid), statuses, hook


def delay() -> dict:
    """From the runner's first pixel in the publisher's time to the webhook's receipt.

    The publisher's clock is taken from before it starts, so this errs on the long side.
    """
    (runner,) = scenarios.runner(4)
    seen_s = next(n / 100 for n in range(400, 900) if runner.box(n / 100)[2] > 0)
    video = camera_like(Camera(fps=10).record(WORK / "runner.mp4", [runner], 12))
    with site(video, model_of(footage.eventful()), 1) as (_, _, hook):
        wait_for(lambda: len(hook.received) >= 4, 90)
    delays_s = [(at_s - hook.began_s - seen_s) % 12 for at_s, _, _ in hook.received[1:]]
    return {"From a runner's first pixel to the webhook, worst of three": f"{max(delays_s):.2f} s"}


def capacity() -> dict:
    rows = {}
    for label, source, count in (
        ("busy", footage.busy(), 16),
        ("lightly used", footage.eventful(), 40),
    ):
        with site(camera_like(source), model_of(source), count) as (process, statuses, _):
            before = statuses()
            process.cpu_percent()
            time.sleep(45)
            cores, after = process.cpu_percent() / 100, statuses()
        received, dropped = (
            sum(b[k] - a[k] for a, b in zip(before, after, strict=True))
            for k in ("frames_received", "frames_dropped")
        )
        rows[f"{count} {label} cameras at 640x360 and 10 fps"] = (
            f"{dropped / received:.1%} of {received:,} frames dropped, {cores:.2f} cores"
        )
    return rows


def soak() -> dict:
    video, model = camera_like(footage.eventful()), model_of(footage.eventful())
    with site(video, model, 2) as (process, _, hook):
        megabytes = [time.sleep(10) or process.memory_info().rss / 2**20 for _ in range(120)]
    quarters = [f"{statistics.median(megabytes[n : n + 30]):.0f}" for n in range(0, 120, 30)]
    measure = f"Memory in each quarter of 20 minutes, two cameras, {len(hook.received)} alerts"
    return {measure: f"{', '.join(quarters)} MB"}


PARTS = {"delay": delay, "capacity": capacity, "soak": soak}

if __name__ == "__main__":
    run("live", PARTS)
    write_measures("docs/watching.md", "live", PARTS)
