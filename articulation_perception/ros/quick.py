"""ROS's own messages, made and sent several times quicker than by their constructors.

Those build a default for every field, given or not, and Humble's check each value as well.
"""

import os
from typing import Any

from articulation_perception.ros.kinds import ROS, Kinds


class QuickKinds(Kinds):
    """Its messages share their defaults, so replace a field that was not given: never change it."""

    def _load(self, package: str, name: str) -> Any:
        kind = super()._load(package, name)
        blank = kind()
        # These hide the properties, each of which is a Python call when the message is sent.
        defaults = {field: getattr(blank, field) for field in kind.get_fields_and_field_types()}
        # The generated C code knows a class by its module and name.
        members = {**defaults, "__init__": _take_fields, "__module__": kind.__module__}
        return type(kind)(name, (kind,), members)


def _take_fields(message: Any, **fields: Any) -> None:
    message.__dict__ = fields


QUICK = ROS if os.getenv("ROS_PYTHON_CHECK_FIELDS") == "1" else QuickKinds()
"""Whoever asks for fields to be checked gets the constructors."""
