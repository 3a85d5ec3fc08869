"""The map as JSON: a record for each part, with a field for each column of `Tracks`.

A field that a file lacks takes its starting value, so that files outlive the adding of one.
"""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError
from articulation_perception.io.files import naming, read_json_object, write_atomically
from articulation_perception.tracking.anchor import Anchor
from articulation_perception.tracking.faces import Faces, Sight
from articulation_perception.tracking.part_map import MAX_PARTS
from articulation_perception.tracking.tracks import Tracks, new_tracks, no_tracks

KIND, FORMAT = "articulation_perception map", 1
MAX_BYTES = 50_000_000

_FAR_M = 1e8
_TABLES = ("presence", "spread", "looks", "grips", "motions")
_FACE = {
    "center_m": ((3,), -_FAR_M, _FAR_M),
    "rotation": ((3, 3), -1.001, 1.001),
    "half_m": ((2,), 1e-3, 1e3),
    "sight": ((4,), Sight.CUT.value, Sight.PLAIN.value),
}
_CLOUDS = ("face_points_m", "body_points_m", "body_normals")


class SavedMap(NamedTuple):
    fixed_frame: str
    last_id: int
    tracks: Tracks


def write_map(path: Path, saved: SavedMap) -> None:
    tracks = saved.tracks
    content = {
        "kind": KIND,
        "format": FORMAT,
        "fixed_frame": saved.fixed_frame,
        "last_id": saved.last_id,
        "parts": [_record(tracks.row(row)) for row in range(len(tracks))],
    }
    write_atomically(path, json.dumps(content, allow_nan=False).encode())


def read_map(path: Path) -> SavedMap:
    content = read_json_object(path, MAX_BYTES)
    with naming(path):
        if content.get("kind") != KIND:
            raise InputError("not a map of parts")
        if content.get("format") != FORMAT:
            raise InputError(
                f"a map of format {content.get('format')!r:.20}; this version reads format {FORMAT}"
            )
        try:
            return _saved(content)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"the map is damaged: {cause}") from error


def _record(track: Tracks) -> dict[str, Any]:
    def plain(table: Any) -> dict[str, Any]:
        return {name: column[0].tolist() for name, column in vars(table).items()}

    anchor: Anchor = track.anchor[0]
    return {
        "face": plain(track.faces),
        **{name: plain(getattr(track, name)) for name in _TABLES},
        "anchor": {
            "face": plain(anchor.face),
            **{
                name: getattr(anchor, name).round(4).tolist() for name in (*_CLOUDS, "body_weights")
            },
            "sigmas": [anchor.height_sigma_m, anchor.turn_sigma_rad],
        },
    }


def _saved(content: dict[str, Any]) -> SavedMap:
    if len(records := content["parts"]) > MAX_PARTS:
        raise ValueError(f"it has {len(records)} parts, and a map holds {MAX_PARTS}")
    tracks = no_tracks()
    for record in records:
        tracks = tracks.joined(_track(record))
    presence = tracks.presence
    ids = [*presence.id.tolist(), *set(presence.body.tolist())]
    if 0 in ids or len(set(ids)) < len(ids):
        raise ValueError("each part and body needs an id of its own")
    last_id = int(_numbers(content, "last_id", (), 0, 2**62))
    return SavedMap(str(content["fixed_frame"]), max([last_id, *ids]), tracks)


def _track(record: dict[str, Any]) -> Tracks:
    track = new_tracks(_face(record["face"]))
    for name in _TABLES:
        table, values = getattr(track, name), record[name]
        for each in fields(table):
            if each.name in values:
                _numbers(values, each.name, each.metadata["shape"], *each.metadata["limits"])
                getattr(table, each.name)[0] = values[each.name]
    anchor = record["anchor"]
    on_face_m, on_body_m, normals = (
        _numbers(anchor, name, (-1, 3), -_FAR_M, _FAR_M) for name in _CLOUDS
    )
    weights = _numbers(anchor, "body_weights", (len(on_body_m),), 0, 1)
    sigmas = _numbers(anchor, "sigmas", (2,), 1e-9, 1e3).tolist()
    body = on_body_m, normals.reshape(on_body_m.shape), weights
    track.anchor[0] = Anchor(_face(anchor["face"]), on_face_m, *body, *sigmas)
    return track


def _face(record: dict[str, Any]) -> Faces:
    face = Faces(*(_numbers(record, name, *rule)[None] for name, rule in _FACE.items()))
    rotation, face.sight = face.rotation[0], face.sight.astype(int)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-4) or np.linalg.det(rotation) < 0:
        raise ValueError("a face's rotation is not one")
    return face


def _numbers(record: Any, name: str, shape: tuple[int, ...], least: float, most: float) -> Array:
    numbers = np.array(record[name], float).reshape(shape)
    if not ((numbers >= least) & (numbers <= most)).all():
        raise ValueError(f"{name} must be from {least:g} to {most:g}")
    return numbers
