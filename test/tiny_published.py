"""Published networks small enough to train in seconds, and pictures for them to learn."""

import numpy as np
import pytest

for module in ("torch", "transformers", "h5py", "pycocotools"):
    pytest.importorskip(module)

from articulation_perception.frame import Camera, Frame  # noqa: E402
from articulation_perception.joint import JointType  # noqa: E402
from articulation_perception.part import PartClass  # noqa: E402
from articulation_perception.published import design, formnet  # noqa: E402
from articulation_perception.published.dataset import OpdLabels, OpdPart  # noqa: E402
from articulation_perception.scenes.links import pose  # noqa: E402

CAMERA = Camera(64, 64, 60.0, 60.0, 31.5, 31.5)

_MASK2FORMER = {
    **dict.fromkeys(("feature_size", "mask_feature_size", "hidden_dim"), 64),
    **dict.fromkeys(("dim_feedforward", "encoder_feedforward_dim"), 64),
    "encoder_layers": 1,
    "decoder_layers": 2,
    "num_attention_heads": 2,
    "num_queries": 4,
    "train_num_points": 256,
}
_RESNET = {"embedding_size": 8, "hidden_sizes": [16] * 4, "depths": [1] * 4}
_SWIN = {"embed_dim": 8, "depths": [2, 1, 1, 1], "num_heads": [1] * 4, "window_size": 2}


def shrink(monkeypatch):
    """The same names stand for tiny networks."""
    for name, sizes in (("resnet-50", _RESNET), ("swin-t", _SWIN | {"drop_path_rate": 0.0})):
        full = design.BACKBONES[name]
        tiny = design.Backbone(full.hub_name, full.config | sizes, _MASK2FORMER)
        monkeypatch.setitem(design.BACKBONES, name, tiny)
    # So that every processor learns alike.
    monkeypatch.setattr("articulation_perception.training.loop.has_bf16", lambda _: False)
    monkeypatch.setattr(formnet, "WIDTH", 16)
    monkeypatch.setattr(formnet, "SIZE_PX", (32, 32))


def assert_learns(trainer, batch, is_right):
    """Each processor rounds in its own way, and so needs another number of steps."""
    learning = [module for module in trainer.network.modules() if module.training]
    trainer.network.eval()
    assert not is_right()
    while trainer.progress < 1:
        for module in learning:
            module.training = True
        for _ in range(10):
            trainer.learn(batch)
        trainer.result()
        if is_right():
            return
    pytest.fail(f"it is not right after {trainer.step} steps")


def part(box_px, kind=PartClass.DOOR, axis=(0, 1, 0), origin_m=(0, 0, 1), key="a", **changes):
    x, y, width, height = box_px
    corners = [x, y, x + width, y, x + width, y + height, x, y + height]
    settings = {
        "type": JointType.PRISMATIC if kind is PartClass.DRAWER else JointType.REVOLUTE,
        "diagonal_m": 1.0,
        "T_object_camera": np.eye(4),
    }
    return OpdPart(
        part_class=kind,
        box_px=np.array(box_px, float),
        segmentation=[np.array(corners, np.float32)],
        axis=np.array(axis, float),
        origin_m=np.array(origin_m, float),
        open=False,
        object_key=key,
        **settings | changes,
    )


def two_views():
    """A door and a drawer before a wall, which swap places while the object turns."""
    for door_x, drawer_x, pitch in ((4, 36, 0.4), (36, 4, -0.4)):
        T_object_camera = pose(0.2, 0, -1, pitch=pitch)
        up, front = T_object_camera[1:3, :3]
        hinge_m = CAMERA.rays(np.array([door_x, 32.0]))
        parts = (
            part((door_x, 8, 24, 48), axis=up, origin_m=hinge_m, T_object_camera=T_object_camera),
            part((drawer_x, 24, 24, 20), PartClass.DRAWER, front, T_object_camera=T_object_camera),
        )
        labels = OpdLabels("", "", CAMERA, T_object_camera, parts)
        shown = labels.part_map()
        colors = np.array([[110, 110, 110], [190, 90, 60], [90, 170, 160]], np.uint8)
        yield Frame(colors[shown], np.array([2, 1.3, 0.6], np.float32)[shown], CAMERA), labels
