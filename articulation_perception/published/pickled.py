"""Reads the pickled arrays of detectron2's model zoo. The pickle can call nothing of NumPy's."""

import pickle
from collections import OrderedDict
from typing import IO, Any

import numpy as np

from articulation_perception.arrays import Array


class _Call:
    """Notes the arguments and the state that the pickle has for a NumPy array or type."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.state = arguments, ()

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> Array:
        if self.state:
            _, shape, kind, fortran, data = self.state
            order: Any = "F" if fortran else "C"
        else:
            data, kind, shape, order = self.arguments
        return np.frombuffer(data, kind.arguments[0]).reshape(shape, order=order).copy()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("_codecs", "encode"):
            return lambda text, _: text.encode("latin1")
        of_arrays = name in ("ndarray", "dtype", "_reconstruct", "_frombuffer")
        if of_arrays and module.partition(".")[0] == "numpy":
            return _Call
        raise pickle.UnpicklingError(f"GLOBAL {module}.{name}")


def read_arrays(file: IO[bytes]) -> dict[str, Array]:
    return {name: call.array() for name, call in _Unpickler(file).load()["model"].items()}
