"""Starting and stopping rclpy."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
_OWN_TRANSPORT_VARIABLES = (
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
)
_SHARED = Path("/dev/shm")
# The profile takes 35 MB, and Fast DDS fills them at once. Docker gives all processes 64.
MIN_FREE_SHARED_BYTES = 256 * 2**20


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
    use_shipped_dds_profile()
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(" ".join(str(error).split())) from error
    try:
        yield
    finally:
        rclpy.shutdown()


def environment_error(error: ImportError) -> InputError:
    """For a package from pip that is missing."""
    return InputError(f"{error}: activate the Python environment that docs/install.md sets up")


def use_shipped_dds_profile() -> None:
    """Gives Fast DDS the shipped profile, unless the user has chosen its transports.

    Its default buffer is smaller than a picture, so an overlay would overwrite joints that a busy
    subscriber has yet to read, and they would be sent again only seconds later. Its services would
    also drop their answer to a caller that is new.
    """
    from ament_index_python import get_package_share_path

    if any(map(os.getenv, _OWN_TRANSPORT_VARIABLES)):
        return
    if _SHARED.is_dir() and shutil.disk_usage(_SHARED).free >= MIN_FREE_SHARED_BYTES:
        profile = get_package_share_path("articulation_perception") / "config" / "fastdds.xml"
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(profile)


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
