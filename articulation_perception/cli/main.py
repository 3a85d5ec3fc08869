"""Finds the doors, drawers and lids in RGB-D frames, and how each one opens."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

from articulation_perception.cli.console import PROGRAM, report_error
from articulation_perception.cli.modules import modules_with
from articulation_perception.cli.signals import stopping_cleanly
from articulation_perception.cli.version import version
from articulation_perception.errors import ArticulationError

_EXTRA_OF_MODULE = {
    "h5py": "published",
    "mujoco": "train",
    "onnx": "train",
    "onnxscript": "train",
    "open3d": "view",
    "pycocotools": "published",
    "scipy": "train",
    "torch": "train",
    "transformers": "published",
    "trimesh": "simulate",
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = _parser().parse_args(argv)
        with stopping_cleanly():
            status: int = arguments.run_command(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ArticulationError, OSError) as error:
        report_error(error)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module in ("huggingface_hub", "openvino", "rosbags", "safetensors", "yaml"):
            report_error(f"{sys.executable} lacks {module}; install it, or activate your venv")
            return 1
        if module not in _EXTRA_OF_MODULE:
            raise
        report_error(
            f"this command needs {module}; in the project's folder, "
            f"run: pip install '.[{_EXTRA_OF_MODULE[module]}]'"
        )
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=PROGRAM, description=__doc__)
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {version()}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in modules_with("run").items():
        about = module.__doc__ or ""
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about)
        module.add_arguments(command)
        command.set_defaults(run_command=module.run)
    return parser
