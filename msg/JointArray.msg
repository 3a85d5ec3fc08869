# The joints that one picture gave, best score first. Empty where nothing opens.

# The colour picture's stamp, and the frame of every point, vector and pose below.
std_msgs/Header header

# A segmentation of this picture was used. A late one gives a second result for an older stamp.
bool segmented

Joint[] joints
