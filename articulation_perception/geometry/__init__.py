"""From outlines and depth to metric joints, in NumPy."""
