"""When alerts are wanted, like 'mon-fri 18:00-08:00'."""

import re
from dataclasses import dataclass
from datetime import datetime, time

from oddwatch.errors import UsageError

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WINDOW = re.compile(r"(?:([a-z]{3})(?:-([a-z]{3}))?\s+)?(\d\d?):(\d\d)\s*-\s*(\d\d?):(\d\d)")


@dataclass(frozen=True)
class Window:
    days: set[int]  # Monday is 0
    opens: time
    closes: time

    def holds(self, moment: datetime) -> bool:
        """A window that crosses midnight belongs to the day on which it opens."""
        now, today = moment.time(), moment.weekday()
        if self.opens < self.closes:
            return today in self.days and self.opens <= now < self.closes
        if now >= self.opens:
            return today in self.days
        return now < self.closes and (today - 1) % 7 in self.days


def parse_window(text: str) -> Window:
    match = _WINDOW.fullmatch(text.strip().lower().replace("\N{EN DASH}", "-"))
    try:
        if not match:
            raise ValueError(text)
        first, last = _DAYS.index(match[1] or "mon"), _DAYS.index(match[2] or match[1] or "sun")
        opens, closes = (
            time(int(match[n]) if match[n] != "24" else 0, int(match[n + 1])) for n in (3, 5)
        )
    except ValueError:
        raise UsageError(
            f"{text!r} is not a schedule like '22:00-06:00' or 'mon-fri 18:00-08:00'"
        ) from None
    return Window({(first + n) % 7 for n in range((last - first) % 7 + 1)}, opens, closes)
