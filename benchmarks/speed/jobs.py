"""Each job as a command and as a call in Python, on a short and a long recording."""

import shutil
import sys
from functools import partial
from itertools import product
from pathlib import Path

import oddwatch
from benchmarks import footage
from benchmarks.common import WORK, write_table
from benchmarks.timing import ODDWATCH, OUT, cost, learn, model_of, race, scan, seconds_of
from tests.support.footage import colour_frames

MINUTES = {"jobs, short": 1, "jobs, long": 10}
PLAIN, NO_MODEL = "`scan --no-clips`", "`scan --no-clips` with no model"
# The call alone is timed, in a process that has imported what it needs.
CALL = """import oddwatch, sys, time
job = oddwatch.{0}
began_s = time.perf_counter()
job({1})
print(time.perf_counter() - began_s)"""


def call(job: str, *arguments: object, **options: object) -> list:
    spelled = [repr(str(argument)) for argument in arguments]
    spelled += [f"{name}={value!r}" for name, value in options.items()]
    return [sys.executable, "-c", CALL.format(job, ", ".join(spelled))]


def labelled_set(path: Path, minutes: int) -> Path:
    folder = WORK / "labelled"
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("train", "test"):
        (folder / part).mkdir(parents=True)
        (folder / part / "street.mp4").hardlink_to(path)
    runners = "".join(f"street,{60 * n + 31},{60 * n + 34}\n" for n in range(minutes))
    (folder / "labels.csv").write_text(f"clip,start,end\n{runners}")
    return folder


def measure(minutes: int) -> dict:
    """For each job, the command's time and the call's over a plain scan's, and peak memory."""
    path, model = footage.looped(footage.eventful(), minutes), str(model_of(footage.eventful()))
    dataset, results = labelled_set(path, minutes), WORK / "finished"
    shutil.rmtree(results, ignore_errors=True)
    assert len(oddwatch.scan(path, results, model=model).events) == minutes
    jobs = {
        PLAIN: (
            scan(path, "-m", model, "--no-clips"),
            call("scan", path, OUT, model=model, clips=False),
        ),
        "`scan`, with a clip for each minute": (
            scan(path, "-m", model),
            call("scan", path, OUT, model=model),
        ),
        NO_MODEL: (
            scan(path, "--no-clips"),
            call("scan", path, OUT, clips=False),
        ),
        "`scan` again: nothing new, so only the report and exports": (
            [*ODDWATCH, "scan", path, "-m", model, "-o", results],
            call("scan", path, results, model=model),
        ),
        "`learn`": (learn(path), call("learn", path, OUT / "a.model")),
        "`summary`": ([*ODDWATCH, "summary", results], call("summary", results)),
        "`evaluate`: learn and test `scene` and the baseline, and report": (
            [*ODDWATCH, "evaluate", dataset, "-o", OUT],
            call("evaluate", dataset, OUT),
        ),
    }
    entrants = {PLAIN: jobs[PLAIN][0], NO_MODEL: jobs[NO_MODEL][0], "call": jobs[PLAIN][1]}
    costs = race(entrants, rounds=7)
    plain_s, rows = costs[PLAIN].seconds, {}
    for name, (command, in_python) in jobs.items():
        whole = costs.get(name) or cost(command)
        call_s = float((costs["call"] if name == PLAIN else cost(in_python)).output)
        rows[name] = [whole.seconds / plain_s, call_s / plain_s, whole.megabytes]
    rows["`Monitor.push` of decoded RGB frames"] = [None, pushing_s(model, minutes) / plain_s, None]
    return rows


def pushing_s(model: str, minutes: int) -> float:
    frames, monitor = colour_frames(footage.eventful()), oddwatch.Monitor(model)

    def push() -> None:
        for number, (_, frame) in enumerate(product(range(minutes), frames)):
            monitor.push(frame, number / 25)

    return seconds_of(push)


def start_up() -> dict:
    entrants = {"help": [*ODDWATCH, "--help"], "numpy": [sys.executable, "-c", "import numpy"]}
    costs = race(entrants, rounds=15)
    return {"help": costs["help"].seconds / costs["numpy"].seconds}


PARTS = {name: partial(measure, n) for name, n in MINUTES.items()} | {"start-up": start_up}


def write_tables(known: dict) -> None:
    short, long = (known[name] for name in MINUTES)
    rows = [
        [
            "Job",
            "Command, 1 min",
            "Python, 1 min",
            "Command, 10 min",
            "Python, 10 min",
            "Largest process, MB",
        ]
    ]
    for name, (*ratios, megabytes) in long.items():
        cells = [f"{ratio:.2f}x" if ratio else "-" for ratio in (*short[name][:2], *ratios)]
        rows.append([name, *cells, f"{megabytes:.0f}" if megabytes else "-"])
    write_table("docs/speed.md", "jobs", rows)
    row = ['`oddwatch --help` over `python -c "import numpy"`', f"{known['start-up']['help']:.2f}x"]
    write_table("docs/speed.md", "start-up", [["Start-up", "Time"], row])
