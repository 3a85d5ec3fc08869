# An oriented box. Seen from its front, x points right, y up and z at the viewer.

# The middle of the box, not of its front.
geometry_msgs/Pose pose

# Width, height and thickness, in metres.
geometry_msgs/Vector3 size
