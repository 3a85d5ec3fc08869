"""The command line, with the stand-ins as its GPU and its TensorRT."""

import sys
from importlib import import_module

from articulation_perception.cli.main import main
from articulation_perception.runtime import child, cuda
from doubles import cuda_driver, tensorrt_api

driver = cuda_driver.Driver()
cuda._library = lambda: driver
child.call = lambda module, name, **arguments: getattr(import_module(module), name)(**arguments)
sys.modules["tensorrt"] = tensorrt_api.module(driver, "10.3.0")
sys.exit(main())
