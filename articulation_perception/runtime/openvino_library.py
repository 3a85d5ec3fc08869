"""OpenVINO, set up so that it sends nothing and claims no cores."""

import sys

# Importing OpenVINO reports usage through this module, and does without when the import fails.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
import openvino.opset13  # noqa: E402
import openvino.passes  # noqa: E402

__all__ = ["cpu_config", "openvino"]


def cpu_config(precision: str, threads: int = 0) -> dict[str, object]:
    return {
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": threads,
        # Pinned threads would fight the robot's other processes for the same cores.
        "ENABLE_CPU_PINNING": False,
    }
