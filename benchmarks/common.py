"""Where the data is, and how figures reach the docs."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import filelock

ROOT = Path(__file__).parent.parent
WORK = ROOT / "benchmarks" / "work"
SCENES = {
    "Ped2": "UCSDped2",
    "Ped1": "UCSDped1",
    "Avenue": "Avenue",
    "umn-lawn": "umn-lawn",
    "umn-plaza": "umn-plaza",
    "falls-bedroom": "falls-bedroom",
    "water": "water",
}


def data() -> Path:
    if not os.environ.get("ODDWATCH_DATA"):
        sys.exit("Set ODDWATCH_DATA to the folder of data sets; see docs/evaluation.md.")
    return Path(os.environ["ODDWATCH_DATA"])


def figures(name: str) -> dict:
    path = ROOT / "benchmarks" / "figures" / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _record(name: str, key: str, value: dict) -> None:
    WORK.mkdir(exist_ok=True)
    with filelock.FileLock(WORK / "figures.lock"):
        rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 4))
        entries = sorted({**figures(name), key: rounded}.items())
        lines = ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in entries)
        (ROOT / "benchmarks" / "figures" / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
    print(key, rounded, flush=True)


def run(name: str, parts: Mapping[str, Callable[[], dict]]) -> None:
    """Measure the parts that the command line's pattern picks. The rest keep their figures."""
    for key, measure in parts.items():
        if re.search("".join(sys.argv[1:2]), key):
            _record(name, key, measure())


def write_table(page: str, name: str, rows: list[list]) -> None:
    """Replace what lies between <!-- name --> and <!-- /name --> in a page of the docs."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    lines.insert(1, "|" + "---|" * len(rows[0]))
    path = ROOT / page
    block = "\n".join([f"<!-- {name} -->", *lines, f"<!-- /{name} -->"])
    text, count = re.subn(
        f"<!-- {name} -->.*?<!-- /{name} -->", lambda _: block, path.read_text(), flags=re.S
    )
    assert count == 1, f"{page} has no place for the table {name}"
    path.write_text(text)


def percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}"


def write_measures(page: str, name: str, parts: Iterable[str]) -> None:
    """For parts that each give a few sentences and their results."""
    rows = [list(row) for part in parts for row in figures(name)[part].items()]
    write_table(page, name, [["Measure", "Result"], *rows])
