"""What a real camera would make of an exact render."""

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.frame import Camera

MAX_RANGE_M = 8.0


def _smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cell_px: float) -> Array:
    """Noise of about unit spread, in bumps of this size."""
    cells = rng.standard_normal(
        (int(shape[0] / cell_px) + 2, int(shape[1] / cell_px) + 2), np.float32
    )
    return cv2.resize(cells, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def develop(
    rng: np.random.Generator, color_rgb: Array, depth_m: Array, sheen: Array, brightness: float
) -> Array:
    """Add what the rasteriser lacks: shade in hollows, uneven light, reflections and exposure.

    `sheen` is how much of the room each pixel's surface mirrors, from 0 to 1.
    """
    size = depth_m.shape[::-1]
    # Inverse depth is linear across a plane, so only creases and steps differ from their blur.
    inverse = 1 / depth_m[::2, ::2]
    shade = np.ones_like(inverse)
    for window, reach_m in ((5, 0.03), (17, 0.1), (49, 0.3)):
        blurred = cv2.blur(cv2.blur(inverse, (window, window)), (window, window))
        behind_m = np.maximum(1 / inverse - 1 / blurred, 0)
        shade *= 1 - rng.uniform(0.04, 0.22) * behind_m / (behind_m + 0.3 * reach_m)
    shade *= 1 + rng.uniform(0.02, 0.1) * _smooth_noise(rng, shade.shape, 170)
    shade *= 1 + rng.uniform(0, 0.008) * _smooth_noise(rng, shade.shape, 18)
    grey = np.maximum(color_rgb[::8, ::8].mean(axis=2) * shade[::4, ::4] / 255, 0.01)
    # Highlights may burn out, but not so far that white fronts lose their edges.
    most = rng.uniform(0.88, 1.05) / np.percentile(grey, 96)
    shade *= float(min((brightness / grey.mean()) ** 0.75, most, 2.3))
    gains = cv2.cvtColor(cv2.resize(shade, size), cv2.COLOR_GRAY2RGB)

    streaks = cv2.resize(
        rng.standard_normal((4, 9), np.float32), size, interpolation=cv2.INTER_CUBIC
    )
    glare = cv2.convertScaleAbs(np.maximum(streaks + 0.4, 0) * sheen, alpha=rng.uniform(5, 40))
    exposed = cv2.add(
        cv2.multiply(color_rgb, gains, dtype=cv2.CV_8U), cv2.cvtColor(glare, cv2.COLOR_GRAY2RGB)
    )
    levels = np.linspace(0, 1, 256)
    curve = levels + rng.uniform(0, 0.6) * (levels**2 * (3 - 2 * levels) - levels)
    return cv2.LUT(exposed, np.rint(255 * curve).astype(np.uint8))


def measure_depth(
    rng: np.random.Generator, depth_m: Array, dropout: Array, camera: Camera, stereo: bool
) -> Array:
    """Noisy uint16 millimetres, 0 where missing. `dropout` is each pixel's `Material.dropout`.

    Both kinds of camera measure disparity, so errors and steps grow with the square of depth.
    """
    shape = depth_m.shape
    inverse: Array = 1 / depth_m
    fine, blobs = _smooth_noise(rng, shape, 2.5), _smooth_noise(rng, shape, rng.uniform(12, 50))
    baseline_m = rng.uniform(0.05, 0.095) if stereo else 0.075
    missing = _shadows(inverse * np.float32(camera.fx * baseline_m * rng.uniform(0.3, 1)), rng)

    # The slope of log depth, per radian of view, is the tangent of the angle of incidence.
    slope: Array = cv2.magnitude(cv2.Sobel(inverse, -1, 1, 0), cv2.Sobel(inverse, -1, 0, 1))
    slope *= depth_m * np.float32(camera.fx / 8)
    missing |= slope * (1 + 0.35 * fine) > rng.uniform(5, 25)
    severity = np.float32(rng.uniform(0.2, 1.7))
    missing |= 0.65 + 0.2 * blobs + 0.03 * fine < dropout * severity
    missing |= depth_m > MAX_RANGE_M

    # Edges wander by a pixel or two, and a matching window smears small steps.
    columns, rows = np.meshgrid(*(np.arange(n, dtype=np.float32) for n in shape[::-1]), sparse=True)
    wander = _smooth_noise(rng, shape, 5) * np.float32(rng.uniform(0.3, 1.0))
    inverse = cv2.remap(
        inverse,
        columns + wander,
        rows + wander[::-1],
        cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    smeared = cv2.blur(inverse, (5, 5) if stereo else (3, 3))
    inverse = np.where(np.abs(smeared - inverse) < 0.02 * inverse, smeared, inverse)
    # Errors in inverse depth: 0.003 is 3 mm at 1 m, and 12 mm at 2 m.
    if stereo:
        waves = _smooth_noise(rng, shape, rng.uniform(7, 20))
        error, step = np.float32(rng.uniform(0.0015, 0.0045)) * (waves + 0.35 * fine), 0.001
    else:
        error, step = np.float32(rng.uniform(0.0006, 0.0014)) * (fine + 0.4 * wander), 0.00285
    steps = np.maximum(
        np.rint((inverse + error * (1 + dropout)) / step), 1 / (step * 2 * MAX_RANGE_M)
    )
    depth_mm = np.rint(1000 / step / steps).astype(np.uint16)
    depth_mm[missing] = 0
    return depth_mm


def _shadows(disparity_px: Array, rng: np.random.Generator) -> Array:
    """The pixels that a projector or second camera, on one side or the other, cannot see."""
    side = slice(None, None, rng.choice([-1, 1]))
    there = np.arange(disparity_px.shape[1], dtype=np.float32) + disparity_px[:, side]
    return (np.maximum.accumulate(there, axis=1) > there + 1)[:, side]
