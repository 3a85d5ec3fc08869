"""Names for the array types used throughout."""

from typing import Any

import numpy as np  # noqa: F401 (named in a string, as NumPy 1.21 cannot subscript it)
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray["np.floating[Any]"]
