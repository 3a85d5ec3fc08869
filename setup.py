"""Installs the library and the command line with pip. colcon builds from CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

PACKAGE = "articulation_perception"
MANIFEST = ElementTree.parse(Path(__file__).parent / "package.xml")
# Folders of data, by the names under which they are installed.
DATA = {
    f"{PACKAGE}.definitions": "msg",
    f"{PACKAGE}.models": "models",
    f"{PACKAGE}.sample": f"{PACKAGE}/sample",
}
GPU = ["onnx>=1.23", "onnxscript>=0.7"]

setup(
    name="articulation-perception",
    version=MANIFEST.findtext("version"),
    description="Finds what opens in an RGB-D frame, and how.",
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=sorted({*find_packages(include=[f"{PACKAGE}*"]), *DATA}),
    package_dir={PACKAGE: PACKAGE, **DATA},
    package_data={name: ["*", "*/*"] for name in DATA},
    install_requires=[
        "huggingface_hub",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "openvino",
        "pillow>=9",
        "pyyaml",
        "rosbags~=0.11.9",
        "safetensors",
        "tqdm",
    ],
    extras_require={
        "gpu": GPU,
        "published": [
            *("h5py", "mujoco", "onnx", "onnxscript", "pycocotools", "scipy"),
            *("torch>=2.6", "transformers>=5"),
        ],
        "simulate": ["mujoco>=3.3", "pillow>=9.1", "scipy", "trimesh>=5"],
        # A Jetson's TensorRT comes with JetPack.
        "tensorrt": [*GPU, "tensorrt>=10.3; platform_machine == 'x86_64'"],
        "train": ["mujoco", "onnx", "onnxscript", "scipy", "torch"],
        "view": ["open3d"],
        "bench": ["onnx", "torch", "transformers>=5"],
        "dev": ["mypy", "pytest", "ruff", "types-PyYAML"],
    },
    entry_points={"console_scripts": [f"articulation-perception = {PACKAGE}.cli.main:main"]},
)
