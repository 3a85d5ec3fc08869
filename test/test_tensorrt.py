"""The TensorRT back end, whole, against strict stand-ins for the driver and the bindings."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from doubles.fixtures import machine, tiny, tiny_model  # noqa: F401

from articulation_perception.errors import ModelError
from articulation_perception.pairs.contract import PartPoints
from articulation_perception.runtime import parity, reference
from articulation_perception.runtime.backends import open_backend
from articulation_perception.runtime.cuda import Gpu

# ruff: noqa: F811


def look(backend, case):
    return backend(case["color_rgb"], case["intrinsics"])


def parts(case, count):
    return PartPoints(
        *(np.resize(case[n], (count, *case[n].shape[1:])) for n in PartPoints._fields)
    )


@pytest.mark.parametrize(
    "name, version", [("tensorrt", "10.3.0"), ("tensorrt", "11.4.0.106"), ("tensorrt-rtx", "1.7.1")]
)
def test_it_reproduces_the_reference_from_another_thread(machine, tiny, name, version):
    trt = machine.install(name.replace("-", "_"), version)
    backend, reason = open_backend(name, tiny, 1)
    assert backend.name == f"{name} fp16" and f"{version} on Stand-in GPU" in reason
    assert [(one.half, one.tf32) for one in trt.built] == [(True, True), *[(False, False)] * 2]
    with ThreadPoolExecutor(1) as pool:
        agreement = pool.submit(parity.check, backend, reference.load(tiny)[::-1]).result()
    assert 0 < agreement.share_of_tolerance < 1


def test_a_frame_is_one_replay_with_no_allocation_and_few_bytes_back(machine, tiny):
    backend, driver = open_backend("tensorrt", tiny, 1)[0], machine.driver
    case = reference.load(tiny)[0]
    start, driver.downloaded_bytes = len(driver.calls), 0
    found = look(backend, case)
    work = [name for name in driver.calls[start:] if not name.startswith("cuCtx")]
    assert work == ["cuGraphLaunch", "cuEventRecord", "cuEventSynchronize"]
    small_bytes = sum(one.nbytes for one in found if isinstance(one, np.ndarray))
    assert driver.downloaded_bytes == small_bytes < 4000

    masks = found.mask_logits[np.array([5, 2])]
    assert driver.downloaded_bytes == small_bytes + masks.nbytes
    assert np.array_equal(masks[1], found.mask_logits[2]) and (masks[0] != masks[1]).all()
    assert found.mask_logits[np.array([], int)].shape == (0, 96, 128)


def test_the_number_of_parts_may_change_at_every_call(machine, tiny):
    backend, case = open_backend("tensorrt", tiny, 1)[0], reference.load(tiny)[0]
    look(backend, case)
    allocations = machine.driver.calls.count("cuMemAlloc_v2")
    for count in (2, 3, 64, 64, 64, 5, 8, 7, 2):
        logits = backend.pairs(parts(case, count)).connected_logits
        # The tiny FormNet's answer grows with the number of parts that are present.
        assert logits.shape == (count, count)
        assert logits[1, 0] / count == pytest.approx(case["connected_logits"][1, 0] / 3, rel=0.01)
    assert machine.driver.calls.count("cuMemAlloc_v2") == allocations


def test_wrong_sizes_are_refused_and_the_next_frame_is_right(machine, tiny):
    backend, cases = open_backend("tensorrt", tiny, 1)[0], reference.load(tiny)
    with pytest.raises(ModelError, match=r"color_rgb must have the shape \(1, 384, 512, 3\)"):
        backend(cases[0]["color_rgb"][:1], cases[0]["intrinsics"])
    with pytest.raises(ModelError, match=r"cannot give \w+ shape \(1, 68"):
        backend.pairs(parts(cases[0], 65))
    assert parity.check(backend, cases).share_of_tolerance < 1


def test_results_outlive_the_back_end_whose_memory_is_freed(machine, tiny):
    backend = open_backend("tensorrt", tiny, 1)[0]
    found = look(backend, reference.load(tiny)[0])
    del backend
    assert np.isfinite(found.mask_logits[0]).all()
    outlines_px, wanted = found.outline_px, found.outline_px.copy()
    del found
    gc.collect()
    assert not machine.driver.leaks() and np.array_equal(outlines_px, wanted)


def test_engines_that_cannot_be_captured_still_run(machine, tiny, capsys):
    machine.trt.faults.capture = True
    assert open_backend("tensorrt", tiny, 1)[0].name == "tensorrt fp16"
    assert "without a CUDA graph" in capsys.readouterr().err
    assert "cuGraphLaunch" not in machine.driver.calls


def test_a_trunk_that_takes_depth_gets_it(machine, tmp_path):
    model = tiny_model.write(tmp_path / "rgbd", depth=True)
    backend, case = open_backend("tensorrt", model, 1)[0], reference.load(model)[0]
    near, far = (
        backend(case["color_rgb"], case["intrinsics"], case["depth_m"] * k) for k in (1, 2)
    )
    assert not np.allclose(near.pose, far.pose)


def test_an_overflow_is_an_error_and_not_an_empty_picture(machine, tiny):
    backend = open_backend("tensorrt", tiny, 1)[0]
    machine.trt.faults.output = lambda name, result, half: result * (np.nan if half else 1)
    with pytest.raises(ModelError, match="not finite"):
        look(backend, reference.load(tiny)[0])


@pytest.mark.parametrize("output", ["coarse", "outline_px", "mask_logits", "handle_px", "flow"])
def test_a_miscompiled_engine_is_never_used(machine, tiny, output):
    machine.trt.faults.output = lambda name, result, half: result * (1.1 if name == output else 1)
    with pytest.raises(ModelError, match="back end tensorrt: it does not reproduce the reference"):
        open_backend("tensorrt", tiny, 1)


def test_wrong_fp16_engines_give_way_to_fp32_and_are_not_built_again(machine, tiny):
    machine.trt.faults.output = lambda name, result, half: result * (np.nan if half else 1)
    for _ in range(2):
        backend, reason = open_backend("tensorrt", tiny, 1)
        assert backend.name == "tensorrt fp32" and "since in FP16" in reason
        assert len(machine.trt.built) == 6


def test_the_stand_ins_reject_misuse(machine, tiny):
    backend, case = open_backend("tensorrt", tiny, 1)[0], reference.load(tiny)[0]
    gpu, stream = Gpu(), backend._stream
    with pytest.raises(ModelError, match="cuMemAlloc_v2 failed with CUDA_ERROR_INVALID_VALUE"):
        stream.device_memory(8)
    with gpu.current():
        pinned, address = stream.pinned_memory(16), stream.device_memory(8)
        for source in (pinned, np.zeros(8, np.uint8)):
            stream.upload(source, address)
            with pytest.raises(ModelError):
                stream.spin_until_done()
        with pytest.raises(ModelError):
            stream.capture(stream.spin_until_done)
    backend._engines["trunk.onnx"]._context.set_tensor_address("coarse", address)
    with pytest.raises(ModelError):
        look(backend, case)
    causes = ["no current context", "16 bytes", "8 bytes", "in a capture", "context changed"]
    assert all(a in b for a, b in zip(causes, machine.driver.violations, strict=True))
    machine.driver.violations.clear()
    with gpu.current():
        machine.driver.stream(stream.handle).queue.clear()
