"""Printing. Everything is plain text: a file's name is never markup or an escape sequence."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

FAILURE, BAD_USAGE, FINISHED_WITH_GAPS, INTERRUPTED = 1, 2, 3, 130


def say(text: str = "", *, error: bool = False) -> None:
    print(harmless(text), file=sys.stderr if error else sys.stdout, flush=True)


def harmless(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda char: ascii(char[0])[1:-1], text)


def say_json(summary: Any) -> None:
    print(json.dumps(summary, indent=2))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def show_log() -> None:
    import logging

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("oddwatch").addHandler(handler)
    logging.getLogger("oddwatch").setLevel(logging.INFO)
