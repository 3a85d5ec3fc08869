"""Settings that describe and check themselves. The node declares each as a parameter."""

from dataclasses import dataclass, field, fields
from typing import Any

from articulation_perception.errors import InputError
from articulation_perception.frame import UP_CAMERA
from articulation_perception.streams.cameras import ANY_DRIVER, DRIVERS, Driver


def setting(
    default: Any,
    description: str,
    *,
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    fixed: bool = False,
) -> Any:
    """A dataclass field. A fixed one cannot change while the node runs."""
    metadata = {"description": description, "limits": limits, "choices": choices, "fixed": fixed}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Checked:
    """Checks each `setting` as it is made."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value, kind = getattr(self, each.name), type(each.default)
            limits, choices = each.metadata["limits"], each.metadata["choices"]
            if type(value) is not kind and (type(value), kind) != (int, float):
                raise InputError(f"{each.name} must be a {kind.__name__}, not {value!r}")
            if limits and not limits[0] <= value <= limits[1]:
                raise InputError(f"{each.name} must be {limits[0]} to {limits[1]}, not {value}")
            if choices and value not in choices:
                names = ", ".join(filter(None, choices))
                raise InputError(f"{each.name} must be one of {names}, not {value!r}")


@dataclass(frozen=True)
class CameraSettings(Checked):
    """What a camera's messages do not say about themselves."""

    camera: str = setting(
        "", "The driver, whose topics and habits to expect.", choices=("", *DRIVERS), fixed=True
    )
    max_skew_s: float = setting(
        0.05, "Seconds that the stamps of paired colour and depth may differ.", limits=(0, 2)
    )
    depth_unit_m: float = setting(
        0.0,
        "Metres in one unit of depth. 0 follows the encoding: integers are mm, floats are m.",
        limits=(0, 1),
    )
    depth_aligned: bool = setting(
        False, "Trust that depth is aligned to colour although their frame ids differ."
    )
    rectified: str = setting(
        "auto",
        "Which pictures are already undistorted. auto goes by 'rect' in the topic's name.",
        choices=("auto", "none", "color", "depth", "both"),
    )
    frame_axes: str = setting(
        "auto",
        "The axes of the colour picture's frame: optical (z forward) or body (x forward).",
        choices=("auto", "optical", "body"),
    )
    optical_frame: str = setting(
        "", "An optical frame to use in place of the colour picture's frame id."
    )
    up: str = setting(
        "top", "The side of the picture that is up in the world.", choices=tuple(UP_CAMERA)
    )
    gravity_frame: str = setting(
        "", "A TF frame whose z points up, such as odom. If set, it overrules `up`."
    )
    semantic: bool = setting(
        False, "The segmentation holds class ids, and each connected piece is a part."
    )
    max_mask_delay_s: float = setting(
        3.0, "Seconds for which frames are kept for a late segmentation.", limits=(0, 60)
    )

    @property
    def driver(self) -> Driver:
        return DRIVERS.get(self.camera, ANY_DRIVER)
