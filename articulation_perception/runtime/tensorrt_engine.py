"""Loaded engines, their buffers, and a pass through them that is replayed as one CUDA graph."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.runtime.cuda import Stream
from articulation_perception.runtime.errors import BackendError
from articulation_perception.runtime.progress import announce
from articulation_perception.runtime.tensorrt_library import Library


class Engine:
    """Binds each tensor to the device memory of its name, so engines hand over without a copy."""

    def __init__(
        self,
        library: Library,
        serialized: Array,
        kernels: Array | None,
        stream: Stream,
        addresses: dict[str, int],
    ) -> None:
        """`kernels` are what TensorRT-RTX compiled last time. `addresses` gains the new names."""
        self._require, trt = library.require, library.trt
        runtime = library.start(trt.Runtime)
        engine = self._require(runtime.deserialize_cuda_engine(serialized), "load an engine")
        self._makers: list[Any] = [runtime, engine]
        self._kernels: Any = None
        stream.owned.callback(self._drop)
        arguments = [self._rtx_config(trt, engine, kernels)] if library.is_rtx else []
        self._context: Any = self._require(
            engine.create_execution_context(*arguments), "create an execution context"
        )
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self.dtypes = {name: np.dtype(trt.nptype(engine.get_tensor_dtype(name))) for name in names}
        self._sized = [
            name
            for name in names
            if engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            and -1 in tuple(engine.get_tensor_shape(name))
        ]
        self.resize({name: engine.get_tensor_profile_shape(name, 0)[2] for name in self._sized})
        self.most_bytes = {
            name: math.prod(self.shape(name)) * dtype.itemsize
            for name, dtype in self.dtypes.items()
        }
        for name in names:
            if name not in addresses:
                addresses[name] = stream.device_memory(self.most_bytes[name])
            self._require(self._context.set_tensor_address(name, addresses[name]), f"bind {name}")

    def resize(self, shapes: Mapping[str, Sequence[int]]) -> None:
        for name in self._sized:
            shape = tuple(shapes[name])
            self._require(self._context.set_input_shape(name, shape), f"give {name} shape {shape}")

    def shape(self, name: str) -> tuple[int, ...]:
        shape = tuple(self._context.get_tensor_shape(name))
        self._require(min(shape) >= 0, f"tell the shape of {name}")
        return shape

    def enqueue(self, stream: Stream) -> None:
        self._require(self._context.execute_async_v3(stream.handle), "run an engine")

    def compiled_kernels(self) -> Array | None:
        serialized = None if self._kernels is None else self._kernels.serialize()
        return None if serialized is None else np.frombuffer(bytes(serialized), np.uint8)

    def _rtx_config(self, trt: Any, engine: Any, kernels: Array | None) -> Any:
        config = self._require(engine.create_runtime_config(), "configure an engine")
        self._kernels = self._require(config.create_runtime_cache(), "create a kernel cache")
        self._makers += [self._kernels, config]
        if kernels is not None:
            # It refuses those of another driver, and then compiles them again.
            self._kernels.deserialize(kernels)
        self._require(config.set_runtime_cache(self._kernels), "set the kernel cache")
        config.cuda_graph_strategy = trt.CudaGraphStrategy.WHOLE_GRAPH_CAPTURE
        # Kernels compiled later, for each new shape, would escape the reference check.
        never = trt.DynamicShapesKernelSpecializationStrategy.NONE
        config.dynamic_shapes_kernel_specialization_strategy = never
        return config

    def _drop(self) -> None:
        """Each object must go before the one that made it."""
        self._context = self._kernels = None
        while self._makers:
            self._makers.pop()


class Pass:
    """Copies inputs to the device, runs engines in turn, and copies some outputs back."""

    def __init__(
        self,
        engines: Sequence[Engine],
        inputs: Collection[str],
        outputs: Collection[str],
        stream: Stream,
        addresses: Mapping[str, int],
        capture: bool,
    ) -> None:
        self._engines, self._stream, self._addresses = engines, stream, addresses
        self._owners = {name: engine for engine in engines for name in engine.dtypes}
        if missing := set(outputs) - self._owners.keys():
            raise BackendError(f"the model's graphs do not give {min(missing)}")
        # A graph may do without an input.
        self._inputs = [name for name in inputs if name in self._owners]
        self._outputs = outputs
        self._pinned = {
            name: stream.pinned_memory(self._owners[name].most_bytes[name])
            for name in (*self._inputs, *outputs)
        }
        self._views: dict[str, Array] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._graph: int | None = None
        self._capture = capture
        stream.owned.callback(self._forget_graph)

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Inputs and outputs have no batch axis. The outputs are the caller's to keep."""
        shapes = {name: (1, *inputs[name].shape) for name in self._inputs}
        # The first run in a shape sets things up, which must not happen during a capture.
        settled = shapes == self._shapes
        if not settled:
            self._reshape(shapes)
        for name in self._inputs:
            self._views[name][0] = inputs[name]
        if settled and self._capture and self._graph is None:
            try:
                self._graph = self._stream.capture(self._enqueue)
            except BackendError as error:
                announce(f"running without a CUDA graph, which is slower: {error}")
                self._capture = False
        if self._graph is None:
            self._enqueue()
        else:
            self._stream.replay(self._graph)
        self._stream.sleep_until_done()
        self._shapes = shapes
        return {name: self._views[name][0].copy() for name in self._outputs}

    def _reshape(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        # A graph holds the context's state as it was, so it must not outlive that state.
        self._forget_graph()
        self._shapes = {}
        for engine in self._engines:
            engine.resize(shapes)
        for name, pinned in self._pinned.items():
            engine = self._owners[name]
            shape = engine.shape(name)
            if shapes.get(name, shape) != shape:
                raise BackendError(f"{name} must have the shape {shape}, not {shapes[name]}")
            self._views[name] = pinned.view(engine.dtypes[name])[: math.prod(shape)].reshape(shape)

    def _enqueue(self) -> None:
        for name in self._inputs:
            self._stream.upload(self._views[name], self._addresses[name])
        for engine in self._engines:
            engine.enqueue(self._stream)
        for name in self._outputs:
            self._stream.download(self._addresses[name], self._views[name])

    def _forget_graph(self) -> None:
        if self._graph is not None:
            self._stream.discard(self._graph)
        self._graph = None
