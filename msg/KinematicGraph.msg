# A forest. Each tree's root is a body, and each joint holds the part that it moves.

# As in JointArray.
std_msgs/Header header
bool segmented

Body[] bodies
Joint[] joints
LeftOut[] left_out
