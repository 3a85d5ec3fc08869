"""Pictures of a slanted wall, whose depth and colour any camera's view of is known exactly."""

from dataclasses import replace

import numpy as np
import pytest
from message_parts import distorted, image, info

from articulation_perception.errors import InputError
from articulation_perception.frame import Camera, Frame
from articulation_perception.streams.axes import (
    R_BODY_OPTICAL,
    rotated,
    rotation_from_xyzw,
    xyzw_from_rotation,
)
from articulation_perception.streams.framing import Picture, make_shot
from articulation_perception.streams.lens import Lens
from articulation_perception.streams.registration import register
from articulation_perception.streams.settings import CameraSettings

CAMERA = Camera(320, 240, 260.0, 255.0, 165.0, 115.0)
BARREL = [-0.2, 0.05, 0.002, -0.001, 0.0]
INNER = np.s_[20:-20, 20:-20]
# The most that the wall's depth changes from one pixel to the next.
PIXEL_STEP_M = 0.008


def wall(camera=CAMERA, T_color_camera=None):
    T = np.eye(4) if T_color_camera is None else T_color_camera
    normal, distance_m = np.array([0.4, 0.2, 1.0]), 1.5
    pixels = np.stack(np.indices((camera.height, camera.width))[::-1], axis=-1)
    rays = camera.rays(pixels) @ T[:3, :3].T
    depth_m = (distance_m - normal @ T[:3, 3]) / (rays @ normal)
    color_rgb = 128 + 100 * np.sin(8 * (rays * depth_m[..., None] + T[:3, 3]))
    return Frame(color_rgb.astype(np.uint8), depth_m.astype(np.float32), camera)


def no_tf(target, source, stamp):
    raise InputError("no TF")


def shoot(color=None, depth=None, look_up=no_tf, **settings):
    color, depth = color or color_of(wall()), depth or depth_of(wall())
    return make_shot(color, depth, CameraSettings(**settings), look_up)


def color_of(frame, topic="/rgb/image", frame_id="optical", **changes):
    message = image(frame.color_rgb, "rgb8", frame_id)
    return Picture(topic, message, "/rgb/camera_info", info(frame.camera, frame_id, **changes))


def depth_of(frame, topic="/depth/image", frame_id="optical", **changes):
    message = image(frame.depth_m, "32FC1", frame_id)
    return Picture(topic, message, "/depth/camera_info", info(frame.camera, frame_id, **changes))


def assert_shows_wall(shot, tolerance_m=PIXEL_STEP_M):
    expected = wall(shot.frame.camera)
    assert np.abs(shot.frame.depth_m - expected.depth_m)[INNER].max() < tolerance_m
    assert np.abs(shot.frame.color_rgb - expected.color_rgb.astype(int))[INNER].max() <= 3


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", BARREL),
        ("rational_polynomial", [0.4, -0.2, 0.001, -0.001, 0.02, 0.6, -0.15, 0.02]),
        ("equidistant", [0.02, 0.0, 0.0, 0.0]),
    ],
)
def test_distortion_is_undone_in_colour_and_depth(model, d):
    raw = distorted(wall(), d, fisheye=model == "equidistant")
    assert_shows_wall(shoot(color_of(raw, distortion_model=model, d=d), depth_of(raw)))
    with pytest.raises(AssertionError):
        assert_shows_wall(shoot(color_of(raw), depth_of(raw)))


def test_a_rectified_picture_goes_by_p_and_is_not_undistorted_again():
    k = info(replace(CAMERA, fx=300.0, cx=150.0)).k
    for topic, settings in (("/rgb/image_rect_color", {}), ("/rgb/image", {"rectified": "both"})):
        shot = shoot(color_of(wall(), topic, k=k, d=BARREL), **settings)
        assert shot.frame.camera == CAMERA
        assert_shows_wall(shot, 1e-6)


@pytest.mark.parametrize(
    ("topic", "settings"),
    [("/depth/image_rect", {}), ("/depth", {"camera": "oak"}), ("/depth", {"rectified": "depth"})],
)
def test_rectified_depth_beside_raw_colour(topic, settings):
    color = color_of(distorted(wall(), BARREL), "/direct/image", d=BARREL)
    assert_shows_wall(shoot(color, depth_of(wall(), topic), **settings), 1e-6)


@pytest.mark.parametrize("size", [(160, 120), (213, 160), (640, 480)])
def test_aligned_depth_at_another_resolution_needs_no_info(size):
    depth = replace(depth_of(wall(CAMERA.resized(*size))), info=None)
    assert_shows_wall(shoot(depth=depth))


def test_aligned_depth_of_another_shape_needs_its_own_info():
    depth = depth_of(wall(replace(CAMERA, width=400, cx=200.0)))
    assert_shows_wall(shoot(depth=depth))
    with pytest.raises(InputError, match="400x240, another shape than the colour's 320x240"):
        shoot(depth=replace(depth, info=None))


