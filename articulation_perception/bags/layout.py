"""Finds the files that make up a bag."""

import re
from pathlib import Path

import yaml

from articulation_perception.errors import InputError
from articulation_perception.io.files import in_natural_order, naming

METADATA_FILE = "metadata.yaml"

_ROS2_FILE = re.compile(r"([^.].*?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd)?")


def storage_files(path: Path) -> list[Path]:
    """In order: the path itself if it is a file, or what a ROS 2 bag's folder holds.

    metadata.yaml is not needed: a recorder that was killed has written none.
    """
    with naming(path):
        if not path.is_dir():
            return [path]
        found = {each: name for each in path.iterdir() if (name := _ROS2_FILE.fullmatch(each.name))}
        if len({name[1] for name in found.values()}) > 1 and not (path / METADATA_FILE).exists():
            raise InputError("it holds several bags; name one of them")
        # A recorder that is killed while it compresses leaves a file in both forms.
        return in_natural_order(each for each in found if each.with_suffix("") not in found)


def missing_files(folder: Path) -> list[str]:
    """Those that a bag's metadata lists, and that are not there."""
    try:
        metadata = yaml.safe_load((folder / METADATA_FILE).read_bytes())
        listed = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        names = [Path(each).name for each in listed]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        return []
    return [name for name in names if not (folder / name).exists()]
