import numpy as np
import pytest
import rclpy
from articulation_perception.srv import PlanOpening
from furniture import DOOR, DRAWER, changed, cupboard_graph
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Header

from articulation_perception.ros.messages import rotation_of, xyz
from articulation_perception.ros.opening import OpeningService

HEADER = Header(frame_id="odom")
HEADER.stamp.sec = 100


class Planner:
    def __init__(self, node):
        self.node, self.update = node, OpeningService(node).update
        self._client = node.create_client(PlanOpening, "~/plan_opening")
        assert self._client.wait_for_service(60)

    def __call__(self, **request):
        answer = self._client.call_async(PlanOpening.Request(**request))
        rclpy.spin_until_future_complete(self.node, answer, timeout_sec=60)
        return answer.result()


@pytest.fixture
def plan(rig):
    node = Node("planner", namespace=rig.namespace)
    yield Planner(node)
    node.destroy_node()


def test_the_reply_follows_the_tool_and_names_its_frame(plan):
    plan.update(HEADER, cupboard_graph(last_seen_ns=99 * 10**9))
    changes = [Parameter("tool_axes", value="x z"), Parameter("tool_offset_m", value=0.2)]
    assert all(result.successful for result in plan.node.set_parameters(changes))
    reply = plan(part=DRAWER, open_fully=True)
    assert (reply.success, reply.header, reply.effort) == (True, HEADER, "pull")
    poses = (reply.pregrasp, reply.grasp, reply.waypoints[-1], reply.retreat)
    np.testing.assert_allclose([pose.position.y for pose in poses], (-0.33, -0.23, -0.53, -0.63))
    np.testing.assert_allclose(rotation_of(reply.grasp.orientation)[:, 0], (0, 1, 0), atol=1e-9)
    assert len(reply.positions) == len(reply.waypoints) > 30
    np.testing.assert_allclose(sorted(xyz(reply.swept.size)), (0.24, 0.39, 0.54))
    assert not plan.node.set_parameters([Parameter("tool_axes", value="z -z")])[0].successful


def test_refusals_come_as_the_constants_of_the_reply(plan):
    reasons = PlanOpening.Response
    assert plan(part=DOOR).reason == reasons.UNKNOWN_PART
    plan.update(HEADER, cupboard_graph(last_seen_ns=80 * 10**9))
    assert plan(part=DOOR).reason == reasons.STALE
    plan.update(
        HEADER, changed(cupboard_graph(), DOOR, {"room_door": True}, {"swing_known": False})
    )
    reply = plan(part=DOOR, target=1.0)
    assert (reply.success, reply.reason, reply.may_be_latched) == (False, "swing_unknown", True)
    assert plan(part=DOOR, target=1.0, swing=PlanOpening.Request.PUSH).effort == "push"
    assert plan(part=DOOR, probe=True, swing="pull").effort == "pull"
    assert plan(part=DOOR, swing="left").reason == reasons.BAD_REQUEST
    assert plan(part=DRAWER, segmented=True).reason == reasons.UNKNOWN_PART


def test_a_loaded_part_is_stale_even_when_the_clock_has_just_started(plan):
    header = Header(frame_id="odom")
    header.stamp.sec = 2
    plan.update(header, cupboard_graph(last_seen_ns=0))
    assert plan(part=DOOR).reason == PlanOpening.Response.STALE


def test_a_result_goes_stale_when_no_other_follows(plan):
    plan.update(HEADER, cupboard_graph())
    assert plan(part=DOOR).success
    plan.node.set_parameters([Parameter("plan_max_age_s", value=1e-6)])
    assert plan(part=DOOR).reason == PlanOpening.Response.STALE
