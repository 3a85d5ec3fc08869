"""Draw many labelled frames, in parallel and resumably."""

import logging
import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
from tqdm import tqdm

from articulation_perception.errors import ArticulationError, InputError
from articulation_perception.io.files import read_json_object
from articulation_perception.scenes.gl import choose_gl
from articulation_perception.scenes.labels import Json
from articulation_perception.scenes.materials import Dice
from articulation_perception.scenes.objects.stage import (
    SEGMENTED,
    SEGMENTED_DEPTH,
    compose_segmented,
)
from articulation_perception.scenes.scene import VIEWS, compose
from articulation_perception.scenes.textures import find_textures

if TYPE_CHECKING:
    from articulation_perception.scenes.renderer import Renderer

MAX_COUNT = 1_000_000
ATTEMPTS = 3
UNFINISHED = ".unfinished"
logger = logging.getLogger(__name__)


def generate(
    folder: Path,
    count: int,
    *,
    seed: int = 0,
    textures: Path | None = None,
    views: str = "mixed",
    workers: int | None = None,
) -> None:
    """Write the frames folder/000000 onwards, skipping those that are there.

    Frame i depends only on `seed`, i, `textures` and `views`. Workers are fresh processes, by
    default one a core, so a script that calls this needs the usual `__main__` guard.
    """
    if views not in (known := (*VIEWS, SEGMENTED, SEGMENTED_DEPTH)):
        raise InputError(f"views must be one of {', '.join(known)}, not {views!r}")
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"the number of scenes must be 1 to {MAX_COUNT}, not {count}")
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    pictures = len(find_textures(textures)["picture"]) if textures else 0
    settings = {"seed": seed, "views": views, "textures": pictures}
    _check_same_settings(folder, settings)
    missing = [index for index in range(count) if not (folder / f"{index:06d}").exists()]
    if not missing:
        return
    choose_gl()
    workers = min(workers or len(os.sched_getaffinity(0)), len(missing))
    # Ctrl-C is the parent's to handle: workers finish the frames in hand.
    context, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(workers, context, initializer=signal.signal, initargs=deaf)
    try:
        done = pool.map(partial(_draw, folder, textures, settings), missing, chunksize=4)
        for _ in tqdm(done, "scenes", total=count, initial=count - len(missing), unit="scene"):
            pass
    except BrokenProcessPool as error:
        raise ArticulationError(f"{folder}: a drawing process died; run again to resume") from error
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)


def _check_same_settings(folder: Path, settings: Json) -> None:
    """Refuse to pass off another run's frames as this one's."""
    path = next(folder.glob("[0-9]*/truth.json"), None)
    if path and (found := read_json_object(path).get("generator")) != settings:
        raise InputError(
            f"{folder} holds frames drawn with {found}, not {settings}; use a new folder"
        )


@cache
def _renderer(textures: Path | None) -> "Renderer":
    cv2.setNumThreads(1)
    try:
        from articulation_perception.scenes.renderer import Renderer

        return Renderer(textures)
    except Exception as error:  # Each OpenGL back end fails with errors of its own.
        backend = os.environ["MUJOCO_GL"]
        raise ArticulationError(f"MuJoCo cannot draw with MUJOCO_GL={backend}: {error}") from error


def _draw(folder: Path, textures: Path | None, settings: Json, index: int) -> None:
    renderer = _renderer(textures)
    from articulation_perception.scenes import frames  # It imports MuJoCo.

    name = f"{index:06d}"
    for attempt in range(ATTEMPTS):
        dice = Dice(f"{settings['seed']}/{index}/{attempt}")
        try:
            if settings["views"] not in VIEWS:
                scene, category = compose_segmented(dice)
                write = partial(frames.write_segmented_frame, category=category)
            else:
                scene, write = compose(dice, settings["views"]), partial(frames.write_frame)
            write(folder / UNFINISHED / name, renderer, scene, dice.getrandbits(63), settings)
        except (ArithmeticError, ValueError, cv2.error) as error:
            logger.warning("scene %s failed, and another takes its place: %r", name, error)
        else:
            (folder / UNFINISHED / name).rename(folder / name)
            return
    raise ArticulationError(f"{folder / name}: {ATTEMPTS} scenes in a row failed")
