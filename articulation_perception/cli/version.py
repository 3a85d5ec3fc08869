"""The version, which only package.xml states."""

from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree


def version() -> str:
    """From the package.xml of a checkout or colcon's install space, or from pip's copy of it."""
    package = Path(__file__).resolve().parents[1]
    shares = [prefix / "share" / package.name for prefix in package.parents]
    for folder in (package.parent, *shares):
        if (folder / "package.xml").is_file():
            return ElementTree.parse(folder / "package.xml").findtext("version", "")
    return metadata.version("articulation-perception")
