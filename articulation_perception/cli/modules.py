"""Finds the commands: each is a module here, with a docstring, `add_arguments` and `run`."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType


def modules_with(function: str) -> dict[str, ModuleType]:
    """By command name: `train_formnet.py` is train-formnet, and `import_.py` is import."""
    names = (found.name for found in iter_modules([str(Path(__file__).parent)]))
    modules = {name: import_module(f"{__package__}.{name}") for name in names}
    return {
        name.rstrip("_").replace("_", "-"): module
        for name, module in modules.items()
        if hasattr(module, function)
    }
