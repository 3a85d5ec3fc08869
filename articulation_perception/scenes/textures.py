"""Square textures by kind of material: procedural ones, and pictures from a folder."""

import colorsys
import re
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError
from articulation_perception.scenes.materials import Texture

SIDE_PX = 256
PROCEDURAL_VARIANTS = 48
# A picture serves the kinds whose words begin a word of its folder's name, or else of its own.
FOLDER_WORDS = {
    "wood": ("wood",),
    "floor": ("floor", "carpet", "parquet"),
    "tile": ("tile", "brick"),
    "stone": ("marble", "granite"),
    "fabric": ("fabric", "carpet", "leather"),
    "wall": ("paint", "plaster", "wall"),
}
Rng = np.random.Generator


def _noise(rng: Rng, rows: int, columns: int) -> Array:
    """Smooth noise that repeats without a seam, with about this many bumps down and across."""
    cells = np.pad(rng.standard_normal((rows, columns), np.float32), 2, mode="wrap")
    down, across = 2 * SIDE_PX // rows, 2 * SIDE_PX // columns
    size = (SIDE_PX + 2 * across, SIDE_PX + 2 * down)
    return cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)[down:-down, across:-across]


def _clouds(rng: Rng) -> Array:
    return np.sum([_noise(rng, n, n) * 1.5 / n**0.6 for n in (4, 8, 16, 64)], axis=0)


def _colour(rng: Rng, hue: tuple[float, float], saturation: float, darkest: float) -> Array:
    hsv = rng.uniform((hue[0], 0, darkest), (hue[1], saturation, 0.95))
    return np.array(colorsys.hsv_to_rgb(*hsv))


def _wood(rng: Rng) -> Array:
    rings = np.sin(rng.uniform(3, 9) * _noise(rng, 2, 8))
    grain = 0.5 * rings + 0.6 * _noise(rng, 8, 128) + 0.5 * _noise(rng, 2, 16)
    value = rng.uniform(0.35, 0.9)
    rgb = colorsys.hsv_to_rgb(0.035 + 0.075 * value, rng.uniform(0.3, 0.7), value)
    return (1 + rng.uniform(0.03, 0.1) * grain)[..., None] * rgb


