"""Why a back end cannot serve."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import ModelError


class BackendError(ModelError):
    """A back end cannot build or run this model here."""


class AbsentError(BackendError):
    """The back end's library is not installed."""


class CudaError(BackendError):
    """The driver refused a call. Building the engines again would not help."""


class MismatchError(BackendError):
    """A back end runs, but does not reproduce the reference outputs."""


def require_finite(class_logits: Floats) -> None:
    """An overflow must not pass for a picture in which nothing opens."""
    if not np.isfinite(class_logits).all():
        raise MismatchError("the network's scores are not finite, as after an overflow")
