"""From a camera's messages to frames, without ROS.

A message here is any object with the fields of its `sensor_msgs` type.
"""
