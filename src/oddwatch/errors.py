"""The errors that oddwatch raises for causes a user can fix."""

import errno


class OddwatchError(Exception):
    """A job failed. The message is one line that names the cause."""


class UsageError(OddwatchError, ValueError):
    """An option or argument makes no sense."""


class FootageError(OddwatchError):
    """Footage is missing, unreadable or unsuitable."""


class ModelError(OddwatchError):
    """A model file is missing, damaged or unsuitable."""


class BusyError(OddwatchError):
    """Another oddwatch is writing there."""


def missing_extra(extra: str, need: str) -> OddwatchError:
    return OddwatchError(f'{need}. In your clone of oddwatch, run: pip install ".[{extra}]"')


def cause_of(error: Exception) -> str:
    """Of a failure to read or write, in a few words."""
    code = getattr(error, "errno", None) or getattr(error, "sqlite_errorname", None)
    if code in (errno.ENOSPC, errno.EDQUOT, "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        return "disk full"
    if code == errno.EFBIG:
        return "disk full, or a limit on the size of files"
    if code == "SQLITE_IOERR_WRITE":
        return "disk full, or failing"
    return getattr(error, "strerror", None) or str(error)
