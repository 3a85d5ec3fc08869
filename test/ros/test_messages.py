"""Messages and markers."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from articulation_perception.srv import Detect
from builtin_interfaces.msg import Time
from packing import packed
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from rig import FRAME_ID, messages_of
from sensor_msgs.msg import Image
from stand_in import square_frame
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from articulation_perception import msg
from articulation_perception.graph import Graph
from articulation_perception.io.report import graph_record
from articulation_perception.joint import Doubt, JointType
from articulation_perception.part import PartClass
from articulation_perception.ros import outputs
from articulation_perception.ros.kinds import ROS
from articulation_perception.ros.markers import MarkerPainter
from articulation_perception.ros.messages import (
    GraphPacker,
    graph_from_message,
    image_message,
    info_message,
    xyz,
)
from articulation_perception.ros.quick import QuickKinds
from articulation_perception.ros.stand_ins import StandIns, serialised
from articulation_perception.streams.axes import rotated, rotation_from_xyzw
from articulation_perception.streams.images import color_rgb

HEADER = Header(frame_id=FRAME_ID)


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


def test_a_graph_survives_the_wire_whatever_its_number_types(graph):
    graph = rotated(graph, rotation_from_xyzw(1, 2, 3, 4))
    odd = replace(
        graph.joints[0],
        parent=np.int64(3),
        type_probabilities=dict(zip(JointType, np.float32([0.125, 0.5, 0.375]), strict=True)),
        axis=np.array([0, 1, 0]),
        position=np.float32(0.25),
        lower_limit=-1,
        swing_known=np.False_,
        doubts=(Doubt.NO_DEPTH, Doubt.SIDE_UNCLEAR),
    )
    whole = replace(
        graph.joints[1], type_probabilities=dict(zip(JointType, (0, 0, 1), strict=True))
    )
    outline_px = np.array([[1.0, 2.0], [5.0, 2.0], [5.0, 7.5], [1.0, 7.5]])
    door, drawer = (
        replace(part, outline_px=outline_px, bounds_px=outline_px[[0, 2]].ravel())
        for part in graph.parts
    )
    parts = (replace(door, room_door=True), replace(drawer, handle=None, cut_off=True))
    graph = replace(graph, parts=parts, joints=(odd, whole))

    message = over_the_wire(packed(GraphPacker(), graph, HEADER))
    assert graph_record(graph_from_message(message)) == graph_record(graph)
    assert [joint.actionable for joint in message.joints] == [False, True]
    assert [joint.part.room_door for joint in message.joints] == [True, False]
    assert [joint.type for joint in message.joints] == [msg.Joint.REVOLUTE, msg.Joint.PRISMATIC]


@pytest.mark.parametrize(("kind", "values"), [(msg.Joint, Doubt), (msg.Part, PartClass)])
def test_every_word_has_its_constant(kind, values):
    assert [getattr(kind, each.name) for each in values] == [each.value for each in values]


def test_markers_show_the_hinge_and_an_arc_from_the_handle(graph):
    markers = over_the_wire(MarkerPainter().paint(graph, HEADER, 2.5)).markers
    door = {marker.ns: marker for marker in markers if marker.id == 0}
    drawer = {marker.ns: marker for marker in markers if marker.id == 1}
    hinge_m = [xyz(point) for point in door["axes"].points]
    np.testing.assert_allclose(hinge_m, [(-0.5, -0.3, 1.5), (-0.5, 0.3, 1.5)])
    np.testing.assert_allclose(xyz(door["paths"].points[0]), graph.parts[0].handle.position_m)
    np.testing.assert_allclose(xyz(door["arrows"].points[1]), (-0.53, 0, 1.15), atol=1e-9)
    np.testing.assert_allclose(xyz(drawer["arrows"].points[1]), (0.3, 0.1, 1.07))
    assert door["faces"].color != drawer["faces"].color
    assert {(marker.header.frame_id, marker.lifetime.sec) for marker in markers} == {(FRAME_ID, 2)}


def test_markers_are_replaced_in_place_and_deleted_when_gone(graph):
    painter, shown = MarkerPainter(), {}
    drawer_only = Graph(graph.parts[1:], graph.joints[1:], graph.bodies)
    for step in (graph, graph, drawer_only, graph, Graph()):
        wanted = {(each.ns, each.id) for each in MarkerPainter().paint(step, HEADER, 1).markers}
        for marker in painter.paint(step, HEADER, 1).markers:
            key = (marker.ns, marker.id)
            assert marker.action == (Marker.ADD if key in wanted else Marker.DELETE)
            shown[key] = marker.action == Marker.ADD
        assert {key for key, visible in shown.items() if visible} == wanted


def test_nothing_is_drawn_for_nobody(ros, frame, graph):
    node = Node("unwatched")
    with (
        mock.patch.object(outputs, "draw_overlay") as draw,
        mock.patch.object(MarkerPainter, "paint") as paint,
    ):
        result = outputs.Result(HEADER, graph, frame, HEADER, lambda: graph)
        assert outputs.Outputs(node).publish(result, 1.0)().joints
    node.destroy_node()
    assert not draw.called
    assert not paint.called


@pytest.mark.parametrize("checked", ["1", "0"])
def test_all_outputs_of_a_frame_share_its_header(rig, monkeypatch, checked):
    monkeypatch.setenv("ROS_PYTHON_CHECK_FIELDS", checked)
    frame = square_frame()
    graphs = rig.listen(msg.KinematicGraph, "graph")
    markers, overlays = rig.listen(MarkerArray, "markers"), rig.listen(Image, "overlay")
    rig.start().until(lambda: graphs and markers and overlays, lambda: rig.send(messages_of(frame)))
    time_ns = rig.send(messages_of(frame))
    result = rig.until(lambda: rig.result_at(time_ns))
    rig.until(
        lambda: (
            result.header == graphs[-1].header == overlays[-1].header
            and result.header == markers[-1].markers[0].header
        )
    )
    assert graphs[-1].joints == result.joints
    answer = rig.call(
        Detect, "detect", Detect.Request(timeout=600.0), lambda: rig.send(messages_of(frame))
    )
    assert answer.graph.bodies[0].box == graphs[-1].bodies[0].box
    assert [body.id for body in graphs[-1].bodies] == [result.joints[0].parent]
    assert color_rgb(overlays[-1]).shape == frame.color_rgb.shape
    assert (color_rgb(overlays[-1]) != frame.color_rgb).any()


def tracked(graph):
    parts = [replace(part, last_seen_ns=5_000_000_007) for part in graph.parts]
    joints = [replace(joint, motion_seen=True) for joint in graph.joints]
    bodies = [replace(body, last_seen_ns=3) for body in graph.bodies]
    return Graph(tuple(parts), tuple(joints), tuple(bodies))


def test_tracked_pieces_keep_their_own_time_and_their_markers(graph):
    graph = tracked(graph)
    back = graph_from_message(over_the_wire(packed(GraphPacker(), graph, HEADER)))
    assert [piece.last_seen_ns for piece in (back.parts[0], *back.bodies)] == [5_000_000_007, 3]
    assert back.joints[0].motion_seen
    drawer_only = Graph(graph.parts[1:], graph.joints[1:])
    assert {marker.id for marker in MarkerPainter().paint(drawer_only, HEADER, 1).markers} == {2}


def test_only_what_is_tracked_and_unchanged_is_reused(graph):
    packer, later = GraphPacker(), Header(stamp=Time(sec=9))
    packed(packer, graph, HEADER)
    assert packed(packer, graph, later).joints[0].part.last_seen.sec == 9
    graph = tracked(graph)
    first = packed(packer, graph, HEADER)
    opened = replace(graph, joints=(replace(graph.joints[0], position=0.5), graph.joints[1]))
    second = packed(packer, opened, later)
    assert second.joints[0].position == 0.5 and second.joints[1] is first.joints[1]


def test_stand_ins_are_read_as_ros_s_own_messages(graph, frame):
    graph = rotated(tracked(graph), rotation_from_xyzw(1, 2, 3, 4))

    def all_messages(kinds):
        header = kinds.Header(stamp=kinds.Time(sec=4, nanosec=2), frame_id="Küche")
        return [
            packed(GraphPacker(kinds), graph, header, segmented=True),
            MarkerPainter(kinds).paint(graph, header, 1.5),
            image_message(frame.color_rgb[:40, :40], "rgb8", header, kinds),
            info_message(frame.camera, header, kinds),
        ]

    for real, written in zip(all_messages(ROS), all_messages(StandIns()), strict=True):
        assert deserialize_message(serialised(written), type(real)) == over_the_wire(real)


def test_quickly_made_messages_are_those_of_the_constructors(graph):
    header = Header(frame_id="odom")
    for make in (
        lambda kinds: packed(GraphPacker(kinds), graph, header),
        lambda kinds: MarkerPainter(kinds).paint(graph, header, 2.0),
    ):
        true = make(ROS)
        received = deserialize_message(serialize_message(make(QuickKinds())), type(true))
        assert received == deserialize_message(serialize_message(true), type(true))
