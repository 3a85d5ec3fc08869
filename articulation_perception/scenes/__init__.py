"""Procedural rooms with exact labels, for training and for measuring."""
