# Something that was seen or given, but is not in the graph.

# Its id in the user's segmentation, or 0 where it has none.
int64 id

# One word for programs, such as "no_depth".
string reason

# One line for people.
string detail
