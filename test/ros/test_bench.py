import json
import subprocess
import sys

from doubles.fixtures import tiny  # noqa: F401

from articulation_perception.runtime.child import environment

PROGRAM = """
import json, sys
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.ros.bench import through_the_node
parameters = {"model": sys.argv[1], "backend": "cpu", "threads": 1}
print(json.dumps(through_the_node(read_frame(SAMPLE_FOLDER), 4, parameters)))
"""


def test_the_node_is_timed_from_stamp_to_subscriber(tiny):  # noqa: F811
    # In a process of its own, since it moves to another ROS domain.
    command = [sys.executable, "-c", PROGRAM, str(tiny.folder)]
    figures = json.loads(subprocess.check_output(command, env=environment(), timeout=200))
    assert figures["frames"] == 4 and 0 < figures["added_median_ms"] < figures["median_ms"]
