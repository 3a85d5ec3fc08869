"""A strict stand-in for the bindings of TensorRT and TensorRT-RTX. Its engines execute the ONNX.

It has only what TensorRT 10.3 and 11 have in common, and what TensorRT-RTX adds. Misuse raises.
"""

import io
import json
from enum import IntEnum
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import onnx

from doubles import true_half

Severity = IntEnum("Severity", "INTERNAL_ERROR ERROR WARNING INFO VERBOSE", start=0)
_UNSUPPORTED = {"SplitToSequence", "SequenceAt", "NonZero", "If", "Loop"}
_STRONGLY_TYPED = 1


def module(driver, version, rtx=False):
    """Its `faults` make it misbehave, and `built` lists the engines that it was asked for."""
    faults = SimpleNamespace(output=None, capture=False, build=False, load=0)
    trt = SimpleNamespace(__version__=version, faults=faults, built=[], driver=driver, rtx=rtx)
    trt.__spec__ = ModuleSpec("tensorrt", None)
    trt.ILogger = type("ILogger", (), {"Severity": Severity})
    trt.IProgressMonitor = type("IProgressMonitor", (), {})
    trt.NetworkDefinitionCreationFlag = SimpleNamespace(STRONGLY_TYPED=_STRONGLY_TYPED)
    trt.MemoryPoolType = SimpleNamespace(WORKSPACE="workspace")
    trt.BuilderFlag = SimpleNamespace(TF32="tf32")
    trt.TensorIOMode = SimpleNamespace(INPUT="input", OUTPUT="output")
    trt.nptype = onnx.helper.tensor_dtype_to_np_dtype
    trt.OnnxParser = Parser
    trt.Builder = lambda logger: Builder(trt, logger)
    trt.Runtime = lambda logger: Runtime(trt, logger)
    if rtx:
        trt.compilations = 0
        trt.ComputeCapability = SimpleNamespace(CURRENT="current")
        trt.CudaGraphStrategy = SimpleNamespace(WHOLE_GRAPH_CAPTURE="whole")
        trt.DynamicShapesKernelSpecializationStrategy = SimpleNamespace(NONE="none")
    return trt


def _shape(value):
    """The batch is always one, and every other unknown side is the number of parts."""
    return (1, *(side.dim_value or -1 for side in value.type.tensor_type.shape.dim[1:]))


class Network:
    model = None
    num_inputs = property(lambda self: len(self.model.graph.input))

    def get_input(self, index):
        value = self.model.graph.input[index]
        return SimpleNamespace(name=value.name, shape=_shape(value))


class Parser:
    def __init__(self, network, logger):
        self._network, self._logger = network, logger

    def parse(self, serialized):
        model = onnx.load_from_string(serialized)
        assert not any(tensor.external_data for tensor in model.graph.initializer)
        if unsupported := _UNSUPPORTED & {node.op_type for node in model.graph.node}:
            self._logger.log(Severity.ERROR, f"UNSUPPORTED_NODE: {min(unsupported)}")
            return False
        self._network.model = model
        return True


class Profile(dict):
    def set_shape(self, name, least, usual, most):
        assert all(a <= b <= c for a, b, c in zip(least, usual, most, strict=True))
        self[name] = [least, usual, most]


class Config:
    __slots__ = ("profile", "progress_monitor", "tf32")

    def __init__(self):
        self.tf32, self.profile = True, {}

    def set_memory_pool_limit(self, pool, size):
        assert pool == "workspace" and size & (size - 1) == 0

    def clear_flag(self, flag):
        assert flag == "tf32"
        self.tf32 = False

    def add_optimization_profile(self, profile):
        self.profile = profile
        return 0


class RtxConfig(Config):
    __slots__ = ("num_compute_capabilities",)

    def set_compute_capability(self, capability, index):
        return capability == "current" and index == 0 and self.num_compute_capabilities == 1


class Builder:
    def __init__(self, trt, logger):
        self._trt, self._logger = trt, logger

    def create_network(self, flags):
        assert flags == 1 << _STRONGLY_TYPED
        return Network()

    def create_builder_config(self):
        return RtxConfig() if self._trt.rtx else Config()

    def create_optimization_profile(self):
        return Profile()

    def build_serialized_network(self, network, config):
        graph, monitor = network.model.graph, config.progress_monitor
        assert {value.name for value in graph.input if -1 in _shape(value)} == set(config.profile)
        monitor.phase_start("Timing graph nodes", None, 1)
        assert monitor.step_complete("Timing graph nodes", 0) is True
        monitor.phase_finish("Timing graph nodes")
        half = any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in graph.initializer)
        self._trt.built.append(SimpleNamespace(model=network.model, half=half, tf32=config.tf32))
        if self._trt.faults.build:
            return self._logger.log(Severity.ERROR, "Could not find any implementation\nfor node")
        header = {"version": self._trt.__version__, "profile": config.profile, "half": half}
        return memoryview(f"{json.dumps(header)}\n".encode() + network.model.SerializeToString())


