"""Turn a scene into a labelled frame folder."""

import json
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from articulation_perception.scenes.labels import Json, label_parts
from articulation_perception.scenes.links import flatten
from articulation_perception.scenes.materials import Finish
from articulation_perception.scenes.renderer import Renderer
from articulation_perception.scenes.scene import Scene
from articulation_perception.scenes.sensor import develop, measure_depth

SHEEN = {Finish.SATIN: 0.25, Finish.GLOSS: 1.0}


def write_frame(
    folder: Path, renderer: Renderer, scene: Scene, noise_seed: int, settings: Json
) -> None:
    """Draw a scene into a folder. `settings` go into truth.json, to say where it came from."""
    solids, rng = flatten(scene.root), np.random.default_rng(noise_seed)
    render = renderer.render(scene, solids)
    labels = label_parts(solids, render.shapes, render.depth_m, scene.camera, scene.T_world_camera)
    surfaces = [(m.dropout, SHEEN.get(m.finish, 0)) for m in solids.materials] + [(1, 0)]
    dropout, sheen = (row[render.shapes] for row in np.array(surfaces, np.float32).T)
    color_rgb = develop(rng, render.color_rgb, render.depth_m, sheen, scene.lighting.brightness)
    images = {
        "color.jpg": cv2.cvtColor(color_rgb, cv2.COLOR_RGB2BGR),
        "depth.png": measure_depth(rng, render.depth_m, dropout, scene.camera, scene.stereo),
        "masks.png": labels.masks,
    }
    documents = {
        "camera.json": asdict(scene.camera),
        "label.json": labels.label,
        "truth.json": labels.truth | {"generator": settings},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in images.items():
        (folder / name).write_bytes(cv2.imencode(Path(name).suffix, image)[1].tobytes())
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document, allow_nan=False) + "\n")
