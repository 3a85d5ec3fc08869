"""These tests run the node in a process of its own, on real DDS, on loopback."""

import os
from contextlib import ExitStack, closing
from importlib.util import find_spec
from itertools import count

import pytest

from articulation_perception.ros.session import keep_to_this_machine, ros_session

# `./run test` always has ROS. A plain `pytest` without it runs the other tests.
if not find_spec("rclpy"):
    collect_ignore_glob = ["test_*.py"]

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
_numbers = count()


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path, parent):
    """Under the hook of ROS's launch_testing, one module that skips itself would skip them all."""
    return pytest.Module.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def ros(tmp_path_factory):
    keep_to_this_machine()
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("log"))
    with ros_session([]):
        yield


@pytest.fixture
def new_rig(ros):
    """Makes rigs, each in a namespace of its own."""
    from rig import Rig

    with ExitStack() as rigs:
        yield lambda: rigs.enter_context(closing(Rig(f"/test_{os.getpid()}_{next(_numbers)}")))


@pytest.fixture
def rig(new_rig):
    return new_rig()
