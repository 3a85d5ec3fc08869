"""Finds the frame that each segmentation was made from, whether it comes early or late."""

from collections import deque
from typing import Generic, NamedTuple, TypeVar

HISTORY_BYTES = 256 << 20
HISTORY_FRAMES = 600
EARLY_MASKS = 8

Held = TypeVar("Held")
Mask = TypeVar("Mask")


class _Kept(NamedTuple):
    stamp_ns: int
    size: int


class MaskMatcher(Generic[Held, Mask]):
    """Each method returns the newest (frame, mask) that its argument completes."""

    def __init__(self) -> None:
        self.max_skew_s = self.max_delay_s = 0.0
        self.missed = 0
        """Masks whose frame was no longer kept, or never came."""
        self.offset_s = 0.0
        """How far the latest mask was stamped after the newest frame."""
        self._frames: deque[tuple[_Kept, Held]] = deque(maxlen=HISTORY_FRAMES)
        self._early: deque[tuple[int, Mask]] = deque()

    def add_frame(self, stamp_ns: int, frame: Held, size: int) -> tuple[Held, Mask] | None:
        frames = self._frames
        if frames and stamp_ns <= frames[-1][0].stamp_ns:
            frames.clear()  # A bag has looped.
        frames.append((_Kept(stamp_ns, size), frame))
        excess = sum(kept.size for kept, _ in frames) - HISTORY_BYTES
        while len(frames) > 1 and (
            excess > 0 or stamp_ns - frames[0][0].stamp_ns > self.max_delay_s * 1e9
        ):
            excess -= frames.popleft()[0].size
        return self._match()

    def add_mask(self, stamp_ns: int, mask: Mask) -> tuple[Held, Mask] | None:
        if len(self._early) == EARLY_MASKS:
            self._early.popleft()
            self.missed += 1
        self._early.append((stamp_ns, mask))
        if self._frames:
            self.offset_s = (stamp_ns - self._frames[-1][0].stamp_ns) / 1e9
        return self._match()

    def holds(self, frame: Held) -> bool:
        return any(held is frame for _, held in self._frames)

    def forget_frames(self) -> None:
        self._frames.clear()

    def _match(self) -> tuple[Held, Mask] | None:
        """A mask waits until no nearer frame can come."""
        found, waiting = None, list(self._early)
        self._early.clear()
        for stamp_ns, mask in waiting:
            if not self._frames or stamp_ns > self._frames[-1][0].stamp_ns:
                self._early.append((stamp_ns, mask))
                continue
            _, nearest = min(
                (abs(kept.stamp_ns - stamp_ns), i) for i, (kept, _) in enumerate(self._frames)
            )
            kept, frame = self._frames[nearest]
            if abs(kept.stamp_ns - stamp_ns) <= self.max_skew_s * 1e9:
                found = frame, mask
            else:
                self.missed += 1
        return found
