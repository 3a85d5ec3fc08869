"""Finds what opens in an RGB-D frame, and how."""

from pkgutil import extend_path

# Run from a checkout, this folder would otherwise hide the messages that colcon built.
__path__ = extend_path(__path__, __name__)
