"""Finds the files that make up a bag."""

import re
from pathlib import Path

import yaml

from articulation_perception.errors import InputError
from articulation_perception.io.files import in_natural_order, naming

_ROS2_FILE = re.compile(r"([^.].*?)(?:_\d+)?\.(?:mcap|db3)(?:\.zstd)?")


def storage_files(path: Path) -> list[Path]:
    """In order: the path itself if it is a file, or what a ROS 2 bag's folder holds or should."""
    if not path.is_dir():
        return [path]
    listed = _listed(path)
    if any(each.exists() for each in listed):
        return listed
    # A recorder that was killed has written no list.
    with naming(path):
        found = {each: name for each in path.iterdir() if (name := _ROS2_FILE.fullmatch(each.name))}
        if len({name[1] for name in found.values()}) > 1:
            raise InputError("it holds several bags; name one of them")
    # If it was compressing a file, that is there in both forms.
    return in_natural_order(each for each in found if each.with_suffix("") not in found)


def _listed(folder: Path) -> list[Path]:
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        names = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return [folder / Path(name).name for name in names]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        return []
