"""Where the project's files are, in a checkout or in colcon's install space."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def share_folder() -> Path | None:
    """The folder of package.xml and msg/. A copy that pip installed has none."""
    shares = [prefix / "share" / PACKAGE.name for prefix in PACKAGE.parents]
    return next((f for f in (PACKAGE.parent, *shares) if (f / "package.xml").is_file()), None)
