"""Text files as editors and spreadsheets save them."""

from pathlib import Path

import charset_normalizer


def read_text(path: Path) -> str:
    """Empty if the file is not text."""
    matches = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"])
    return str(matches.best() or "")
