"""The segmentation topic."""

from dataclasses import replace

import numpy as np
from rig import FRAME_ID, REAL_NODE, messages_of, origin_m
from stand_in import CAMERA, square_frame, square_m
from std_msgs.msg import Header

from articulation_perception import msg
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.io.report import graph_record
from articulation_perception.pipeline import Pipeline
from articulation_perception.ros.messages import graph_from_message, image_message
from articulation_perception.segmentation import Segmentation
from articulation_perception.streams.pairing import stamp_ns

MASK = image_message(np.ones((40, 50), np.uint8), "mono8", Header(frame_id=FRAME_ID))


def segmented(results):
    return [result for result in results if result.segmented]


def connected(rig, messages, mask=MASK, every_s=0.03):
    """Streams frames with their masks until one has been used."""
    both = messages | {"segmentation": mask}
    rig.until(lambda: segmented(rig.results), lambda: rig.send(both), every_s)


def test_a_late_mask_meets_its_own_frame_and_camera_info_and_none_is_waited_for(rig):
    near = messages_of(square_frame(1.0))
    far = messages_of(square_frame(2.0, replace(CAMERA, fx=200.0, fy=200.0)))
    connected(rig.start(max_mask_delay_s=60), far)
    # A stalled node may have lost the first frame's info.
    rig.result_of(near)
    then_ns = stamp_ns(rig.result_of(near).header.stamp)
    assert not rig.result_of(far).segmented
    rig.results.clear()
    rig.send({"segmentation": MASK}, then_ns)
    result = rig.until(lambda: rig.result_at(then_ns))
    assert result.segmented
    np.testing.assert_allclose(origin_m(result), square_m(1.0), atol=0.01)


def test_masks_that_are_of_no_use_are_named_and_stop_nothing(rig):
    messages = messages_of(square_frame())
    floats = image_message(np.ones((40, 50), "<f4"), "32FC1", Header())
    assert "/segmentation: " in rig.start().complaint("32FC1", messages | {"segmentation": floats})
    assert rig.result_of(messages | {"segmentation": floats}).joints

    def stream():
        rig.send(messages)
        rig.send({"segmentation": MASK}, 0)

    rig.until(lambda: "max_mask_delay_s" in rig.status.message, stream)
    assert not segmented(rig.results)


def test_frames_without_a_mask_can_be_passed_over(rig):
    messages = messages_of(square_frame())
    rig.start(segmented_only=True).complaint("segmented_only: waiting", messages)
    assert not rig.results
    connected(rig, messages)


def test_the_real_node_gives_the_library_s_graph_under_the_given_ids(rig):
    frame, pipeline = read_frame(SAMPLE_FOLDER), Pipeline()
    labels = np.full((120, 200), 70000, "<i4")
    labels[60:100, 40:70], labels[60:75, 100:140], labels[0, 0] = 1000, 2000, 1
    graphs = rig.listen(msg.KinematicGraph, "graph")
    mask = image_message(labels, "32SC1", Header(frame_id=FRAME_ID))
    connected(rig.start(REAL_NODE), messages_of(frame), mask, every_s=0.3)
    received = graph_record(graph_from_message(rig.until(lambda: segmented(graphs))[0]))
    expected = graph_record(pipeline.detect(replace(frame, segmentation=Segmentation(labels))))
    assert {node["label"] for node in received["parts"] + received["bodies"]} >= {1000, 2000, 70000}
    assert received["joints"] == expected["joints"]
    assert received["left_out"] == expected["left_out"] != []
