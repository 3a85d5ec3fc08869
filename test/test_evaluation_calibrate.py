from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from articulation_perception.errors import InputError
from articulation_perception.evaluation.calibrate import fit_calibration
from articulation_perception.evaluation.comparison import Errors
from articulation_perception.evaluation.matching import Find, Hit


def overconfident(graph, count):
    """Odds stated twice too steep, axis bounds half and origin bounds twice what they should be."""
    rng = np.random.default_rng(0)
    part, joint = graph.parts[0], graph.joints[0]
    finds = []
    for score_odds, side_odds in rng.normal(1, 1.5, (count, 2)):
        real, side_right = rng.logistic(size=2) < (score_odds, side_odds)
        score, side = 1 / (1 + np.exp(-2 * np.array([score_odds, side_odds])))
        axis, hinge = rng.uniform(0, 1 / 0.9, 2) * (
            2 * joint.axis_error_rad,
            joint.origin_error_m / 2,
        )
        errors = Errors(True, axis, True, hinge, None, bool(side_right), None, None)
        found = (replace(part, score=score), replace(joint, side_probability=side))
        finds.append(Hit(*found, None, errors) if real else Find(*found))
    return SimpleNamespace(finds=finds, hits=[find for find in finds if isinstance(find, Hit)])


def test_known_miscalibration_is_recovered(graph):
    fitted = fit_calibration(overconfident(graph, 4000))
    assert (fitted.score_slope, fitted.score_offset) == pytest.approx((0.5, 0), abs=0.11)
    assert fitted.opens_slope == pytest.approx(0.5, abs=0.06)
    assert (fitted.axis_error_scale, fitted.origin_error_scale) == pytest.approx((2, 0.5), rel=0.05)


def test_too_few_doors_are_refused(graph):
    with pytest.raises(InputError, match="needs 30 found doors"):
        fit_calibration(overconfident(graph, 20))
