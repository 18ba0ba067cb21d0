"""Text files as editors and spreadsheets save them."""

from pathlib import Path

import charset_normalizer


def read_text(path: Path) -> str:
    """Empty if the file is not text."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0)
    # Its own ranking misreads short files that are perfectly good UTF-8.
    return str(min(matches, key=lambda match: match.encoding != "utf_8", default=""))
