"""The settings that a resumed training run must share with its start."""

import json
from pathlib import Path
from typing import Any

from articulation_perception.errors import InputError


def keep_recipe(run_folder: Path, recipe: dict[str, Any]) -> None:
    """Note the recipe in a new run's folder, or check it against that of an old one."""
    path = run_folder / "recipe.json"
    if not path.exists():
        if run_folder.exists() and any(run_folder.iterdir()):
            raise InputError(f"{run_folder}: is not a training run; name a new or empty folder")
        run_folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(recipe, indent=2) + "\n")
    began = json.loads(path.read_bytes())
    if changed := [
        f"{name}={began.get(name)}" for name in recipe if began.get(name) != recipe[name]
    ]:
        raise InputError(
            f"{path}: this run began with {', '.join(changed)}; repeat that, or name a new folder"
        )
