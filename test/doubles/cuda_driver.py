"""A strict stand-in for libcuda, called through ctypes as the real one is.

Work runs only when its stream is waited for, and new memory holds NaN, so that a missing wait or
copy shows in the results. Misuse is recorded in `violations`, and fails the call.
"""

import ctypes
import threading
from functools import partial
from itertools import count

import numpy as np

from articulation_perception.runtime.cuda import PROTOTYPES

OUT_OF_MEMORY, INVALID, CAPTURE_INVALIDATED = 2, 1, 901
_NAMES = {OUT_OF_MEMORY: b"CUDA_ERROR_OUT_OF_MEMORY", INVALID: b"CUDA_ERROR_INVALID_VALUE"}
_WITHOUT_CONTEXT = ("cuInit", "cuDevice", "cuDriver", "cuGetErrorName", "cuCtxPush")
_DURING_CAPTURE = ("cuMemcpy", "cuStreamEndCapture", "cuGetErrorName")
_CONTEXT = 0xC0FFEE


class Stream:
    def __init__(self):
        self.queue, self.recording, self.spoiled = [], None, False

    def add(self, work):
        (self.queue if self.recording is None else self.recording).append(work)


class Driver:
    def __init__(self):
        self.name, self.calls, self.violations, self.failing = b"Stand-in GPU", [], [], {}
        self.device, self.pinned, self.objects = {}, {}, {}
        self.downloaded_bytes = 0
        # Beyond 32 bits, so that a wrong prototype loses a part.
        self._numbers, self._thread = count(1 << 40, 1 << 32), threading.local()
        for name, types in PROTOTYPES.items():
            function = ctypes.CFUNCTYPE(ctypes.c_int, *types)(partial(self._call, name))
            setattr(self, name, function)

    def require_context(self):
        assert getattr(self._thread, "depth", 0), "this thread has no current context"

    def stream(self, handle):
        assert isinstance(self.objects.get(handle), Stream), "not a stream, or the default one"
        return self.objects[handle]

    def on_device(self, address, size):
        return _within(self.device, address, size)

    def leaks(self):
        return {**self.device, **self.pinned, **self.objects}

    def _call(self, name, *arguments):
        self.calls.append(name)
        try:
            assert "cuInit" in self.calls[:1], "cuInit must come first"
            if not name.startswith(_WITHOUT_CONTEXT):
                self.require_context()
            capturing = getattr(self._thread, "capturing", False)
            assert not capturing or name.startswith(_DURING_CAPTURE), "not allowed in a capture"
            return self.failing.get(name) or getattr(self, f"_{name[2:]}")(*arguments) or 0
        except Exception as error:
            self.violations.append(f"{name}: {error!r}")
            return INVALID

    def _new(self, result, thing):
        result[0] = next(self._numbers)
        self.objects[result[0]] = thing

    def _Init(self, flags):
        assert flags == 0

    def _DeviceGet(self, result, ordinal):
        result[0] = ordinal

    def _DeviceGetName(self, text, size, device):
        ctypes.memmove(text, self.name[: size - 1], len(self.name))

    def _DeviceGetAttribute(self, result, attribute, device):
        result[0] = {16: 8, 75: 8, 76: 7}[attribute]

    def _DriverGetVersion(self, result):
        result[0] = 12060

    def _GetErrorName(self, status, result):
        result[0] = _NAMES.get(status)

    def _DevicePrimaryCtxRetain(self, result, device):
        result[0] = _CONTEXT

    def _CtxPushCurrent_v2(self, context):
        assert context == _CONTEXT
        self._thread.depth = getattr(self._thread, "depth", 0) + 1

    def _CtxPopCurrent_v2(self, result):
        self._thread.depth -= 1

    def _MemGetInfo_v2(self, free, total):
        total[0] = 8 << 30
        free[0] = total[0] - sum(block.size for block in self.device.values())

    def _MemAlloc_v2(self, result, size):
        assert size > 0
        result[0] = next(self._numbers)
        self.device[result[0]] = np.full(size, 255, np.uint8)

    def _MemHostAlloc(self, result, size, flags):
        block = np.full(size, 255, np.uint8)
        result[0] = block.ctypes.data
        self.pinned[result[0]] = block

    def _free(self, blocks, address):
        busy = [one for one in self.objects.values() if isinstance(one, Stream) and one.queue]
        assert not busy, "freed with work still queued"
        del blocks[address]

    def _MemFree_v2(self, address):
        self._free(self.device, address)

    def _MemFreeHost(self, address):
        self._free(self.pinned, address)

    def _StreamCreate(self, result, flags):
        assert flags == 1, "a blocking stream waits for the default one"
        self._new(result, Stream())

    def _StreamSynchronize(self, stream):
        queue = self.stream(stream).queue
        while queue:
            queue.pop(0)()

    def _EventCreate(self, result, flags):
        self._new(result, {})

    def _EventRecord(self, event, stream):
        self.objects[event].update(stream=self.stream(stream), after=len(self.stream(stream).queue))

    def _EventSynchronize(self, event):
        for _ in range(self.objects[event].pop("after")):
            self.objects[event]["stream"].queue.pop(0)()

    def _MemcpyHtoDAsync_v2(self, target, source, size, stream):
        def copy():
            self.on_device(target, size)[:] = _within(self.pinned, source, size)

        self.stream(stream).add(copy)

    def _MemcpyDtoHAsync_v2(self, target, source, size, stream):
        def copy():
            _within(self.pinned, target, size)[:] = self.on_device(source, size)
            self.downloaded_bytes += size

        self.stream(stream).add(copy)

    def _StreamBeginCapture_v2(self, stream, mode):
        assert mode == 1, "a global capture breaks the other threads' calls"
        self.stream(stream).recording, self._thread.capturing = [], True

    def _StreamEndCapture(self, handle, result):
        stream = self.stream(handle)
        assert stream.recording is not None
        recorded, spoiled = stream.recording, stream.spoiled
        stream.recording, stream.spoiled, self._thread.capturing = None, False, False
        return CAPTURE_INVALIDATED if spoiled else self._new(result, recorded)

    def _GraphInstantiateWithFlags(self, result, graph, flags):
        assert isinstance(self.objects[graph], list)
        self._new(result, tuple(self.objects[graph]))

    def _GraphLaunch(self, graph, stream):
        assert isinstance(self.objects[graph], tuple), "not an instantiated graph"
        self.stream(stream).queue += self.objects[graph]

    def _destroy(self, kind, handle):
        assert isinstance(self.objects.pop(handle), kind)

    def _StreamDestroy_v2(self, stream):
        self._destroy(Stream, stream)

    def _EventDestroy_v2(self, event):
        self._destroy(dict, event)

    def _GraphDestroy(self, graph):
        self._destroy(list, graph)

    def _GraphExecDestroy(self, graph):
        self._destroy(tuple, graph)


def _within(blocks, address, size):
    for start, block in blocks.items():
        if start <= address and address + size <= start + block.size:
            return block[address - start : address - start + size]
    raise AssertionError(f"{size} bytes at {address:#x} lie in no allocation of that kind")
