"""The first NVIDIA GPU, through the driver's own C interface.

That interface is the same for CUDA 12 and 13 and on a Jetson, and comes with the driver, so no
Python package has to match the installed CUDA.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.runtime.errors import CudaError

_INT_OUT, _HANDLE_OUT = POINTER(c_int), POINTER(c_void_p)
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "cuCtxPopCurrent_v2": (_HANDLE_OUT,),
    "cuCtxPushCurrent_v2": (c_void_p,),
    "cuDeviceGet": (_INT_OUT, c_int),
    "cuDeviceGetAttribute": (_INT_OUT, c_int, c_int),
    "cuDeviceGetName": (c_void_p, c_int, c_int),
    "cuDevicePrimaryCtxRetain": (_HANDLE_OUT, c_int),
    "cuDriverGetVersion": (_INT_OUT,),
    "cuEventCreate": (_HANDLE_OUT, c_uint),
    "cuEventDestroy_v2": (c_void_p,),
    "cuEventRecord": (c_void_p, c_void_p),
    "cuEventSynchronize": (c_void_p,),
    "cuGetErrorName": (c_int, POINTER(c_char_p)),
    "cuGraphDestroy": (c_void_p,),
    "cuGraphExecDestroy": (c_void_p,),
    "cuGraphInstantiateWithFlags": (_HANDLE_OUT, c_void_p, c_uint64),
    "cuGraphLaunch": (c_void_p, c_void_p),
    "cuInit": (c_uint,),
    "cuMemAlloc_v2": (POINTER(c_uint64), c_size_t),
    "cuMemFreeHost": (c_void_p,),
    "cuMemFree_v2": (c_uint64,),
    "cuMemGetInfo_v2": (POINTER(c_size_t), POINTER(c_size_t)),
    "cuMemHostAlloc": (_HANDLE_OUT, c_size_t, c_uint),
    "cuMemcpyDtoHAsync_v2": (c_void_p, c_uint64, c_size_t, c_void_p),
    "cuMemcpyHtoDAsync_v2": (c_uint64, c_void_p, c_size_t, c_void_p),
    "cuStreamBeginCapture_v2": (c_void_p, c_int),
    "cuStreamCreate": (_HANDLE_OUT, c_uint),
    "cuStreamDestroy_v2": (c_void_p,),
    "cuStreamEndCapture": (c_void_p, _HANDLE_OUT),
    "cuStreamSynchronize": (c_void_p,),
}
"""As in cuda.h. Each returns a CUresult."""

_MULTIPROCESSOR_COUNT, _CAPABILITY_MAJOR, _CAPABILITY_MINOR = 16, 75, 76
_STREAM_NON_BLOCKING = 1
_EVENT_BLOCKING_SYNC, _EVENT_DISABLE_TIMING = 1, 2
_CAPTURE_THREAD_LOCAL = 1


def _library() -> Any:
    return ctypes.CDLL("libcuda.so.1")


class Gpu:
    """CUDA_VISIBLE_DEVICES chooses which one is first."""

    def __init__(self) -> None:
        try:
            library = _library()
            self._functions = {name: getattr(library, name) for name in PROTOTYPES}
        except OSError as error:
            raise CudaError("there is no NVIDIA driver (libcuda.so.1)") from error
        except AttributeError as error:
            raise CudaError(f"the NVIDIA driver is too old ({error})") from error
        for name, function in self._functions.items():
            function.argtypes, function.restype = PROTOTYPES[name], c_int
        self.call("cuInit", 0)
        self._device = self.make(c_int, "cuDeviceGet", 0)
        text = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName", text, len(text), self._device)
        self.name = text.value.decode()
        major, minor, processors = (
            self.make(c_int, "cuDeviceGetAttribute", attribute, self._device)
            for attribute in (_CAPABILITY_MAJOR, _CAPABILITY_MINOR, _MULTIPROCESSOR_COUNT)
        )
        driver = self.make(c_int, "cuDriverGetVersion")
        self.identity = f"{self.name}, sm_{major}{minor} x {processors}, CUDA driver {driver}"
        """Every Orin has the same name, whatever its size."""
        self._context: int | None = None

    def call(self, name: str, *arguments: Any) -> None:
        if status := self._functions[name](*arguments):
            text = c_char_p()
            self._functions["cuGetErrorName"](status, byref(text))
            raise CudaError(f"{name} failed with {text.value.decode() if text.value else status}")

    def release(self, name: str, handle: int) -> None:
        """After a fault every call fails, and the fault is the error worth reporting."""
        self._functions[name](handle)

    def make(self, kind: Any, name: str, *arguments: Any) -> int:
        """Calls a function whose first argument is its result."""
        result = kind()
        self.call(name, byref(result), *arguments)
        return result.value

    @contextmanager
    def current(self) -> Iterator[None]:
        """A context belongs to a thread, and the node loads in one thread and detects in another.

        This is the primary context, which TensorRT and torch use too.
        """
        self._context = self._context or self.make(
            c_void_p, "cuDevicePrimaryCtxRetain", self._device
        )
        self.call("cuCtxPushCurrent_v2", self._context)
        try:
            yield
        finally:
            self._functions["cuCtxPopCurrent_v2"](byref(c_void_p()))

    def used_memory_mb(self) -> int:
        """By all processes; on a Jetson that includes what they use on the CPU."""
        free, total = c_size_t(), c_size_t()
        with self.current():
            self.call("cuMemGetInfo_v2", byref(free), byref(total))
        return round((total.value - free.value) / 1e6)


class Stream:
    """A queue of work, and the owner of the memory that it uses. Call it within `gpu.current()`."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self.owned = ExitStack()
        """What `close` releases, last first."""
        self.handle = self._own(
            c_void_p, "cuStreamCreate", "cuStreamDestroy_v2", _STREAM_NON_BLOCKING
        )
        flags = _EVENT_BLOCKING_SYNC | _EVENT_DISABLE_TIMING
        self._event = self._own(c_void_p, "cuEventCreate", "cuEventDestroy_v2", flags)

    def device_memory(self, size_bytes: int) -> int:
        return self._own(c_uint64, "cuMemAlloc_v2", "cuMemFree_v2", size_bytes)

    def pinned_memory(self, size_bytes: int) -> Array:
        """Bytes that must not be touched after `close`."""
        address = self._own(c_void_p, "cuMemHostAlloc", "cuMemFreeHost", size_bytes, 0)
        return np.ctypeslib.as_array((ctypes.c_uint8 * size_bytes).from_address(address))

    def upload(self, pinned: Array, address: int) -> None:
        arguments = (address, pinned.ctypes.data, pinned.nbytes, self.handle)
        self._gpu.call("cuMemcpyHtoDAsync_v2", *arguments)

    def download(self, address: int, pinned: Array) -> None:
        arguments = (pinned.ctypes.data, address, pinned.nbytes, self.handle)
        self._gpu.call("cuMemcpyDtoHAsync_v2", *arguments)

    def sleep_until_done(self) -> None:
        """Leaves the core to the rest of the robot meanwhile."""
        self._gpu.call("cuEventRecord", self._event, self.handle)
        self._gpu.call("cuEventSynchronize", self._event)

    def spin_until_done(self) -> None:
        """For work that takes less time than waking up does."""
        self._gpu.call("cuStreamSynchronize", self.handle)

    def capture(self, enqueue: Callable[[], None]) -> int:
        """Records the work as a CUDA graph without running it. The caller must `discard` it."""
        graph = c_void_p()
        # Thread-local, so that the process's other threads may go on using CUDA.
        self._gpu.call("cuStreamBeginCapture_v2", self.handle, _CAPTURE_THREAD_LOCAL)
        try:
            try:
                enqueue()
            finally:
                self._gpu.call("cuStreamEndCapture", self.handle, byref(graph))
            return self._gpu.make(c_void_p, "cuGraphInstantiateWithFlags", graph, 0)
        finally:
            if graph.value:
                self._gpu.release("cuGraphDestroy", graph.value)

    def replay(self, graph: int) -> None:
        self._gpu.call("cuGraphLaunch", graph, self.handle)

    def discard(self, graph: int) -> None:
        self._gpu.release("cuGraphExecDestroy", graph)

    def close(self) -> None:
        # After a fault the context may be lost, and everything in it.
        with suppress(CudaError), self._gpu.current(), self.owned:
            self.spin_until_done()

    def _own(self, kind: Any, create: str, destroy: str, *arguments: Any) -> int:
        handle = self._gpu.make(kind, create, *arguments)
        self.owned.callback(self._gpu.release, destroy, handle)
        return handle
