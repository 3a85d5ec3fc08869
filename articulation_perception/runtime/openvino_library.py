"""OpenVINO, imported so that it sends nothing."""

import sys

# Importing OpenVINO reports usage through this module, and does without when the import fails.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
import openvino.opset13  # noqa: E402
import openvino.passes  # noqa: E402

__all__ = ["openvino"]
