# The root of a tree of parts: furniture, a door frame, or a given part with no parent.

# These five mean what they do in Part.
int64 id
bool given
int64 label
bool tracked
builtin_interfaces/Time last_seen

Box box

# How far the body reaches behind its front was not seen.
bool extent_guessed
