# A rigid piece that hangs on another by a joint.

# Values of part_class. More may be added: treat one that you do not know as UNKNOWN.
string UNKNOWN="unknown"
string DOOR="door"
string DRAWER="drawer"
string LID="lid"

# Parts and bodies share one series of ids.
int64 id

# The id came from the user's segmentation, not from the detector.
bool given

# Its value in that segmentation, or 0. It is the id, but for the lesser pieces of a class.
int64 label

# The id names this same part in later messages. Otherwise it holds for this message alone.
bool tracked

# The stamp of the newest picture that showed the part.
builtin_interfaces/Time last_seen

string part_class "unknown"

# A door between rooms, which may be latched, rather than one on furniture.
bool room_door

# Confidence that the part is there, 0 to 1.
float64 score

# The panel as it stands now. Its front is measured, its thickness is typical.
Box box

# The face runs past the picture, so it is larger than the box.
bool cut_off

# Best first. Empty where none was seen.
Handle[] handles

# The face in the undistorted colour picture stamped last_seen, clockwise from its top left.
# Pixels, with (0, 0) at the centre of the top left one. z is 0.
geometry_msgs/Polygon outline
