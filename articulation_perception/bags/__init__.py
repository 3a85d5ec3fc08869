"""Reads and writes ROS bags, with no ROS installed."""