class Runtime:
    def __init__(self, trt, logger):
        self._trt, self._logger = trt, logger

    def deserialize_cuda_engine(self, serialized):
        self._trt.driver.require_context()
        file = io.BytesIO(memoryview(serialized))
        header = json.loads(file.readline())
        if header["version"] != self._trt.__version__ or self._trt.faults.load:
            self._trt.faults.load = max(0, self._trt.faults.load - 1)
            return self._logger.log(Severity.ERROR, "The engine plan file is not compatible")
        kind = RtxEngine if self._trt.rtx else Engine
        return kind(self._trt, onnx.load_from_string(file.read()), header)


class Engine:
    def __init__(self, trt, model, header):
        self.trt, self.profile, self.half = trt, header["profile"], header["half"]
        self.inputs = [value.name for value in model.graph.input]
        self.outputs = [value.name for value in model.graph.output]
        self.values = {value.name: value for value in (*model.graph.output, *model.graph.input)}
        self.num_io_tensors, self.session = len(self.values), true_half.session(model)

    def get_tensor_name(self, index):
        return list(self.values)[index]

    def get_tensor_dtype(self, name):
        return self.values[name].type.tensor_type.elem_type

    def get_tensor_mode(self, name):
        return "input" if name in self.inputs else "output"

    def get_tensor_shape(self, name):
        return _shape(self.values[name])

    def get_tensor_profile_shape(self, name, index):
        assert index == 0
        return self.profile[name]

    def create_execution_context(self):
        return Context(self)


class KernelCache:
    compiled = False

    def deserialize(self, blob):
        self.compiled = bytes(blob) == b"kernels"
        return self.compiled

    def serialize(self):
        return memoryview(b"kernels" if self.compiled else b"")


class RuntimeConfig:
    __slots__ = ("cache", "cuda_graph_strategy", "dynamic_shapes_kernel_specialization_strategy")

    def create_runtime_cache(self):
        return KernelCache()

    def set_runtime_cache(self, cache):
        self.cache = cache
        return True


class RtxEngine(Engine):
    def create_runtime_config(self):
        return RuntimeConfig()

    def create_execution_context(self, config):
        self.trt.compilations += not config.cache.compiled
        config.cache.compiled = True
        return Context(self)


class Context:
    def __init__(self, engine):
        self._engine, self._driver = engine, engine.trt.driver
        self._addresses, self._sizes, self._changes, self._ran_at = {}, {}, 0, None

    def set_input_shape(self, name, shape):
        least, _, most = self._engine.profile[name]
        self._sizes[name] = shape[self._engine.get_tensor_shape(name).index(-1)]
        self._changes += 1
        return all(a <= b <= c for a, b, c in zip(least, shape, most, strict=True))

    def get_tensor_shape(self, name):
        sizes = set(self._sizes.values()) if len(self._sizes) == len(self._engine.profile) else {}
        size = min(sizes) if len(sizes) == 1 else -1
        return tuple(size if side < 0 else side for side in self._engine.get_tensor_shape(name))

    def set_tensor_address(self, name, address):
        assert type(address) is int and address % 256 == 0
        self._addresses[name] = address
        self._changes += 1
        return name in self._engine.values

    def execute_async_v3(self, handle):
        self._driver.require_context()
        engine, stream, changes = self._engine, self._driver.stream(handle), self._changes
        assert self._addresses.keys() == engine.values.keys(), "a tensor has no address"
        if stream.recording is not None:
            assert not engine.trt.rtx, "TensorRT-RTX may allocate, so it captures its own graphs"
            assert self._ran_at == changes, "captured before a plain run in this state"
            if engine.trt.faults.capture:
                stream.spoiled = True
                return False
        self._ran_at = changes
        stream.add(lambda: self._run(changes))
        return True

    def _run(self, changes):
        assert changes == self._changes, "the context changed under queued or captured work"
        engine = self._engine
        results = engine.session.run(None, {name: self._memory(name) for name in engine.inputs})
        for name, result in zip(engine.outputs, results, strict=True):
            memory, fault = self._memory(name), engine.trt.faults.output
            assert (memory.shape, memory.dtype) == (result.shape, result.dtype)
            memory[...] = fault(name, result, engine.half) if fault else result

    def _memory(self, name):
        shape = self.get_tensor_shape(name)
        assert min(shape) > 0, "the input shapes are not all set, or disagree"
        dtype = self._engine.trt.nptype(self._engine.get_tensor_dtype(name))
        size = int(np.prod(shape)) * dtype.itemsize
        return self._driver.on_device(self._addresses[name], size).view(dtype).reshape(shape)
