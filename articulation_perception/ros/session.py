"""Starting and stopping rclpy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from articulation_perception.errors import InputError

# Domains up to 101 keep clear of Linux's ephemeral ports; low ones are the likeliest in use.
_PRIVATE_DOMAINS = range(50, 102)
_NETWORK_VARIABLES = (
    "CYCLONEDDS_URI",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
)


@contextmanager
def ros_session(arguments: list[str] | None = None) -> Iterator[None]:
    """Initialises rclpy, from the command line unless `arguments` are given."""
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        import articulation_perception.msg  # noqa: F401
    except ImportError as error:
        raise InputError(
            f"{error}: source ROS 2 and the workspace that this package was built in, "
            "or use ./run exec"
        ) from error
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(" ".join(str(error).split())) from error
    try:
        yield
    finally:
        rclpy.shutdown()


def keep_to_this_machine() -> None:
    """Puts this process and its children in a domain of their own, on loopback.

    No robot then hears of the joints in a made-up scene.
    """
    for name in _NETWORK_VARIABLES:
        os.environ.pop(name, None)
    domains = [str(each) for each in _PRIVATE_DOMAINS if str(each) != os.getenv("ROS_DOMAIN_ID")]
    os.environ["ROS_DOMAIN_ID"] = domains[os.getpid() % len(domains)]
    if os.getenv("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    else:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
