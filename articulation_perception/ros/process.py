"""Runs a ROS program so that Ctrl-C ends it at once, whatever it is doing."""

import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import NoReturn

from articulation_perception.errors import ArticulationError

_GRACE_S = 1.5


def run(program: Callable[[threading.Event], None]) -> NoReturn:
    """Runs `program`, which should return soon after its event is set, and exits.

    A download or a network's compilation cannot be interrupted, and Python handles signals only in
    the main thread. So that thread does nothing but wait for one, and need not wait for the rest.
    """
    # The handler takes no lock, since a second signal may interrupt the first.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: signals.append(number))
    stop, failed = threading.Event(), threading.Event()

    def report_errors() -> None:
        try:
            program(stop)
        except ArticulationError as error:
            failed.set()
            print(f"error: {error}", file=sys.stderr)
        except Exception:
            failed.set()
            traceback.print_exc()
        # A node that failed half-built frees its shared memory only when it is collected.
        gc.collect()

    thread = threading.Thread(target=report_errors, daemon=True)
    thread.start()
    while thread.is_alive() and not signals:
        thread.join(0.05)
    stop.set()
    thread.join(_GRACE_S)
    sys.stdout.flush()
    sys.stderr.flush()
    # A normal exit would unload libraries under the threads that still run in them.
    os._exit(failed.is_set())
