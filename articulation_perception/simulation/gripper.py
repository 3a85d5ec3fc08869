"""A compliant gripper that holds a part by one point and follows waypoints."""

import mujoco
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.joint import JointType
from articulation_perception.simulation.objects import TruePart

STIFFNESS_N_M = 500.0
MAX_FORCE_N = 40.0
MASS_KG = 3.0
SPEED_M_S = 0.15
STEP_S = 0.004
SETTLE_S = 0.5
# Dry friction and damping: N and N s/m for a slide, N m and N m s/rad for a hinge.
_JOINT_XML = {
    JointType.PRISMATIC: 'type="slide" frictionloss="5" damping="20"',
    JointType.REVOLUTE: 'type="hinge" frictionloss="0.5" damping="1"',
}
_PART_XML = """<mujoco>
  <compiler angle="radian"/>
  <option timestep="{step_s}" integrator="implicitfast"/>
  <worldbody><body>
    <joint {joint} axis="{axis}" pos="{origin}" range="0 {travel}" solreflimit="0.01 1"/>
    <geom type="box" pos="{center}" size="{half_size}" mass="{mass_kg}"/>
    <site pos="{grasp}"/>
  </body></worldbody>
</mujoco>"""


class Gripper:
    """A spring from the point that it holds to one that runs along a path."""

    def __init__(self, part: TruePart, bounds_m: Floats, grasp_m: Floats) -> None:
        """`bounds_m` is the box that holds the part's mass."""
        self._name, self._model = part.name, _model(part, bounds_m, grasp_m)
        self._data = mujoco.MjData(self._model)
        self.positions, self.places_m = [0.0], [grasp_m]
        """The part's joint and the held point, at each step so far."""
        mujoco.mj_forward(self._model, self._data)

    def follow(self, path_m: Floats) -> None:
        """Stops at the path's end or at its force limit, and holds on while the part settles."""
        along_m = np.r_[0, np.linalg.norm(np.diff(path_m, axis=0), axis=1).cumsum()]
        wanted_m = np.r_[np.arange(0, along_m[-1], SPEED_M_S * STEP_S), along_m[-1]]
        for goal_m in np.transpose([np.interp(wanted_m, along_m, column) for column in path_m.T]):
            if self._step(goal_m) > MAX_FORCE_N:
                break
        for _ in range(round(SETTLE_S / STEP_S)):
            self._step(goal_m)
        if self._data.warning.number.any():
            raise InputError(f"the simulation of {self._name} became unstable")

    def _step(self, goal_m: Floats) -> float:
        """Returns the force that the spring would have without its limit."""
        model, data, held_m = self._model, self._data, self.places_m[-1]
        force_n = STIFFNESS_N_M * (goal_m - held_m)
        wanted_n = float(np.linalg.norm(force_n))
        force_n /= max(1.0, wanted_n / MAX_FORCE_N)
        data.qfrc_applied[:] = 0
        mujoco.mj_applyFT(model, data, force_n, np.zeros(3), held_m, 1, data.qfrc_applied)
        mujoco.mj_step(model, data)
        self.positions.append(float(data.qpos[0]))
        self.places_m.append(data.site_xpos[0].copy())
        return wanted_n


def _model(part: TruePart, bounds_m: Floats, grasp_m: Floats) -> mujoco.MjModel:
    vectors = {
        "axis": part.axis,
        "origin": part.origin_m,
        "center": bounds_m.mean(axis=0),
        "half_size": np.maximum(np.ptp(bounds_m, axis=0) / 2, 0.005),
        "grasp": grasp_m,
    }
    xml = _PART_XML.format(
        step_s=STEP_S,
        joint=_JOINT_XML[part.type],
        travel=part.travel,
        mass_kg=MASS_KG,
        **{name: " ".join(map(str, vector)) for name, vector in vectors.items()},
    )
    try:
        return mujoco.MjModel.from_xml_string(xml)
    except ValueError as error:
        raise InputError(f"MuJoCo cannot simulate {part.name}: {error}") from error
