# Where to grip a part, as it stands now. Metres.

# The middle of the grip.
geometry_msgs/Point position

# Unit vector along the grip, in the plane of the face. Its sign means nothing.
geometry_msgs/Vector3 direction

float64 length

# How far the grip stands before the face.
float64 standoff
