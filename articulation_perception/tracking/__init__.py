"""Keeps parts' ids from frame to frame, and in a fixed frame fuses them into a map."""
