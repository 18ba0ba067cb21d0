"""Reading tables as spreadsheets save them: any separator, letter case, title or empty rows."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.files import read_text
from oddwatch.wording import parse_duration

MAX_BYTES = 256 << 20
_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,.'\s]\d{3})+")


class TableError(OddwatchError):
    """A table of labels or scores cannot be used as it is."""


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def error(self, problem: str) -> TableError:
        return TableError(f"{self.path}, line {self.line}: {problem}.")

    def frame(self, column: str) -> int:
        text = self.cells[column]
        if _GROUPED.fullmatch(text) and not re.fullmatch(r"\d+[.,]000", text):
            return int(re.sub(r"\D", "", text))
        if whole := re.fullmatch(r"\+?(\d+)(?:[.,]0{1,2})?", text):
            return int(whole[1])
        raise self.error(f"{column} is {text!r}, not a plain frame number counted from 0")

    def seconds(self, column: str) -> float:
        # A spreadsheet shows 0:01:30 as 12:01:30 AM.
        text = re.sub(r"^12(:.*?)\s*AM$", r"0\1", self.cells[column], flags=re.I)
        seconds = parse_duration(re.sub(r"\s*AM$", "", text, flags=re.I))
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(
                f"{column} is {text!r}, which may be thousands or a fraction; write h:mm:ss"
            )
        if seconds is None:
            raise self.error(f"{column} is {text!r}, not seconds or h:mm:ss")
        return seconds

    def number(self, column: str) -> float:
        """NaN if there is none."""
        text = self.cells[column].replace("\N{MINUS SIGN}", "-")
        if text.lower() in ("", "na", "n/a", "#n/a", "null", "none"):
            return float("nan")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise self.error(f"{column} is {text!r}, not a plain number") from None


def read_table(path: Path, *layouts: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that has all the columns of one of `layouts`."""
    if not path.is_file():
        raise TableError(f"{path} does not exist.")
    if path.stat().st_size > MAX_BYTES:
        raise TableError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.")
    text = read_text(path)
    for separator in _SEPARATORS:
        # One line at a time: a StringIO would take four bytes for each character.
        each_line = (line[0] for line in _LINE.finditer(text))
        lines = csv.reader(each_line, delimiter=separator, skipinitialspace=True)
        try:
            for cells in lines:
                names = [
                    re.sub(r"[\s_-]+", "_", re.sub(r"\(.*\)", "", cell).strip().lower())
                    for cell in cells
                ]
                if layout := next((want for want in layouts if set(want) <= set(names)), None):
                    numbered = ((lines.line_num, cells) for cells in lines)
                    rows = (_row(path, number, names, row, layout) for number, row in numbered)
                    yield from filter(None, rows)
                    return
                if lines.line_num > 50:
                    break
        except csv.Error as error:
            raise TableError(f"{path}, line {lines.line_num}: {error}.") from error
    wanted = " or ".join(",".join(layout) for layout in layouts)
    raise TableError(f"{path} has no header line with the columns {wanted}.")


def _row(
    path: Path, line: int, names: list[str], cells: list[str], layout: Sequence[str]
) -> Row | None:
    cells = [cell.strip() for cell in cells] + [""] * (len(names) - len(cells))
    row = Row(path, line, {name: cells[names.index(name)] for name in layout})
    if any(cells[len(names) :]):
        raise row.error("it has more cells than the header, perhaps from an unquoted decimal comma")
    if repeated := [name for name in layout if names.count(name) > 1]:
        raise TableError(f"{path} has two columns named {repeated[0]}.")
    is_header_again = [cell.lower() for cell in row.cells.values()] == list(layout)
    return row if any(row.cells.values()) and not is_header_again else None
