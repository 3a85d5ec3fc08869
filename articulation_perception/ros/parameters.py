"""The node's parameters."""

from collections.abc import Callable
from dataclasses import Field, dataclass, fields, replace
from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from articulation_perception.errors import InputError
from articulation_perception.pipeline import DEFAULT_MIN_SCORE
from articulation_perception.runtime.backends import BACKENDS
from articulation_perception.streams.settings import CameraSettings, setting

_Settings = TypeVar("_Settings", bound=Any)


@dataclass(frozen=True)
class Settings(CameraSettings):
    model: str = setting("default", "A shipped model's name, or a model folder.", fixed=True)
    backend: str = setting(
        "auto",
        "What runs the networks. auto takes the fastest that works.",
        choices=BACKENDS,
        fixed=True,
    )
    threads: int = setting(
        0, "CPU threads for the networks. 0 lets the runtime choose.", limits=(0, 256), fixed=True
    )
    autostart: bool = setting(True, "Configure and activate without being told to.", fixed=True)
    fixed_frame: str = setting(
        "", "The TF frame, such as odom, in which parts are fused into a map.", fixed=True
    )
    map_file: str = setting(
        "", "The map to start from, if it exists, and that ~/save_map writes.", fixed=True
    )
    min_score: float = setting(
        float(DEFAULT_MIN_SCORE), "Parts that score less are left out.", limits=(0, 1)
    )
    continuous: bool = setting(True, "Look all the time. If false, look only for ~/detect.")
    segmented_only: bool = setting(False, "Look only at frames that have a segmentation.")
    second_opinion: bool = setting(
        True, "Have FormNet check the detector's joints in frames with no segmentation."
    )
    max_rate_hz: float = setting(
        0.0, "The most frames to look at in a second. 0 is no limit.", limits=(0, 1000)
    )
    marker_lifetime_s: float = setting(
        2.0, "Seconds that markers outlast the next result's due time.", limits=(0.1, 86400)
    )


def declare_settings(
    node: Node, on_change: Callable[[_Settings], None], kind: type[_Settings]
) -> _Settings:
    """A dataclass of `setting`s at the start. `on_change` gets it again whenever it changes."""
    values = {}
    for each in fields(kind):
        try:
            value = node.declare_parameter(each.name, each.default, _descriptor(each)).value
        except ParameterException as error:
            raise InputError(str(error)) from error
        values[each.name] = value
    settings = kind(**values)

    def change(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal settings
        changes = {each.name: each.value for each in parameters if each.name in values}
        try:
            settings = replace(settings, **changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        on_change(settings)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)
    return settings


def _descriptor(field: Field) -> ParameterDescriptor:
    limits, choices = field.metadata["limits"], field.metadata["choices"]
    descriptor = ParameterDescriptor(
        description=field.metadata["description"],
        additional_constraints=" | ".join(filter(None, choices)),
        read_only=field.metadata["fixed"],
        # So that max_rate_hz:=5 works as well as 5.0. Settings checks the type.
        dynamic_typing=isinstance(field.default, float),
    )
    if limits and isinstance(field.default, float):
        low, high = map(float, limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif limits:
        descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
    return descriptor
