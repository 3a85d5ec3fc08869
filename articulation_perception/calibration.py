"""The few numbers that make one model's confidence honest."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """Fitted on labelled frames that the model was not trained on. Slopes of 1 change nothing."""

    score_slope: float = 1.0
    score_offset: float = 0.0
    """A line through the log odds of a part's score."""
    opens_slope: float = 1.0
    """The inverse temperature of the hinge edge and motion type."""
    axis_error_scale: float = 1.0
    origin_error_scale: float = 1.0
    second_opinion_below: float = 0.99
    """Not fitted. FormNet checks only joints that are less sure, and so rests in most frames."""
