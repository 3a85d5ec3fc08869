"""The closed loop in MuJoCo: look at an object, plan, and pull. It needs MuJoCo and trimesh."""
