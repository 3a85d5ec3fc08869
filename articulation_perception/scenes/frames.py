"""Turn a scene into a labelled frame folder."""

import json
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.scenes.labels import Json, label_parts
from articulation_perception.scenes.links import Solids, flatten
from articulation_perception.scenes.materials import Finish
from articulation_perception.scenes.objects.segments import label_segments
from articulation_perception.scenes.objects.stage import SEGMENTED
from articulation_perception.scenes.rasteriser import Render
from articulation_perception.scenes.renderer import Renderer
from articulation_perception.scenes.scene import Scene
from articulation_perception.scenes.sensor import MAX_RANGE_M, develop, measure_depth

SHEEN = {Finish.SATIN: 0.25, Finish.GLOSS: 1.0}
EXACT_DEPTH_SHARE = 0.35
"""Of segmented frames, as a simulator gives them. Training adds noise of its own."""


def write_frame(
    folder: Path, renderer: Renderer, scene: Scene, noise_seed: int, settings: Json
) -> None:
    """Draw a scene into a folder. `settings` go into truth.json, to say where it came from."""
    solids, rng = flatten(scene.root), np.random.default_rng(noise_seed)
    render = renderer.render(scene, solids)
    labels = label_parts(solids, render.shapes, render.depth_m, scene.camera, scene.T_world_camera)
    images = sensed(rng, scene, solids, render) | {"masks.png": labels.masks}
    documents = {"label.json": labels.label, "truth.json": labels.truth | {"generator": settings}}
    _write(folder, scene, images, documents)


def write_segmented_frame(
    folder: Path, renderer: Renderer, scene: Scene, noise_seed: int, settings: Json, category: str
) -> None:
    """The same, labelled with parts.png and the joints between its parts."""
    solids, rng = flatten(scene.root), np.random.default_rng(noise_seed)
    render = renderer.render(scene, solids, with_color=settings["views"] == SEGMENTED)
    ids, truth = label_segments(solids, render.shapes, scene.T_world_camera)
    images = sensed(rng, scene, solids, render, exact=rng.random() < EXACT_DEPTH_SHARE)
    truth |= {"category": category, "generator": settings}
    _write(folder, scene, images | {"parts.png": ids}, {"truth.json": truth})


def sensed(
    rng: np.random.Generator, scene: Scene, solids: Solids, render: Render, exact: bool = False
) -> dict[str, Array]:
    surfaces = [(m.dropout, SHEEN.get(m.finish, 0)) for m in solids.materials] + [(1, 0)]
    dropout, sheen = (row[render.shapes] for row in np.array(surfaces, np.float32).T)
    color_rgb = render.color_rgb
    if color_rgb.any():
        color_rgb = develop(rng, color_rgb, render.depth_m, sheen, scene.lighting.brightness)
    if exact:
        depth_mm = np.rint(1000 * render.depth_m * (render.depth_m < MAX_RANGE_M)).astype(np.uint16)
    else:
        depth_mm = measure_depth(rng, render.depth_m, dropout, scene.camera, scene.stereo)
    return {"color.jpg": cv2.cvtColor(color_rgb, cv2.COLOR_RGB2BGR), "depth.png": depth_mm}


def _write(
    folder: Path, scene: Scene, images: dict[str, Array], documents: dict[str, Json]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in images.items():
        (folder / name).write_bytes(cv2.imencode(Path(name).suffix, image)[1].tobytes())
    for name, document in ({"camera.json": asdict(scene.camera)} | documents).items():
        (folder / name).write_text(json.dumps(document, allow_nan=False) + "\n")
