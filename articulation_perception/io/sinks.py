"""Where results are saved: files for each frame, a video and a bag."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from articulation_perception.arrays import Array
from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.drawing.tree import draw_tree
from articulation_perception.graph import Graph
from articulation_perception.io.destinations import Destinations
from articulation_perception.io.images import picture_format, write_picture
from articulation_perception.io.takes import Source, Take
from articulation_perception.io.video import video_writer

if TYPE_CHECKING:
    from articulation_perception.bags.writer import ResultBag


class Sinks(ExitStack):
    """Use it in a `with`: a video or bag appears only if the block ends without an error."""

    def __init__(self, sources: Sequence[Source]) -> None:
        super().__init__()
        self.destinations = Destinations(sources)
        self.reserve = self.destinations.reserve
        self._rate_hz = sources[0].rate_hz
        self._picture: Callable[[Take], Path] | None = None
        self._tree: Callable[[Take], Path] | None = None
        self._video: Callable[[Array], None] | None = None
        self._bag: ResultBag | None = None

    def add_pictures(self, target: Path) -> None:
        self._picture = self._picture_paths(target, ".png")

    def add_trees(self, target: Path) -> None:
        self._tree = self._picture_paths(target, ".tree.png")

    def add_video(self, path: Path) -> None:
        self._video = self.enter_context(video_writer(self.reserve(path), self._rate_hz))

    def add_bag(self, path: Path) -> None:
        from articulation_perception.bags.writer import ResultBag, new_bag  # Slow to load.

        self._bag = ResultBag(self.enter_context(new_bag(self.reserve(path))))

    def write(self, take: Take, found: Graph, tracked: Graph | None = None) -> None:
        """`found`, in the optical frame, is drawn. `tracked` is in the take's `result_frame`."""
        overlay_rgb = cache(lambda: draw_overlay(take.frame, found))
        if self._picture:
            write_picture(self._picture(take), overlay_rgb())
        if self._tree:
            write_picture(self._tree(take), draw_tree(take.frame, found))
        if self._video:
            self._video(overlay_rgb())
        if self._bag:
            self._bag.write(take, tracked or take.in_result_frame(found), overlay_rgb())

    def _picture_paths(self, target: Path, ending: str) -> Callable[[Take], Path]:
        if target.suffix and not target.is_dir():
            picture_format(target)
        return self.destinations.for_each(target, ending)
