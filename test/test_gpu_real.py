"""What only a real GPU can show. These tests skip on a machine without one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from articulation_perception.evaluation.frames import evaluate_frames
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.pairs.tiles import with_given_parts
from articulation_perception.pipeline import Pipeline
from articulation_perception.runtime.cuda import Gpu, Stream
from articulation_perception.runtime.errors import CudaError


@pytest.fixture(scope="module")
def gpu():
    try:
        return Gpu()
    except CudaError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def pipeline(gpu):
    chosen = Pipeline()
    if "nothing works" in chosen.backend_reason:
        pytest.skip(chosen.backend_reason)
    return chosen


def in_another_thread(function, *arguments):
    """As in the node, which loads in one thread and detects in another."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_a_captured_round_trip_through_the_driver_copies_anew_at_each_replay(gpu):
    size_bytes = 1 << 20
    with gpu.current():
        stream = Stream(gpu)
        sent, received = (stream.pinned_memory(size_bytes) for _ in range(2))
        address = stream.device_memory(size_bytes)
        sent[:], received[:] = 1, 0
        graph = stream.capture(
            lambda: (stream.upload(sent, address), stream.download(address, received))
        )
        stream.owned.callback(stream.discard, graph)
        stream.spin_until_done()
    assert not received.any()

    def replay():
        with gpu.current():
            stream.replay(graph)
            stream.sleep_until_done()

    for seed in range(3):
        sent[:] = np.random.default_rng(seed).integers(256, size=size_bytes)
        in_another_thread(replay)
        assert np.array_equal(received, sent)
    stream.close()


def test_the_driver_names_a_failure(gpu):
    with gpu.current():
        stream = Stream(gpu)
        with pytest.raises(CudaError, match="CUDA_ERROR_OUT_OF_MEMORY"):
            stream.device_memory(1 << 50)
    stream.close()


def test_finds_the_samples_joints_from_another_thread(pipeline):
    graph = in_another_thread(pipeline.detect, read_frame(SAMPLE_FOLDER))
    figures = evaluate_frames([SAMPLE_FOLDER], lambda _: graph).figures(0.5)
    assert len(graph.joints) > 10 and figures["usable"] > 80 and figures["wrong"] == 0


def test_memory_stays_level_while_the_number_of_parts_changes(gpu, pipeline):
    frames = [with_given_parts(read_frame(SAMPLE_FOLDER), count) for count in (3, 3, 30, 30)]

    def used_after_mb(rounds):
        for frame in frames * rounds:
            pipeline.detect(frame)
        return gpu.used_memory_mb()

    settled_mb = used_after_mb(2)
    assert used_after_mb(15) < settled_mb + 100
