"""Text files as editors and spreadsheets save them."""

from pathlib import Path

import charset_normalizer

UNICODE = ("utf_8", "utf_16")


def read_text(path: Path, encodings: tuple[str, ...] = (*UNICODE, "cp1252")) -> str:
    """Empty if the file is text in none of the encodings."""
    matches = charset_normalizer.from_path(path, cp_isolation=list(encodings), threshold=1.0)
    # Its own ranking misreads short files that are perfectly good UTF-8.
    return str(min(matches, key=lambda match: match.encoding != "utf_8", default=""))
