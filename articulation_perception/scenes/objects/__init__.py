"""Whole articulated objects of many shapes, with a segmentation and true joints, for FormNet.

Builders follow the convention of `scenes.links`. Here a link keeps its parent's coordinates.
"""
