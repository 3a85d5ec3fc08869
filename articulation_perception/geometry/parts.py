"""From sightings and their planes to metric parts."""

from articulation_perception.contract import CLASSES, Flag
from articulation_perception.frame import Frame
from articulation_perception.geometry.handle import lift_handles
from articulation_perception.geometry.plane import Plane
from articulation_perception.part import Box, Part, PartClass
from articulation_perception.sighting import Sightings

ROOM_DOOR_SIZE_M = (0.66, 1.75)


def measure_parts(frame: Frame, seen: Sightings, planes: Plane, boxes: Box) -> list[Part]:
    """Numbered from 1."""
    large = (boxes.size_m[:, :2] > ROOM_DOOR_SIZE_M).all(1)
    room_doors = (seen.is_a(PartClass.DOOR) & (large | seen.says(Flag.ROOM_DOOR))).tolist()
    return [
        Part(
            id=i + 1,
            part_class=CLASSES[seen.class_index[i]],
            score=float(seen.score[i]),
            outline_px=seen.outline_px[i],
            bounds_px=seen.bounds_px[i],
            # A copy, so that a part which is kept does not keep the masks of all the others.
            mask_logits=seen.mask_logits[i].copy(),
            box=boxes[i],
            cut_off=any(seen.unseen_edges[i].tolist()),
            handle=handle,
            room_door=room_doors[i],
        )
        for i, handle in enumerate(lift_handles(frame, seen, planes, boxes))
    ]
