"""The classes of messages, by their short names. `stand_ins` has others like them."""

from importlib import import_module
from typing import Any

_OTHERS = {
    "builtin_interfaces": "Duration Time",
    "geometry_msgs": "Point Point32 Polygon Pose Quaternion Transform TransformStamped Vector3",
    "sensor_msgs": "CameraInfo Image",
    "std_msgs": "ColorRGBA Header",
    "tf2_msgs": "TFMessage",
    "visualization_msgs": "Marker MarkerArray",
}
_PACKAGES = {name: package for package, names in _OTHERS.items() for name in names.split()}


class Kinds:
    """`kinds.Point` is the class, loaded when it is first used."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        kind = self._load(_PACKAGES.get(name, "articulation_perception"), name)
        setattr(self, name, kind)
        return kind

    def _load(self, package: str, name: str) -> Any:
        return getattr(import_module(f"{package}.msg"), name)


ROS = Kinds()
