"""Classes that stand in for ROS's messages, and that rosbags can serialise."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import get_types_from_msg

from articulation_perception.installed import PACKAGE, share_folder
from articulation_perception.ros.kinds import Kinds
from articulation_perception.streams import cdr

_ZEROS = {"string": "", "bool": False}
# rosbags drops the defaults that definitions state.
_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}


class StandIns(Kinds):
    """Each takes its fields as keywords, and has its constants and its type's name, `KIND`."""

    def __init__(self) -> None:
        own: dict[str, Any] = {}
        for path in _definitions().glob("*.msg"):
            own |= get_types_from_msg(path.read_text("utf-8"), f"{PACKAGE.name}/msg/{path.stem}")
        cdr.TYPES.register(own)

    def _load(self, package: str, name: str) -> Any:
        return self._stand_in(f"{package}/msg/{name}")

    def _stand_in(self, kind: str) -> type:
        constants, fields = cdr.TYPES.fielddefs[kind]
        defaults = {name: self._default(*description) for name, description in fields}
        defaults |= _DEFAULTS.get(kind, {})
        arrays = {name: zero.dtype for name, zero in defaults.items() if hasattr(zero, "dtype")}

        def with_arrays(message: SimpleNamespace, **values: Any) -> None:
            for name in arrays.keys() & values.keys():
                values[name] = np.asarray(values[name], arrays[name])
            vars(message).update(values)

        members = {"KIND": kind, **defaults, **{name: value for name, _, value in constants}}
        return type(
            kind, (SimpleNamespace,), members | ({"__init__": with_arrays} if arrays else {})
        )

    def _default(self, form: Nodetype, detail: Any) -> Any:
        """All messages of a class share it, so a field is replaced and never changed in place."""
        if form == Nodetype.BASE:
            return _ZEROS.get(detail[0], 0)
        if form == Nodetype.NAME:
            return self._stand_in(detail)()
        (item_form, item), length = detail
        length *= form == Nodetype.ARRAY
        if item_form == Nodetype.BASE and item[0] != "string":
            return np.zeros(length, item[0])
        return (self._default(item_form, item),) * length


def serialised(stand_in: Any) -> bytes:
    return bytes(cdr.TYPES.serialize_cdr(stand_in, stand_in.KIND))


def _definitions() -> Path:
    """pip installs them inside the package."""
    inside, share = PACKAGE / "definitions", share_folder()
    return share / "msg" if share and not inside.is_dir() else inside
