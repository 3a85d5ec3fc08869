"""Starts the node on a live camera, a simulator or a bag."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from ament_index_python.resources import has_resource
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from articulation_perception.runtime.backends import BACKENDS
from articulation_perception.streams.cameras import ANY_DRIVER, DRIVERS, TOPIC_ARGUMENTS
from launch import LaunchDescription

PACKAGE = "articulation_perception"


def generate_launch_description() -> LaunchDescription:
    def argument(name: str, description: str, default: str = "", choices=None):
        return DeclareLaunchArgument(
            name, default_value=default, description=description, choices=choices
        )

    return LaunchDescription(
        [
            argument("camera", "The driver, whose topics to read.", choices=["", *DRIVERS]),
            *(argument(name, f"The topic for {own}.") for name, own in TOPIC_ARGUMENTS.items()),
            argument("namespace", "For the node, and for the topics that are not absolute."),
            argument("model", "A shipped model's name, or a model folder."),
            argument("backend", "What runs the networks. Default: auto.", choices=["", *BACKENDS]),
            argument("fixed_frame", "The TF frame, such as odom, in which to keep a map of parts."),
            argument("map_file", "The map to start from, and that ~/save_map writes."),
            argument("params_file", "A YAML file of parameters. The other arguments overrule it."),
            argument("use_sim_time", "Follow /clock.", "false", ["true", "false", "True", "False"]),
            argument("rviz", "Also start RViz.", "false", ["true", "false", "True", "False"]),
            argument("rviz_frame", "RViz's fixed frame. Default: fixed_frame, or the camera's."),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context) -> list[Node]:
    given = context.launch_configurations
    clock = {"use_sim_time": True} if given["use_sim_time"].lower() == "true" else {}
    parameters = clock | {
        name: ParameterValue(given[name], value_type=str)
        for name in ("camera", "model", "backend", "fixed_frame", "map_file")
        if given[name]
    }
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():
        # launch_ros would only warn, and start with the defaults.
        raise FileNotFoundError(f"params_file: {files[0]} is not a file")
    nodes = [
        Node(
            package=PACKAGE,
            executable="node",
            namespace=given["namespace"] or None,
            parameters=[*files, *filter(None, [parameters])],
            remappings=[(own, given[name]) for name, own in TOPIC_ARGUMENTS.items() if given[name]],
            output="screen",
        )
    ]
    if given["rviz"].lower() == "true":
        if not has_resource("packages", "rviz2"):
            # launch would find out only after starting the node, and leave that running.
            raise FileNotFoundError("rviz:=true needs the package rviz2, which is not installed")
        config = Path(get_package_share_directory(PACKAGE), "config", "joints.rviz")
        frame = given["rviz_frame"] or given["fixed_frame"]
        frame = frame or DRIVERS.get(given["camera"], ANY_DRIVER).frame
        nodes.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"] or None,
                arguments=["-d", str(config), "-f", frame],
                parameters=[clock] if clock else [],
            )
        )
    return nodes
