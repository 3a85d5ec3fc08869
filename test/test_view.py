import numpy as np
import pytest

from articulation_perception.frame import UP_CAMERA, Camera, Frame
from articulation_perception.view import NetworkView


@pytest.mark.parametrize("up", UP_CAMERA)
@pytest.mark.parametrize("size", [(424, 240), (640, 480), (1920, 1080)])
def test_a_spot_in_the_network_view_leads_back_to_its_pixel_and_ray(size, up):
    width, height = size
    camera = Camera(width, height, 0.9 * width, 0.8 * width, 0.48 * width, 0.53 * height)
    color = np.zeros((height, width, 3), np.uint8)
    x, y = width // 5, height // 3
    color[y - 6 : y + 7, x - 6 : x + 7] = 255
    view = NetworkView(Frame(color, np.ones((height, width), np.float32), camera, UP_CAMERA[up]))

    seen = view.color_rgb()[..., 0].astype(float)
    spot_px = (np.indices(seen.shape) * seen).sum((1, 2))[::-1] / seen.sum()
    assert view.pixels(spot_px) == pytest.approx([x, y], abs=0.2)
    ray = np.append((spot_px - view.intrinsics[2:]) / view.intrinsics[:2], 1)
    assert view.R_camera_upright @ ray == pytest.approx(camera.rays(np.array([x, y])), abs=1e-3)
    assert view.R_camera_upright @ UP_CAMERA["top"] == pytest.approx(UP_CAMERA[up])

    turned = view.maps_of_picture(seen[None])[0]
    assert turned[turned.shape[0] // 3, turned.shape[1] // 5] == 255
