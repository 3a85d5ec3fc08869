"""The CPU time that the node adds to the library's for one frame. Run it under `./run exec`.

The pictures are the sample's and the detections are simulated, so the networks need not run.
"""

import argparse
import time

import numpy as np

from articulation_perception.evaluation.wall import Wall, cabinets, facing
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.ros.session import keep_to_this_machine, ros_session

FRAMES = 40


class Replay:
    """A detector that finds what it is told to."""

    backend = backend_reason = "replay"
    stage_times_s = {}  # noqa: RUF012

    def detect(self, frame, min_score):
        return self.found


def measure(topics, map_parts):
    from articulation_perception.msg import JointArray, KinematicGraph
    from rclpy.parameter import Parameter
    from rclpy.time import Time
    from rig import COLOR, DEPTH, FRAME_ID, INFO, messages_of
    from sensor_msgs.msg import JointState
    from visualization_msgs.msg import MarkerArray

    from articulation_perception.ros.inputs import Pair
    from articulation_perception.ros.node import PerceptionNode

    settings = {"autostart": False, "fixed_frame": "odom" if map_parts else ""}
    node = PerceptionNode(
        name=f"n{map_parts}_{'_'.join(topics)}",
        parameter_overrides=[Parameter(k, value=v) for k, v in settings.items()],
    )
    kinds = {
        "joints": JointArray,
        "graph": KinematicGraph,
        "joint_states": JointState,
        "markers": MarkerArray,
    }
    for topic in topics:
        node.create_subscription(kinds[topic], f"~/{topic}", print, 1, raw=True)
    lookout, detector, wall = node._open_lookout(), Replay(), Wall(cabinets(map_parts or 16))
    messages, tracker = messages_of(read_frame(SAMPLE_FOLDER), FRAME_ID), node._mapping._tracker
    lookout.inputs._color_info.infos.append(messages[INFO])
    update, library_s = tracker.update, []

    def timed_update(found, _, time_ns, pose):
        started_s = time.thread_time()
        graph = update(found, frame, time_ns, pose)
        library_s.append(time.thread_time() - started_s)
        return graph

    tracker.update = timed_update
    lookout.inputs.transforms.look_up = lambda *_: pose
    places_m = [*np.arange(0, wall.fronts[-1].center_m[0], 0.25)[::-1], *[0.75] * FRAMES]
    totals_s = []
    for index, x_m in enumerate(places_m, 1):
        pose = facing(x_m, 0, 2.0)
        detector.found, frame = wall.look(pose)
        for message in messages.values():
            message.header.stamp = Time(seconds=index).to_msg()
        started_s = time.thread_time()
        lookout._work(detector, Pair(messages[COLOR], messages[DEPTH], 0.0, 0.0))
        totals_s.append(time.thread_time() - started_s)
    assert lookout.results.count == len(places_m), lookout.health()
    node.destroy_node()
    return 1000 * np.median((np.array(totals_s) - library_s)[-FRAMES:]), len(detector.found.parts)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    keep_to_this_machine()
    with ros_session([]):
        for map_parts in (0, 16, 200):
            for topics in ((), ("joints",), ("joints", "graph", "joint_states"), ("markers",)):
                added_ms, seen = measure(topics, map_parts)
                heard = ", ".join(topics) or "nothing"
                print(f"{seen} parts in view, {map_parts} in the map, {heard}: {added_ms:.1f} ms")
