"""The ROS 2 node and what goes with it. Nothing outside this package imports ROS."""
