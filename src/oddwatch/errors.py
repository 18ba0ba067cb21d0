"""The errors that oddwatch raises for causes a user can fix."""


class OddwatchError(Exception):
    """A job failed. The message is one line that names the cause."""


class UsageError(OddwatchError, ValueError):
    """An option or argument makes no sense."""


class FootageError(OddwatchError):
    """Footage is missing, unreadable or unsuitable."""


class ModelError(OddwatchError):
    """A model file is missing, damaged or unsuitable."""


def missing_extra(extra: str, need: str) -> OddwatchError:
    return OddwatchError(f'{need}. In your clone of oddwatch, run: pip install ".[{extra}]"')
