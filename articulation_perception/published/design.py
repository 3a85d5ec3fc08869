"""The published OpdFormer's variants. A model's weights file names its own in its metadata."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from articulation_perception import model_folder
from articulation_perception.errors import ModelError
from articulation_perception.frame import Camera
from articulation_perception.joint import JointType
from articulation_perception.part import PartClass

CLASS_ORDER = (PartClass.DRAWER, PartClass.DOOR, PartClass.LID)
TYPE_ORDER = (JointType.REVOLUTE, JointType.PRISMATIC)
SPLITS = ("train", "valid", "test")

VARIANTS = ("opdformer-c", "opdformer-o", "opdformer-p")
"""Motion in the camera's frame; in the scene's, with one pose; in each part's object's."""
CAMERA, SCENE, PER_PART = VARIANTS

CHANNELS = {"rgb": slice(0, 3), "depth": slice(3, 4), "rgbd": slice(0, 4)}
"""Of red, green, blue and millimetres."""
WIDTH_PX, HEIGHT_PX = 256, 192


@dataclass(frozen=True)
class Backbone:
    hub_name: str
    """Where its ImageNet weights are."""
    config: dict[str, Any]
    mask2former: dict[str, Any]
    """Where that differs from the defaults of `transformers`, which are the paper's."""

    @property
    def first_width(self) -> int:
        return int(self.config.get("embed_dim") or self.config["embedding_size"])


BACKBONES = {
    "resnet-50": Backbone(
        "microsoft/resnet-50", {"model_type": "resnet", "embedding_size": 64}, {}
    ),
    "swin-t": Backbone(
        "microsoft/swin-tiny-patch4-window7-224",
        {"model_type": "swin", "drop_path_rate": 0.3, "embed_dim": 96},
        {},
    ),
    "swin-l": Backbone(
        "microsoft/swin-large-patch4-window12-384-in22k",
        {
            "model_type": "swin",
            "drop_path_rate": 0.3,
            "embed_dim": 192,
            "depths": [2, 2, 18, 2],
            "num_heads": [6, 12, 24, 48],
            "window_size": 12,
        },
        {"num_queries": 200},
    ),
}

_KEY = "published"


@dataclass(frozen=True)
class Design:
    variant: str = PER_PART
    backbone: str = "resnet-50"
    input: str = "rgb"
    width_px: int = WIDTH_PX
    height_px: int = HEIGHT_PX

    def for_pictures(self, camera: Camera) -> "Design":
        """With about their shape, in the multiples of 64 that the scene's pose needs."""
        height_px = 64 * max(1, round(self.width_px * camera.height / camera.width / 64))
        return replace(self, height_px=height_px)

    def metadata(self) -> dict[str, str]:
        return {_KEY: json.dumps(asdict(self))}


def read_design(folder: Path) -> Design | None:
    """None for a model that is not a published one."""
    path = folder / model_folder.WEIGHTS
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path}: {error}") from error
    return Design(**json.loads(text)) if text else None


def takes_depth(folder: Path) -> bool:
    """Whether the model's trunk has the input `depth_m` beside `color_rgb`."""
    design = read_design(folder)
    return design is not None and design.input != "rgb"
