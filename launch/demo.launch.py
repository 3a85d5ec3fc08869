"""Starts the node and plays it the shipped sample, so it needs no camera."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    live = PythonLaunchDescriptionSource(str(Path(__file__).with_name("live.launch.py")))
    namespace = LaunchConfiguration("namespace")
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "namespace",
                default_value="demo",
                description="Keeps the made-up scene's joints off a real node's topics.",
            ),
            IncludeLaunchDescription(live),
            Node(package="articulation_perception", executable="play", namespace=namespace),
        ]
    )
