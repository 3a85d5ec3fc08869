"""The version, which only package.xml states."""

from importlib import metadata
from xml.etree import ElementTree

from articulation_perception.installed import share_folder


def version() -> str:
    """From the package.xml of a checkout or colcon's install space, or from pip's copy of it."""
    if folder := share_folder():
        return ElementTree.parse(folder / "package.xml").findtext("version", "")
    return metadata.version("articulation-perception")
