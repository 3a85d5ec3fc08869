"""A model's outputs in FP32 on the CPU, which a GPU back end must reproduce before it is used.

They are made from the folder's own graphs, so they test the folding and FP16 as well as the engine.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from articulation_perception import model_folder
from articulation_perception.contract import Detections
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.pairs.contract import PairMotions
from articulation_perception.pairs.indexing import index_parts
from articulation_perception.pairs.points import sample_parts
from articulation_perception.pairs.tiles import with_given_parts
from articulation_perception.published.design import takes_depth
from articulation_perception.runtime import child
from articulation_perception.runtime.cache import Arrays, Entry
from articulation_perception.runtime.progress import announce
from articulation_perception.view import NetworkView

PART_COUNTS = (3, 4, 26)
"""One case each. A back end runs the first plainly, captures the second and replays the third."""
QUERIES = 8
"""The likeliest are compared; which others make the decoder's cut depends on the rounding."""


def load(model: model_folder.Model) -> list[Arrays]:
    """Each case's inputs and outputs by name, from the cache."""
    entry = Entry("reference", model)
    if (arrays := entry.read()) is None:
        with entry.locked():
            if (arrays := entry.read()) is None:
                announce("computing the model's reference outputs on the CPU")
                arrays = child.call(
                    __name__,
                    "compute",
                    folder=str(model.folder.resolve()),
                    has_formnet=model.has_formnet,
                )
                entry.write(arrays)
    return [
        {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{i}.")}
        for i in range(len(PART_COUNTS))
    ]


def batched(inputs: Arrays) -> Arrays:
    return {name: array[None] for name, array in inputs.items()}


def trials(folder: Path) -> list[Arrays]:
    """The sample, mirrored and darkened too, so that no answer can be left over from the last."""
    sample = read_frame(SAMPLE_FOLDER)
    pictures = (sample.color_rgb, sample.color_rgb[:, ::-1].copy(), sample.color_rgb // 2)
    cases: list[Arrays] = []
    for color_rgb, count in zip(pictures, PART_COUNTS, strict=True):
        frame = with_given_parts(replace(sample, color_rgb=color_rgb), count)
        assert frame.segmentation
        view, indexed = NetworkView(frame), index_parts(frame.segmentation, frame)
        parts = sample_parts(frame, view, indexed.index, len(indexed.ids))
        intrinsics = view.intrinsics.astype(np.float32) * (1 + len(cases) / 5)
        cases.append({"color_rgb": view.color_rgb(), "intrinsics": intrinsics, **parts._asdict()})
        if takes_depth(folder):
            cases[-1]["depth_m"] = view.depth_m()
    return cases


def compute(folder: str, has_formnet: bool) -> Arrays:
    from articulation_perception.runtime.exact import compile_exactly

    names = (model_folder.TRUNK, model_folder.HEADS, *[model_folder.FORMNET] * has_formnet)
    graphs = [compile_exactly(Path(folder) / name) for name in names]
    arrays: Arrays = {}
    for number, inputs in enumerate(trials(Path(folder))):
        tensors = batched(inputs)
        for graph in graphs:
            tensors |= graph(tensors)
        logits = tensors["class_logits"][0]
        likeliest = np.argsort(logits[:, -1] - logits[:, :-1].max(1))[:QUERIES]
        outputs = {name: tensors[name][0, likeliest] for name in Detections._fields}
        if has_formnet:
            outputs |= {name: tensors[name][0] for name in PairMotions._fields}
        arrays |= {f"{number}.{name}": array for name, array in (inputs | outputs).items()}
    return arrays
