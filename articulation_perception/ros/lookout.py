"""The node while it is active: from the camera's topics, through the detector, to results."""

import threading
import time
import traceback
from collections.abc import Callable

from rclpy.node import Node

from articulation_perception.errors import ArticulationError
from articulation_perception.geometry.scale import unit_cautions
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming
from articulation_perception.ros.detector import Detector
from articulation_perception.ros.health import PATIENCE_S, Health, Rate
from articulation_perception.ros.inputs import Inputs, Pair
from articulation_perception.ros.mapping import Mapping
from articulation_perception.ros.outputs import Outputs, Result
from articulation_perception.ros.parameters import Settings
from articulation_perception.ros.requests import Requests
from articulation_perception.ros.worker import NewestWorker
from articulation_perception.streams.framing import Shot
from articulation_perception.streams.pairing import stamp_ns

# How long a refused frame among good ones stays in the diagnostics.
_REMEMBER_REFUSAL_S = 5.0
_SLOW_FRAME_S = 5.0


class Lookout:
    """It listens before it is started, so that a wrong topic shows while the model still loads."""

    def __init__(
        self,
        node: Node,
        settings: Callable[[], Settings],
        mapping: Mapping,
        outputs: Outputs,
        requests: Requests,
    ) -> None:
        self.results = Rate()
        self._node, self._settings = node, settings
        self._mapping, self._outputs, self._requests = mapping, outputs, requests
        self._worker: NewestWorker[Pair] = NewestWorker()
        self.inputs = Inputs(node, settings, self._offer, self._refuse)
        if mapping.fixed_frame:
            self.inputs.transforms.listen()
        self._refusals, self._refusal = Rate(), ""
        self._cautions: tuple[str, ...] = ()
        self._figures: dict[str, str] = {}
        self._began_s = self._began_segmented_s = -float("inf")
        self._segmented_color: object = None
        self._working = self._closed = False
        self._publishing = threading.Lock()

    def start(self, detector: Detector, turn: threading.Lock) -> None:
        self._worker.start(lambda pair: self._work(detector, pair), turn)

    def close(self) -> None:
        """Nothing is published after this returns."""
        self._worker.stop()
        self.inputs.close()
        with self._publishing:
            self._closed = True

    def health(self) -> Health:
        if not self._settings().continuous:
            health = Health("looking only on request")
        elif self._settings().segmented_only and self.results.quiet_s > PATIENCE_S:
            health = Health(f"segmented_only: waiting for {self.inputs.segments.topic.topic}")
        else:
            health = Health("publishing joints" if self.results.count else "waiting for a frame")
        health.problems = self.inputs.problems()
        health.cautions = [*self._cautions, *self.inputs.segments.cautions()]
        last_was_refused = self._refusals.quiet_s < self.results.quiet_s
        if self._refusals.count and last_was_refused and self.results.quiet_s > PATIENCE_S:
            health.problems = health.problems or [f"frames are refused: {self._refusal}"]
        elif self._refusals.count and self._refusals.quiet_s < _REMEMBER_REFUSAL_S:
            health.cautions.append(f"a frame was refused: {self._refusal}")
        if self._working and (busy_s := time.monotonic() - self._began_s) > _SLOW_FRAME_S:
            health.problems.append(f"one frame has been in work for {busy_s:.0f} s")
        health.figures = {
            **self.inputs.figures(),
            "results, Hz": f"{self.results.hz:.1f}",
            "results": str(self.results.count),
            "frames passed over": str(self._worker.passed_over),
            "frames refused": str(self._refusals.count),
            **self._figures,
        }
        return health

    def _offer(self, pair: Pair) -> None:
        if pair.segmentation or not self._settings().segmented_only:
            self._worker.offer(pair, urgent=bool(pair.segmentation))

    def _work(self, detector: Detector, pair: Pair) -> None:
        settings, now_s = self._settings(), time.monotonic()
        period_s = 1 / settings.max_rate_hz if settings.max_rate_hz else 0.0
        # Under a limit on the rate, plain frames must not take the turns of segmented ones.
        since_s = now_s - (self._began_segmented_s if pair.segmentation else self._began_s)
        due = settings.continuous and since_s >= period_s
        superseded = not pair.segmentation and pair.color is self._segmented_color
        if superseded or not (due or self._requests.want(pair)):
            return
        self._began_s, self._working = now_s, True
        source = f"{self.inputs.depth.topic} with depth_unit_m={settings.depth_unit_m}"
        if pair.segmentation:
            self._began_segmented_s, source = (
                now_s,
                f"{self.inputs.segments.topic.topic} on {source}",
            )
        try:
            shot = self.inputs.shot(pair)
            detector.second_opinion = settings.second_opinion
            # All that the pipeline can still refuse is a mask, or depth in an implausible unit.
            with naming(source):
                found = detector.detect(shot.frame, settings.min_score)
            detected_s = time.monotonic()
            # TF is asked last, when it has had the most time to arrive.
            result = self._mapping.update(shot, found, self.inputs.transforms.look_up)
            tracked_s = time.monotonic()
            if pair.segmentation:
                self._segmented_color = pair.color
            until_next_s = period_s + time.monotonic() - now_s
            self._publish(pair, result, until_next_s + settings.marker_lifetime_s)
            times_s = {
                "tracking": tracked_s - detected_s,
                "publishing": time.monotonic() - tracked_s,
            }
            self._note(shot, found, result.graph, {**detector.stage_times_s, **times_s})
        except ArticulationError as error:
            self._refuse(str(error))
        except Exception as error:  # No frame may stop the node.
            if repr(error) != self._refusal:
                self._node.get_logger().error(traceback.format_exc(), throttle_duration_sec=10)
            self._refuse(repr(error))
        self._working = False

    def _publish(self, pair: Pair, result: Result, marker_lifetime_s: float) -> None:
        with self._publishing:
            if not self._closed:
                message = self._outputs.publish(result, marker_lifetime_s)
                frames = 1 if result.segmented else self._mapping.frames_per_answer
                self._requests.answer(pair, message, frames)
                self._mapping.publish_scene(result)

    def _note(
        self, shot: Shot, found: Graph, graph: Graph, stage_times_s: dict[str, float]
    ) -> None:
        age_ns = self._node.get_clock().now().nanoseconds - stamp_ns(shot.stamp)
        times_s = {
            **stage_times_s,
            "processing": time.monotonic() - self._began_s,
            "stamp to result": age_ns / 1e9,
        }
        self._cautions = (*shot.cautions, *unit_cautions(shot.frame, found, "set depth_unit_m"))
        self._figures = {
            "frame": shot.frame_id,
            "parts": str(len(graph.parts)),
            **{f"{stage}, ms": f"{1000 * time_s:.0f}" for stage, time_s in times_s.items()},
        }
        self.results.tick()

    def _refuse(self, cause: str) -> None:
        self._refusal = cause
        self._refusals.tick()
