"""Imports TensorRT or TensorRT-RTX, whose Python interfaces are nearly the same."""

from collections import deque
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from articulation_perception.runtime.errors import AbsentError, BackendError

RTX = "tensorrt-rtx"
_OLDEST = {"tensorrt": (10, 3), RTX: (1, 2)}

_Result = TypeVar("_Result")


class Library:
    def __init__(self, name: str) -> None:
        try:
            self.trt: Any = import_module(name.replace("-", "_"))
        except (ImportError, OSError) as error:
            raise AbsentError(f"cannot import it ({error})") from error
        self.name, self.version, self.is_rtx = name, self.trt.__version__, name == RTX
        if tuple(map(int, self.version.split(".")[:2])) < _OLDEST[name]:
            oldest = ".".join(map(str, _OLDEST[name]))
            raise BackendError(f"version {self.version} is installed, but {oldest} is the oldest")
        self._errors: deque[str] = deque(maxlen=3)
        self.logger = _logger(self.trt, self._errors)

    def start(self, kind: Any) -> Any:
        """A Builder or a Runtime. That fails where the driver is too old for this TensorRT."""
        try:
            return kind(self.logger)
        except TypeError:  # How the bindings report a constructor that returned null.
            return self.require(None, "start it")

    def require(self, result: _Result | None, step: str) -> _Result:
        """TensorRT reports a failure with None or False, and its cause to the logger."""
        if result is None or result is False:
            causes = " ".join(" ".join(self._errors).split())
            self._errors.clear()
            raise BackendError(f"cannot {step}" + (f" ({causes})" if causes else ""))
        return result


@cache
def load(name: str) -> Library:
    """TensorRT keeps the first logger that it gets for the life of the process."""
    return Library(name)


def _logger(trt: Any, errors: deque[str]) -> Any:
    """The stock logger writes to standard output, which is for results."""
    severe = (trt.ILogger.Severity.INTERNAL_ERROR, trt.ILogger.Severity.ERROR)

    class Logger(trt.ILogger):
        def log(self, severity: Any, message: str) -> None:
            if severity in severe:
                errors.append(message)

    return Logger()
