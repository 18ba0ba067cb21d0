"""Live cameras through a real RTSP server: capacity, delay, and a soak with faults.

    python -m benchmarks.live [PATTERN]

It needs ffmpeg, mediamtx and Mosquitto.
"""

import json
import os
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks import footage
from benchmarks.common import WORK, data, run, write_measures
from benchmarks.timing import model_of
from oddwatch.demo import scenarios
from oddwatch.demo.camera import Camera
from tests.support.listeners import subscriber, webhook
from tests.support.programs import broker, free_port, publishing, rtsp_server, wait_for, watching

LOOP_S = 20  # of the planted footage, which has one runner
MEASURED_S = 6 * LOOP_S  # longer than a clip gives way to analysis, so that clips count
STREAMS = 4  # of each real clip, from different points in it
REAL = {
    "a campus road": "nuisance/clouds.mp4",
    "a car park": "changes/cars.mp4",
    "a lobby": "nuisance/lights.mp4",
}
LOADS = (
    ("a lobby", 40),
    ("a lobby", 64),
    ("a car park", 40),
    ("a campus road", 40),
)
SOAK_S, FAULT_EVERY_S, FAULT_S = float(os.environ.get("SOAK_MINUTES", 60)) * 60, 180, 40


def camera_like(source: Path, from_s: int = 0) -> Path:
    scale = ("-vf", "scale=640:360,setsar=1,format=yuv420p", "-r", 10, "-an")
    encoding = ("-bf", 0, "-g", 20, "-preset", "veryfast")
    name = f"live-{source.stem}-{from_s}.mp4"
    return footage.made(name, "-ss", from_s, "-i", source, *scale, *encoding)


def planted() -> tuple[Path, Path, float]:
    """The video, its model, and when the runner's first pixel shows."""
    (runner,) = scenarios.runner(4)
    seen_s = next(n / 100 for n in range(400, 900) if runner.box(n / 100)[2] > 0)
    video = camera_like(Camera(fps=10).record(WORK / "planted.mp4", [runner], LOOP_S))
    return video, model_of(footage.eventful()), seen_s


def section(name: str, port: int, stream: str, model: Path) -> str:
    url = f"rtsp://viewer:s3cret-word@127.0.0.1:{port}/{stream}"
    return f'[cameras.{name}]\nurl = "{url}"\nmodel = "{model}"\n'


def family(watch) -> list[psutil.Process]:
    return [process := psutil.Process(watch.pid), *process.children(recursive=True)]


def megabytes(watch) -> float:
    """Pages that processes share count once."""
    total = 0
    for process in family(watch):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def capacity(scene: str, count: int) -> dict:
    """One of the cameras shows the runner. The publisher's clock is taken from before it starts,
    so the delay errs on the long side."""
    videos = [camera_like(data() / REAL[scene], 3 * n) for n in range(STREAMS)]
    model, (runner, runner_model, seen_s) = model_of(videos[0]), planted()
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        hook = stack.enter_context(webhook())
        stack.enter_context(rtsp_server(folder, port))
        began_s = time.time()
        stack.enter_context(publishing(runner, port, "runner"))
        time.sleep(1)
        for number, video in enumerate(videos):
            stack.enter_context(publishing(video, port, f"s{number}"))
        config = "".join(section(f"c{n}", port, f"s{n % STREAMS}", model) for n in range(1, count))
        config += section("runner", port, "runner", runner_model)
        config += f'[alerts]\ncooldown_s = 0\nwebhook = "{hook.url}"'
        watch = stack.enter_context(watching(folder, config))

        def totals() -> list[float]:
            cameras = watch.get("/api/status").json()["cameras"]
            frames = [sum(c[f"frames_{n}"] for c in cameras) for n in ("received", "dropped")]
            return [*frames, sum(sum(p.cpu_times()[:2]) for p in family(watch)), time.time()]

        wait_for(lambda: time.sleep(1) or set(watch.states().values()) == {"watching"}, 120)
        time.sleep(10)
        before = totals()
        time.sleep(MEASURED_S)
        received, dropped, cpu_s, took_s = (b - a for a, b in zip(before, totals(), strict=True))
        memory = megabytes(watch)
    delays_s = [
        (at_s - began_s - seen_s) % LOOP_S
        for at_s, _, body in hook.received
        if body["camera"] == "runner" and body["kind"] == "unusual" and at_s > before[-1]
    ]
    delay = (
        f"{max(delays_s):.2f} s to the webhook, at worst of {len(delays_s)}"
        if delays_s
        else "no alert"
    )
    return {
        f"{count} cameras on {scene}": f"{dropped / received:.1%} of {received:,} frames dropped; "
        f"{delay}; {cpu_s / took_s:.2f} cores; {memory:,.0f} MB"
    }


