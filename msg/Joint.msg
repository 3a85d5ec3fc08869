# How a part moves against its parent. Positive motion opens it. Every number is finite.
# Points and vectors are in the frame of the message that holds the joint.
# Each error is a bound meant to hold the true error nine times in ten.

# Values of type.
uint8 UNKNOWN=0
uint8 FIXED=1
uint8 REVOLUTE=2
uint8 PRISMATIC=3

# Values of doubts. More may be added.
string NO_DEPTH="no_depth"
string HINGE_OUT_OF_VIEW="hinge_out_of_view"
string SIDE_UNCLEAR="side_unclear"
string TYPE_UNCLEAR="type_unclear"
string IMPRECISE="imprecise"
string PARENT_UNCLEAR="parent_unclear"
string PART_UNCLEAR="part_unclear"

# The id of a body or of another part.
int64 parent

# The id of the part that moves. A part has one joint, so this identifies the joint too.
int64 child

# That the child hangs on this parent, 0 to 1. It is -1 where that was not estimated.
float64 parent_probability -1.0

uint8 type
float64 fixed_probability
float64 revolute_probability
float64 prismatic_probability

# Act on the joint only where this is true. Otherwise doubts says why not.
bool actionable
string[] doubts

# Unit vector: the direction of travel, or the hinge line by the right-hand rule.
# It means nothing for a fixed joint.
geometry_msgs/Vector3 axis

# Radians.
float64 axis_error

# The middle of the hinge edge. For other types, the middle of the face as it stands now.
geometry_msgs/Point origin

# Metres.
float64 origin_error

# That the hinge is on this edge and no other, or that a sliding door opens this way.
float64 side_probability

# False where the part may as well open the other way, as a closed room door may.
bool swing_known

# The part was seen to move, so type and axis rest on its motion and not only on its looks.
bool motion_seen

# Radians for a revolute joint, metres for a prismatic one. 0 is closed.
float64 position
float64 position_error

# In the unit of position. Typical of such parts, not measured.
float64 lower_limit
float64 upper_limit

# The child, with its box and handles.
Part part
