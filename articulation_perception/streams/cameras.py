"""What the common camera drivers publish."""

from dataclasses import dataclass

# The launch file's and the doctor's arguments, and the input that each remaps.
TOPIC_ARGUMENTS = {
    "color": "color/image",
    "depth": "depth/image",
    "camera_info": "color/camera_info",
    "depth_camera_info": "depth/camera_info",
    "segmentation": "segmentation",
}
TRANSPORTS = ("/compressedDepth", "/compressed")


def without_transport(topic: str) -> str:
    return topic.removesuffix(TRANSPORTS[0]).removesuffix(TRANSPORTS[1])


def info_beside(image_topic: str) -> str:
    return f"{without_transport(image_topic).rpartition('/')[0]}/camera_info"


@dataclass(frozen=True)
class Driver:
    color_topics: tuple[str, ...]
    """Relative names, best first. Each picture's camera_info lies beside it."""
    depth_topics: tuple[str, ...]
    align_switch: str
    """What makes the driver align depth to colour."""
    frame: str
    """The colour frame under the driver's default names."""
    unnamed_axes: str = ""
    """The axes, optical or body, of a frame whose name does not say "optical"; empty if unknown."""
    depth_rectified: bool = False
    """Its aligned depth lies over the undistorted colour picture, not the raw one."""


DRIVERS = {
    "realsense": Driver(
        ("camera/camera/color/image_raw", "camera/camera/color/image_rect_raw"),
        ("camera/camera/aligned_depth_to_color/image_raw", "camera/camera/depth/image_rect_raw"),
        "align_depth.enable:=true",
        "camera_color_optical_frame",
    ),
    "zed": Driver(
        ("zed/zed_node/rgb/color/rect/image", "zed/zed_node/rgb/image_rect_color"),
        ("zed/zed_node/depth/depth_registered",),
        "",
        "zed_left_camera_frame_optical",
    ),
    "orbbec": Driver(
        ("camera/color/image_raw",),
        ("camera/depth/image_raw",),
        "depth_registration:=true",
        "camera_color_optical_frame",
    ),
    "oak": Driver(
        ("oak/rgb/image_raw",),
        ("oak/stereo/image_raw",),
        "stereo.i_align_depth: true",
        "oak_rgb_camera_optical_frame",
        depth_rectified=True,
    ),
    "kinect": Driver(
        ("rgb/image_raw",),
        ("depth_to_rgb/image_raw",),
        "color_enabled:=true and the topic depth_to_rgb/image_raw",
        "rgb_camera_link",
        unnamed_axes="optical",
    ),
    "gazebo": Driver(
        ("rgbd_camera/image",),
        ("rgbd_camera/depth_image",),
        "",
        "rgbd_camera/link/rgbd_camera",
        unnamed_axes="body",
    ),
}

ANY_DRIVER = Driver(
    ("color/image",),
    ("depth/image",),
    "; ".join(
        f"{name}: {driver.align_switch}" for name, driver in DRIVERS.items() if driver.align_switch
    ),
    "camera_color_optical_frame",
)