def test_binned_info_is_exact_and_info_of_another_size_is_scaled_with_a_caution():
    full = CAMERA.resized(640, 480)
    for binning, cautions in ((2, 0), (0, 1)):
        color = replace(color_of(wall()), info=info(full, binning_x=binning, binning_y=binning))
        shot = shoot(color)
        assert (shot.frame.camera, len(shot.cautions)) == (CAMERA, cautions)


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"k": np.zeros(9)}, "/rgb/camera_info: .* calibrated"),
        ({"width": 400}, "/rgb/image: .* info is for 400x240"),
        ({"d": BARREL, "distortion_model": "omni"}, "'omni'"),
        ({"d": [0.1, 0.2]}, "does not fit"),
        ({"d": [np.nan] * 5}, "does not fit"),
    ],
)
def test_unusable_info_is_refused(changes, text):
    with pytest.raises(InputError, match=text):
        shoot(color_of(wall(), **changes))


@pytest.mark.parametrize("size", [(212, 120), (424, 240), (848, 480)])
def test_unaligned_depth_is_registered(size):
    T_color_depth = np.eye(4)
    T_color_depth[:3] = np.c_[rotation_from_xyzw(0.03, -0.02, 0.01, 1), (0.05, -0.01, 0.02)]
    own = Camera(424, 240, 215.0, 215.0, 210.0, 121.0).resized(*size)
    depth = depth_of(distorted(wall(own, T_color_depth), BARREL), frame_id="ir_optical", d=BARREL)
    transforms = {("optical", "ir_optical"): T_color_depth}
    shot = shoot(depth=depth, look_up=lambda target, source, stamp: transforms[target, source])
    depth_m = shot.frame.depth_m[INNER]
    errors_m = (depth_m - wall().depth_m[INNER])[depth_m > 0]
    assert errors_m.size > 0.9 * depth_m.size
    assert np.abs(errors_m).max() < 2 * PIXEL_STEP_M * max(1, CAMERA.fx / own.fx)
    assert abs(errors_m.mean()) < 0.001


@pytest.mark.parametrize("shift_m", [-0.1, 0.1])
def test_registration_hides_what_is_behind_and_invents_nothing(shift_m):
    depth_m = np.full((240, 320), 2.6, np.float32)
    depth_m[:, 100:200] = 1.0
    T_color_depth = np.eye(4)
    T_color_depth[0, 3] = shift_m
    row = register(depth_m, Lens(CAMERA), T_color_depth, CAMERA)[120]
    near = np.flatnonzero(row == 1)
    assert near.tolist() == list(range(100 + round(260 * shift_m), 200 + round(260 * shift_m)))
    assert row[near[0] - 1 if shift_m > 0 else near[-1] + 1] == 0


def test_unaligned_depth_is_refused_without_tf_or_its_own_info():
    depth = depth_of(wall(), frame_id="ir_optical")
    with pytest.raises(InputError, match=r"\(depth_registration:=true\).*no TF"):
        shoot(depth=depth, camera="orbbec")
    with pytest.raises(InputError, match="for another camera, 'optical'"):
        shoot(depth=replace(depth, info=info(CAMERA)), look_up=lambda *_: np.eye(4))
    assert_shows_wall(shoot(depth=depth, depth_aligned=True))


def test_body_axes_turn_the_results_and_gravity(graph):
    color, depth = color_of(wall(), frame_id="/link"), depth_of(wall(), frame_id="link")
    shot = shoot(color, depth, lambda *_: np.eye(4), frame_axes="body", gravity_frame="odom")
    assert (shot.frame_id, shot.frame.up_camera, shot.cautions) == ("link", (0, -1, 0), ())
    door = shot.in_own_frame(graph).joints[0]
    assert (door.origin_m.tolist(), door.axis.tolist()) == ([1.5, 0.5, 0], [0, 0, -1])


def test_a_rotated_graph_keeps_its_shape(graph):
    turned = rotated(graph, R_BODY_OPTICAL)
    for before, after in zip(graph.parts + graph.bodies, turned.parts + turned.bodies, strict=True):
        expected_m = before.box.face_corners_m @ R_BODY_OPTICAL.T
        np.testing.assert_allclose(after.box.face_corners_m, expected_m)
    np.testing.assert_allclose(turned.parts[0].handle.position_m, (1.47, 0.15, 0))
    np.testing.assert_allclose(turned.parts[0].handle.direction, (0, 0, -1))


def test_quaternions_round_trip_also_at_half_turns():
    np.testing.assert_allclose(rotation_from_xyzw(0, 0, 1, 1) @ (1, 0, 0), (0, 1, 0), atol=1e-12)
    for xyzw in [*np.random.default_rng(0).normal(size=(50, 4)), *np.eye(4), (1, -1, 0, 0)]:
        back = xyzw_from_rotation(rotation_from_xyzw(*xyzw))
        assert abs(back @ xyzw) == pytest.approx(np.linalg.norm(xyzw))
