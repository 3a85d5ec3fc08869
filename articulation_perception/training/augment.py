"""Random views of a picture, and random cameras' faults."""

from dataclasses import dataclass

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH
from articulation_perception.training.samples import Sample

INPUT_SIZE = np.array([INPUT_WIDTH, INPUT_HEIGHT])


@dataclass(frozen=True, eq=False)
class View:
    """Another camera at the same place, so that labels in space stay exact."""

    turn: Floats
    """(3, 3) from the old optical frame to the new: a rotation, perhaps mirrored."""
    matrix: Floats
    homography: Floats

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.turn) < 0)

    def pixels(self, points_px: Floats) -> Floats:
        moved = points_px @ self.homography[:, :2].T + self.homography[:, 2]
        return moved[..., :2] / np.maximum(moved[..., 2:], 0.05)


def random_view(sample: Sample, rng: np.random.Generator) -> View:
    camera = sample.camera
    size_px = np.array([camera.width, camera.height])
    # The pipeline stretches any picture to the input's shape, so stretch is learnt too.
    stretch = np.exp(rng.normal(0, 0.1) + rng.choice([0, -0.29, 0.58], p=[0.74, 0.2, 0.06]))
    shape = np.array([stretch, 1 / stretch]) ** 0.5
    filling = (INPUT_SIZE / size_px / shape).max()
    closest = 1.3 if sample.exact_masks else 3.0
    low, high = ((0.95, 1.25), (0.6, 1.0), (1.2, closest))[rng.choice(3, p=[0.45, 0.17, 0.38])]
    scale = filling * shape * np.exp(rng.uniform(np.log(low), np.log(high)))

    slack_px = (size_px - INPUT_SIZE / scale) / 2
    look_px = size_px / 2 + rng.uniform(-1, 1, 2) * (np.abs(slack_px) + 0.03 * size_px)
    if sample.parts and slack_px.min() > 0 and rng.random() < 0.7:
        aim_px = sample.parts[rng.integers(len(sample.parts))].outline_px.mean(0)
        aim_px = aim_px + rng.normal(0, 0.2, 2) * INPUT_SIZE / scale
        look_px = aim_px.clip(size_px / 2 - slack_px, size_px / 2 + slack_px)

    wildness = rng.choice([0.0, 1.0, 2.2], p=[0.3, 0.5, 0.2])
    turn = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (0.17, 0.15, 0.12) * wildness)[0]
    if rng.random() < 0.5:
        turn = np.diag([-1.0, 1, 1]) @ turn
    focal_px = scale * (camera.fx, camera.fy)
    ray = turn @ camera.rays(look_px)
    center_px = INPUT_SIZE / 2 - focal_px * ray[:2] / ray[2]
    matrix = np.array([[focal_px[0], 0, center_px[0]], [0, focal_px[1], center_px[1]], [0, 0, 1]])
    source = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    return View(turn, matrix, matrix @ turn @ np.linalg.inv(source))


def with_faults(picture: Array, rng: np.random.Generator) -> Array:
    return _degraded(recolored(picture, rng), rng)


def recolored(picture: Array, rng: np.random.Generator) -> Array:
    saturation = 0.0 if rng.random() < 0.04 else rng.uniform(0.5, 1.4)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.2:
        mixing = mixing[rng.permutation(3)]
    gain = np.exp(rng.normal(0, 0.06, 3) + rng.normal(0, 0.15))
    if rng.random() < 0.15:
        gain *= rng.uniform(0.3, 0.7)
    levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.22))
    table = (255 * gain * levels + rng.normal(0, 8)).clip(0, 255).astype(np.uint8)
    return cv2.LUT(cv2.transform(picture, mixing), table[None])


def _degraded(picture: Array, rng: np.random.Generator) -> Array:
    if rng.random() < 0.25:
        sigma_x, sigma_y = rng.uniform(0.3, 1.5, 2)
        picture = cv2.GaussianBlur(picture, (0, 0), sigma_x, sigmaY=sigma_y)
    if rng.random() < 0.1:
        shake = np.zeros((9, 9), np.float32)
        dx, dy = rng.integers(-4, 5, 2).tolist()
        cv2.line(shake, (4 - dx, 4 - dy), (4 + dx, 4 + dy), 1.0)
        picture = cv2.filter2D(picture, -1, shake / shake.sum())
    if rng.random() < 0.5:
        grain = rng.integers(0, 256, picture.shape, np.uint8)
        strength = rng.uniform(0.01, 0.12)
        picture = cv2.addWeighted(picture, 1, grain, strength, -127.5 * strength)
    if rng.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
        picture = np.asarray(decoded)
    return picture