def _grid(rng: Rng, rows: int, columns: int, spread: float, joint: float) -> Array:
    """The brightness of tiles or planks, and of the joints between them."""
    high, wide = SIDE_PX // rows, SIDE_PX // columns
    shade = np.kron(1 + spread * rng.standard_normal((rows, columns)), np.ones((high, wide)))
    shade[::high] = shade[:, ::wide] = joint
    if rows != columns:
        for row in range(1, rows, 2):
            band = slice(row * high, (row + 1) * high)
            shade[band] = np.roll(shade[band], wide // 2, axis=1)
    return shade[..., None]


def _floor(rng: Rng) -> Array:
    return _wood(rng).transpose(1, 0, 2) * _grid(rng, 8, 1, 0.08, 0.6)


def _tile(rng: Rng) -> Array:
    rows, columns = [(2, 2), (4, 4), (8, 8), (8, 4), (16, 16)][rng.integers(5)]
    shade = _grid(rng, rows, columns, rng.uniform(0, 0.06), rng.uniform(0.5, 0.85))
    return shade * (1 + 0.02 * _clouds(rng))[..., None] * _colour(rng, (0, 0.6), 0.25, 0.6)


def _stone(rng: Rng) -> Array:
    veins = np.exp(-8 * np.abs(_clouds(rng)))
    shade = 1 - rng.uniform(0, 0.3) * veins + rng.uniform(0, 0.2) * _noise(rng, 128, 128)
    return shade[..., None] * _colour(rng, (0.05, 0.15), 0.3, 0.12)


def _fabric(rng: Rng) -> Array:
    stripes = (_noise(rng, 1, 16) > 0) * 0.5 + (_noise(rng, 16, 1) > 0) * rng.choice([0, 0.5])
    mix = (stripes * rng.choice([0, 1]))[..., None]
    colour = mix * _colour(rng, (0, 1), 0.6, 0.2) + (1 - mix) * _colour(rng, (0, 1), 0.5, 0.2)
    return colour * (1 + 0.06 * _noise(rng, 128, 128) + 0.07 * _clouds(rng))[..., None]


def _wall(rng: Rng) -> Array:
    return (1 + 0.015 * _clouds(rng))[..., None] * _colour(rng, (0.03, 0.6), 0.22, 0.7)


def _steel(rng: Rng) -> Array:
    """Brushed metal, with the broad streaks that a room's reflection leaves on it."""
    shade = 0.78 + 0.1 * _noise(rng, 1, 8) + 0.04 * _noise(rng, 2, 4) + 0.012 * _noise(rng, 256, 4)
    return shade[..., None] * np.ones(3)


def _picture(rng: Rng) -> Array:
    image = np.dstack([_clouds(rng) for _ in range(3)]) * 0.06 + 0.15 * _clouds(rng)[..., None]
    image = np.ascontiguousarray(image + _colour(rng, (0, 1), 0.6, 0.3))
    for _ in range(rng.integers(2, 14)):
        x, y, size = (int(value) for value in rng.integers(10, SIDE_PX - 10, 3))
        colour, shape = _colour(rng, (0, 1), 0.9, 0.05).tolist(), rng.integers(3)
        if shape == 0:
            cv2.circle(image, (x, y), size // 6, colour, -1)
        elif shape == 1:
            cv2.rectangle(image, (x, y), (x + size // 3, y + size // 4), colour, -1)
        else:
            for line in range(y, y + size // 3, 7):
                cv2.line(image, (x, line), (x + int(rng.integers(20, 80)), line), colour, 2)
    return image


PROCEDURES: dict[str, Callable[[Rng], Array]] = {
    "wood": _wood,
    "floor": _floor,
    "tile": _tile,
    "stone": _stone,
    "fabric": _fabric,
    "wall": _wall,
    "steel": _steel,
    "picture": _picture,
}


def _kinds(name: str) -> list[str]:
    words = re.findall("[a-z]+", name.lower())
    return [k for k, starts in FOLDER_WORDS.items() if any(w.startswith(starts) for w in words)]


def find_textures(folder: Path) -> dict[str, list[Path]]:
    """The pictures under a folder, by kind. Any of them may hang on a wall as a picture."""
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg", ".png"))
    if not paths:
        raise InputError(f"{folder}: no .jpg or .png textures in or under this folder")
    found = {"picture": paths}
    for path in paths:
        for kind in _kinds(path.parent.name) or _kinds(path.stem):
            found.setdefault(kind, []).append(path)
    return found


class TextureLibrary:
    """Turns a `Texture` into pixels, which it keeps."""

    def __init__(self, folder: Path | None) -> None:
        self._files = find_textures(folder) if folder else {}
        self._images: dict[Path | Texture, Array] = {}

    def image(self, texture: Texture) -> Array:
        """uint8 RGB. Three in four are files, where there are files of that kind."""
        files, (number, lot) = self._files.get(texture.kind), divmod(texture.number, 4)
        key: Path | Texture = Texture(texture.kind, number % PROCEDURAL_VARIANTS)
        if files and lot:
            key = files[number % len(files)]
        if key not in self._images:
            self._images[key] = _read(key) if isinstance(key, Path) else _draw(key)
        return self._images[key]


def _read(path: Path) -> Array:
    image = cv2.imread(str(path))
    if image is None:
        raise InputError(f"{path}: this texture cannot be read as a picture")
    return cv2.resize(image, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)[..., ::-1].copy()


def _draw(texture: Texture) -> Array:
    image = PROCEDURES[texture.kind](np.random.default_rng(texture.number))
    return np.ascontiguousarray(np.clip(255 * image, 0, 255), np.uint8)
