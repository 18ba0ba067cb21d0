"""Ctrl-C and SIGTERM. Compiled libraries sometimes swallow the exception, so it is remembered."""

import signal

_received: list[int] = []


def listen() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a shell's background job
        signal.signal(signal.SIGINT, _interrupt)


def raise_if_missed() -> None:
    if _received:
        raise KeyboardInterrupt


def _interrupt(number: int, frame: object) -> None:
    _received.append(number)
    raise KeyboardInterrupt
