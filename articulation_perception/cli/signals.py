"""Lets a command that is told to stop clean up, as it does after Ctrl-C."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    with ExitStack() as restore:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP.
                signal.signal(number, _exit)
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _exit(number: int, _: object) -> None:
    raise SystemExit(128 + number)
