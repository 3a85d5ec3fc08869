"""Fits a model's calibration to what it found, uncalibrated, in labelled frames."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.calibration import Calibration
from articulation_perception.errors import InputError
from articulation_perception.evaluation.frames import Evaluation
from articulation_perception.evaluation.matching import Hit

MIN_CASES = 30
COVERAGE = 0.9
_SLOPES = np.geomspace(0.3, 3, 61)


def fit_calibration(evaluation: Evaluation) -> Calibration:
    finds = evaluation.finds
    hits = [hit for hit in evaluation.hits if hit.part.score >= 0.5]
    acted = [(hit.errors, hit.joint) for hit in hits if hit.joint.actionable]
    # The bounds speak of the right type and hinge edge; wrong ones have their own probabilities.
    right = [(e, joint) for e, joint in acted if e.type_right and e.side_right is not False]
    axes = [e.axis_rad / joint.axis_error_rad for e, joint in right if e.axis_rad is not None]
    origins = [e.hinge_m / joint.origin_error_m for e, joint in right if e.hinge_m is not None]
    sides = [
        (hit.joint.side_probability, hit.errors.side_right)
        for hit in hits
        if hit.errors.side_right is not None
    ]
    if (fewest := min(len(axes), len(origins), len(sides))) < MIN_CASES:
        raise InputError(
            f"calibration needs {MIN_CASES} found doors with known hinges, not {fewest}"
        )
    scores = [(find.part.score, isinstance(find, Hit)) for find in finds]
    score_slope, score_offset = _likeliest_line(np.array(scores), np.linspace(-3, 3, 61))
    opens_slope, _ = _likeliest_line(np.array(sides), np.zeros(1))
    scales = (np.quantile(ratios, COVERAGE) for ratios in (axes, origins))
    return Calibration(
        *(round(float(x), 2) for x in (score_slope, score_offset, opens_slope, *scales))
    )


def _likeliest_line(forecasts: Array, offsets: Floats) -> tuple[float, float]:
    """The slope and offset, in log odds, that best turn probabilities into their outcomes."""
    stated, happened = forecasts[:, 0].clip(1e-4, 1 - 1e-4), forecasts[:, 1]
    odds = np.log(stated / (1 - stated))
    surprise = [
        np.logaddexp(0, (1 - 2 * happened) * (slope * odds + offsets[:, None])).sum(1)
        for slope in _SLOPES
    ]
    row, column = np.unravel_index(np.argmin(surprise), (len(_SLOPES), len(offsets)))
    return float(_SLOPES[row]), float(offsets[column])
