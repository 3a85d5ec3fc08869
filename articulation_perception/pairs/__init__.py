"""From a segmentation to FormNet's inputs, and from its flows to a kinematic graph. NumPy only."""
