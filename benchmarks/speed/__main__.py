"""python -m benchmarks.speed [PATTERN], on an idle machine."""

from benchmarks.common import figures, run
from benchmarks.speed import detectors, jobs, queries, reviewing, scanning, searching

SECTIONS = (scanning, jobs, detectors, queries, searching, reviewing)

run("speed", {name: part for section in SECTIONS for name, part in section.PARTS.items()})
for section in SECTIONS:
    section.write_tables(figures("speed"))
