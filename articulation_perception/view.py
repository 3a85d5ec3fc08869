"""The picture as the networks see it, upright and stretched, and the way back."""

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH
from articulation_perception.frame import UP_CAMERA, Frame


class NetworkView:
    def __init__(self, frame: Frame) -> None:
        camera = frame.camera
        self._frame = frame
        self._quarter_turns = int(np.argmax(np.array(list(UP_CAMERA.values())) @ frame.up_camera))
        quarter = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
        self.R_camera_upright = np.linalg.matrix_power(quarter, self._quarter_turns)

        turn = self.R_camera_upright[:2, :2]
        size_px = np.array([camera.width, camera.height])
        input_px = np.array([INPUT_WIDTH, INPUT_HEIGHT])
        self.to_picture = turn * (size_px @ np.abs(turn) / input_px)
        """(2, 2), from steps in network pixels to steps in the picture's."""
        self._shift_px = (size_px - 1) / 2 - self.to_picture @ (input_px - 1) / 2
        to_network = np.linalg.inv(self.to_picture)
        focal_px = np.abs(to_network) @ (camera.fx, camera.fy)
        center_px = to_network @ (np.array([camera.cx, camera.cy]) - self._shift_px)
        self.intrinsics = np.concatenate([focal_px, center_px])

    def color_rgb(self) -> Array:
        picture = self._frame.color_rgb
        size = (
            (INPUT_HEIGHT, INPUT_WIDTH) if self._quarter_turns % 2 else (INPUT_WIDTH, INPUT_HEIGHT)
        )
        # Bilinear sampling skips pixels when it shrinks by more than two, and thin gaps flicker.
        shrinks_much = np.abs(self.to_picture).max() > 2
        method = cv2.INTER_AREA if shrinks_much else cv2.INTER_LINEAR
        small = cv2.resize(picture, size, interpolation=method)
        return np.ascontiguousarray(np.rot90(small, self._quarter_turns))

    def depth_m(self) -> Floats:
        """float32, and 0 where it is missing."""
        upright = np.rot90(self._frame.depth_m, self._quarter_turns).astype(np.float32)
        size = (INPUT_WIDTH, INPUT_HEIGHT)
        small = cv2.resize(upright, size, interpolation=cv2.INTER_NEAREST_EXACT)
        return np.where(np.isfinite(small) & (small > 0), small, np.float32(0))

    def pixels(self, network_px: Floats) -> Floats:
        return network_px @ self.to_picture.T + self._shift_px

    def maps_of_picture(self, network_maps: Floats) -> Floats:
        """Maps (count, rows, columns), turned as the picture is."""
        return np.ascontiguousarray(np.rot90(network_maps, -self._quarter_turns, (1, 2)))
