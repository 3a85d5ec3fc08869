"""What surfaces look like, to a colour camera and to a depth camera."""

import colorsys
from enum import IntEnum
from random import Random
from typing import NamedTuple, TypeVar

T = TypeVar("T")
Rgb = tuple[float, float, float]


class Dice(Random):
    """A seeded source of the choices that make a scene."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, weights: dict[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def around(self, spread: float) -> float:
        return self.uniform(-spread, spread)


class Finish(IntEnum):
    MATTE = 0
    SATIN = 1
    GLOSS = 2
    GLOW = 3


class Texture(NamedTuple):
    kind: str
    number: int


class Material(NamedTuple):
    rgb: Rgb
    finish: Finish = Finish.MATTE
    texture: Texture | None = None
    tile_m: float = 1.0
    """The size of one repeat of the texture."""
    dropout: float = 0.0
    """How likely a depth camera is to see nothing here."""
    opacity: float = 1.0

    def shaded(self, factor: float) -> "Material":
        red, green, blue = (min(1.0, factor * value) for value in self.rgb)
        return self._replace(rgb=(red, green, blue))


BLACK = Material((0.04, 0.04, 0.045), Finish.SATIN, dropout=0.3)
BLACK_GLASS = Material((0.03, 0.035, 0.04), Finish.GLOSS, dropout=0.6)
CHROME = Material((0.62, 0.63, 0.65), Finish.GLOSS, dropout=0.35)
BRASS = Material((0.62, 0.47, 0.2), Finish.GLOSS, dropout=0.2)
GREY = Material((0.35, 0.35, 0.36), Finish.SATIN)


def textured(
    dice: Dice, kind: str, tile_m: float, finish: Finish = Finish.MATTE, dropout: float = 0.0
) -> Material:
    level = dice.uniform(0.8, 1.0)
    texture = Texture(kind, dice.randrange(1 << 20))
    return Material((level,) * 3, finish, texture, tile_m * dice.uniform(0.7, 1.4), dropout)


def white(dice: Dice, finish: Finish = Finish.SATIN) -> Material:
    level, warmth = dice.uniform(0.78, 0.95), dice.uniform(-0.01, 0.07)
    return Material((level, level - 0.35 * warmth, level - 1.3 * warmth), finish)


def paint(dice: Dice) -> Material:
    hue = dice.choice([dice.random(), dice.uniform(0.05, 0.16)])
    rgb = colorsys.hsv_to_rgb(hue, dice.uniform(0.02, 0.4), dice.uniform(0.35, 0.92))
    return Material(rgb, dice.choice([Finish.MATTE, Finish.SATIN]))


def plastic(dice: Dice) -> Material:
    rgb = colorsys.hsv_to_rgb(dice.random(), 0.9 * dice.random() ** 1.5, dice.uniform(0.1, 0.95))
    return Material(rgb, Finish.SATIN)


def wood(dice: Dice) -> Material:
    return textured(dice, "wood", 0.8, Finish.SATIN).shaded(dice.choice([1, 1, 1, 0.75, 0.5]))


def steel(dice: Dice) -> Material:
    level = dice.uniform(0.5, 0.85)
    texture = Texture("steel", dice.randrange(1 << 20))
    return Material((level,) * 3, Finish.GLOSS, texture, dice.uniform(0.8, 1.6), dropout=0.35)


def glass(dice: Dice) -> Material:
    level = dice.uniform(0.3, 0.85)
    rgb = (0.92 * level, level, level)
    return Material(rgb, Finish.GLOSS, dropout=0.7, opacity=dice.uniform(0.15, 0.8))


def fabric(dice: Dice) -> Material:
    return textured(dice, "fabric", 0.5) if dice.chance(0.6) else paint(dice)


def printed(dice: Dice, tile_m: float, finish: Finish = Finish.SATIN) -> Material:
    """A picture, a label or a screen. Few numbers, because a scene has few texture slots."""
    texture = Texture("picture", dice.randrange(1 << 20))
    return Material((0.9, 0.9, 0.9), finish, texture, tile_m)


def furniture(dice: Dice) -> Material:
    kind = dice.weighted({"wood": 9, "white": 6, "paint": 3.5, "black": 1, "steel": 0.5})
    if kind == "black":
        return BLACK.shaded(dice.uniform(1, 4))
    return {"wood": wood, "white": white, "paint": paint, "steel": steel}[kind](dice)


def appliance(dice: Dice) -> Material:
    kind = dice.weighted({"white": 5, "steel": 4, "black": 2, "paint": 0.4})
    if kind == "black":
        return dice.choice([BLACK, BLACK_GLASS]).shaded(dice.uniform(1, 2.5))
    return {"white": white, "paint": paint, "steel": steel}[kind](dice)


def hardware(dice: Dice) -> Material:
    return dice.choice([CHROME, CHROME, CHROME.shaded(1.3), BRASS, BRASS.shaded(0.4), BLACK, GREY])
