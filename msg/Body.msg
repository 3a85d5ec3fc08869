# The root of a tree of parts: a piece of furniture, or the frame of a room door.

# These four mean what they do in Part.
int64 id
bool given
bool tracked
builtin_interfaces/Time last_seen

Box box

# How far the body reaches behind its front was not seen.
bool extent_guessed