def soak() -> dict:
    """Camera `steady` meets every fault but its own. `shaky` loses its stream and its process."""
    video, model, _ = planted()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rtsp, mqtt, hook = free_port(), free_port(), stack.enter_context(webhook())
        stack.enter_context(rtsp_server(folder, rtsp))
        parts = {
            "broker": partial(broker, folder, mqtt),
            "camera": partial(publishing, video, rtsp, "shaky"),
        }
        up = {name: stack.enter_context(start()) for name, start in parts.items()}
        stack.enter_context(publishing(video, rtsp, "steady"))
        messages = stack.enter_context(subscriber(mqtt))
        config = "".join(section(name, rtsp, name, model) for name in ("steady", "shaky"))
        config += f'[alerts]\ncooldown_s = 0\nwebhook = "{hook.url}"\n'
        config += f'mqtt = {{ host = "127.0.0.1", port = {mqtt} }}'
        watch = stack.enter_context(watching(folder, config, disk="400m"))
        wait_for(lambda: set(watch.states().values()) == {"watching"})
        began_s, memory, faults = time.time(), [], []
        while time.time() - began_s < SOAK_S:
            time.sleep(FAULT_EVERY_S - FAULT_S)
            memory.append(megabytes(watch))
            faults.append(fault := ("camera", "broker", "disk", "process")[len(faults) % 4])
            filler = Path(f"/proc/{watch.pid}/root{folder}/site/filler")
            if fault in up:
                up[fault].kill()
            elif fault == "disk":
                with suppress(OSError), filler.open("wb", buffering=0) as file:
                    while file.write(bytes(1 << 20)):
                        pass
            else:
                psutil.Process(watch.get("/api/status").json()["cameras"][1]["pid"]).kill()
            time.sleep(FAULT_S)
            filler.unlink(missing_ok=True)
            if fault in up:
                up[fault] = stack.enter_context(parts[fault]())
        ended_s = time.time()
        time.sleep(FAULT_S)  # for the last retries
        outages = [event["camera"] for event in watch.events(kind="signal_lost")]
    published = {json.loads(text)["id"] for topic, text in messages if topic.endswith("/event")}
    times_s = sorted(
        at_s for at_s, _, b in hook.received if (b["camera"], b["kind"]) == ("steady", "unusual")
    )
    loops = round((ended_s - began_s) / LOOP_S)
    alerted = len({round((s - times_s[0]) / LOOP_S) for s in times_s} & set(range(loops)))
    due = {body["id"] for at_s, _, body in hook.received if at_s < ended_s}
    quarter = max(len(memory) // 4, 1)
    quarters = (statistics.median(memory[n : n + quarter]) for n in range(0, len(memory), quarter))
    return {
        f"A soak of {(ended_s - began_s) / 60:.0f} minutes, two cameras, {len(faults)} faults": (
            f"{alerted} of {loops} runners alerted on the steady camera; {len(due & published)} of "
            f"{len(due)} alerts also reached MQTT; {len(outages)} outages recorded"
        ),
        "Memory in the course of it": f"{', '.join(f'{mb:.0f}' for mb in quarters)} MB",
    }


PARTS = {f"{count} on {scene}": partial(capacity, scene, count) for scene, count in LOADS}
PARTS["soak"] = soak

if __name__ == "__main__":
    run("live", PARTS)
    write_measures("docs/watching.md", "live", PARTS)
