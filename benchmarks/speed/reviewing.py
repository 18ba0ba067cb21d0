"""Looking into real results, short and long, through each interface."""

import shutil
from functools import partial

import requests

import oddwatch
from benchmarks import footage
from benchmarks.common import WORK, data, write_table
from benchmarks.timing import ODDWATCH, cost, model_of, race, scan, seconds_of
from tests.support.programs import reviewing

LOOPS = {"reviewing, short": 1, "reviewing, long": 10}
LINE, PLACE = "0.5,0 0.5,1", "0,0 1,1"
CORNER = ((0, 0), (0.2, 0), (0, 0.2))


def measure(loops: int) -> dict:
    """Each job's seconds, and those of scanning the short footage."""
    short = footage.encoded("road.mp4", data() / "nuisance/clouds.mp4", "640:360")
    model, folder = model_of(short, 25), WORK / "reviewed"
    shutil.rmtree(folder, ignore_errors=True)
    event = oddwatch.scan(footage.looped(short, loops), folder, model=model).events[0]
    five = ["--line", LINE, "--limit", 5]
    scan_s = race({"scan": scan(short, "-m", model, "--no-clips")})["scan"].seconds
    commands = {
        "`find --line`": ["find", folder, "--line", LINE],
        "`find --changed`": ["find", folder, "--changed", PLACE],
        "`find --like`": ["find", folder, "--like", event.id],
        "`summary --line`, five matches": ["summary", folder, *five],
    }
    rows = {name: cost([*ODDWATCH, *command]).seconds for name, command in commands.items()}
    calls = {
        "`oddwatch.find(line=)`": partial(oddwatch.find, folder, line=LINE),
        "`oddwatch.find(changed=)`": partial(oddwatch.find, folder, changed=PLACE),
        "`Results.tracks`": lambda: oddwatch.Results(folder).tracks,
    }
    rows |= {name: seconds_of(call, 3) for name, call in calls.items()}
    late = f"camera={event.camera}&axis_s={70 * loops - 20}"
    asked = {
        "`GET /api/find`": ("GET", f"find?line={LINE}", None),
        "`GET /api/gaps`": ("GET", "gaps", None),
        "`GET /api/moment`": ("GET", f"moment?{late}", None),
        "`GET /api/still`": ("GET", f"still?{late}", None),
        "`GET /api/footage`, 15 s": ("GET", f"footage?{late}", None),
        "`PUT` a verdict": ("PUT", f"events/{event.id}/verdict", {"verdict": "normal"}),
        "`PUT` zones": ("PUT", f"zones?camera={event.camera}", {"ignore": [CORNER]}),
    }
    with reviewing(folder) as url:

        def ask(method: str, path: str, body: object) -> None:
            requests.request(method, f"{url}/api/{path}", json=body).raise_for_status()

        ask("GET", "overview", None)
        rows |= {name: seconds_of(partial(ask, *request)) for name, request in asked.items()}
    return {"scan_s": scan_s, "seconds": rows}


PARTS = {name: partial(measure, loops) for name, loops in LOOPS.items()}


def write_tables(known: dict) -> None:
    runs = [known[name] for name in LOOPS]
    rows = [["Job", "73 s of footage", "12 minutes"]]
    for name in runs[0]["seconds"]:
        times = [(run["seconds"][name], run["scan_s"]) for run in runs]
        rows.append([name, *(f"{s / scan_s:.2f}x ({1000 * s:,.0f} ms)" for s, scan_s in times)])
    write_table("docs/speed.md", "reviewing", rows)
