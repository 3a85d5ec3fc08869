"""ROS's own messages, made several times quicker than by their constructors.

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
        defaults = [(slot, slot[1:], getattr(blank, slot)) for slot in kind.__slots__]

        def make(**given: Any) -> Any:
            message = object.__new__(kind)
            for slot, field, default in defaults:
                setattr(message, slot, given.get(field, default))
            return message

        vars(make).update({each: getattr(kind, each) for each in vars(kind) if each.isupper()})
        return make


QUICK = ROS if os.getenv("ROS_PYTHON_CHECK_FIELDS") == "1" else QuickKinds()
"""Whoever asks for fields to be checked gets the constructors."""
