"""Runs a long, heavy job in a process of its own.

Parts of a build hold Python's lock for seconds, which would keep Ctrl-C from stopping the node. The
builder's memory is also returned afterwards, and a crash in it becomes an error here.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from importlib import import_module
from typing import Any

import numpy as np

from articulation_perception.errors import ArticulationError
from articulation_perception.runtime.cache import Arrays, read_arrays
from articulation_perception.runtime.errors import BackendError

_STANDARD_ERROR = 2


def environment() -> dict[str, str]:
    """For a child that is to import what this process does."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def call(module: str, function: str, **arguments: Any) -> Arrays:
    """The arguments go as JSON, and paths must be absolute. The module is imported only there."""
    with tempfile.TemporaryFile() as answer:
        job = json.dumps([module, function, arguments, answer.fileno()])
        with subprocess.Popen(
            [sys.executable, "-m", __name__, job],
            stdin=subprocess.PIPE,
            stdout=_STANDARD_ERROR,
            pass_fds=[answer.fileno()],
            env=environment(),
            # With -m, Python would import from the user's current folder first.
            cwd="/",
            # The terminal's Ctrl-C is for the parent alone.
            start_new_session=True,
        ) as process:
            try:
                status = process.wait()
            finally:
                process.kill()
        if status:
            how = f"signal {-status}, as when memory runs out" if status < 0 else "an error"
            raise BackendError(f"the process that runs {function} ended with {how}")
        arrays = read_arrays(answer)
    if "error" in arrays:
        raise BackendError(str(arrays["error"]))
    return arrays


def _end_with_parent() -> None:
    """The pipe closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _serve() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    module, function, arguments, descriptor = json.loads(sys.argv[1])
    try:
        arrays = getattr(import_module(module), function)(**arguments)
    except ArticulationError as error:
        arrays = {"error": str(error)}
    with os.fdopen(descriptor, "wb") as answer:
        np.savez(answer, **arrays)


if __name__ == "__main__":
    _serve()
