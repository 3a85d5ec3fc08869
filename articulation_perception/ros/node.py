"""The managed node."""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, State, TransitionCallbackReturn

from articulation_perception.pipeline import Pipeline
from articulation_perception.ros.detector import Detector, LoadDetector
from articulation_perception.ros.health import Health, Reporter
from articulation_perception.ros.lookout import Lookout
from articulation_perception.ros.mapping import Mapping
from articulation_perception.ros.outputs import Outputs
from articulation_perception.ros.parameters import Settings, declare_settings
from articulation_perception.ros.requests import Requests
from articulation_perception.ros.session import environment_error

NODE_NAME = "articulation_perception"

_TICK_S = 0.2


class PerceptionNode(LifecycleNode):
    """Configuring loads the model; activating subscribes to the camera."""

    def __init__(
        self, load_detector: LoadDetector | None = None, name: str = NODE_NAME, **options: Any
    ) -> None:
        super().__init__(name, **options)
        self.settings = declare_settings(self, self._set_settings, Settings)
        self.lookout: Lookout | None = None
        self._load_detector: LoadDetector = load_detector or Pipeline
        self._detector: Detector | None = None
        # A frame from before a deactivation may still be in the detector.
        self._detector_turn = threading.Lock()
        self._active = False
        self._load_failure: Exception | None = None
        self._outputs = Outputs(self)
        self._mapping = Mapping(self, self.settings)
        self._requests = Requests(self, lambda: None if self._active else self.health().summary)
        self._reporter = Reporter(self)
        # Simulated time may stand still, and then the reason for the silence matters most.
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._loader: threading.Thread | None = None
        if self.settings.autostart:
            self._open_lookout()
            self._loader = threading.Thread(target=self._load, daemon=True)
            self._loader.start()

    def spin_until(self, is_done: Callable[[], bool]) -> Health:
        """Serves, shuts down, and says how it last was. Raises if it cannot start by itself."""
        executor = SingleThreadedExecutor(context=self.context)
        executor.add_node(self)
        try:
            while not is_done():
                try:
                    executor.spin_once()
                except rclpy_implementation.RCLError as error:
                    # rclpy raises this for a lifecycle transition that the state does not allow.
                    self.get_logger().error(str(error))
            return self.health()
        finally:
            self._close_lookout()
            executor.shutdown(timeout_sec=0)
            self.destroy_node()
            # rclpy forgets this, and it keeps the DDS participant and its shared memory alive.
            self._state_machine.destroy_when_not_in_use()

    def health(self) -> Health:
        health = self.lookout.health() if self.lookout else Health("")
        if self._loader:
            health.summary = f"loading the model {self.settings.model}"
        elif not self._active:
            health.summary = "not active: configure and activate the node, or set autostart"
        if detector := self._detector:
            health.figures |= {
                "back end": detector.backend,
                "back end, why": detector.backend_reason,
            }
        if self._load_failure:
            health.problems.insert(0, str(self._load_failure))
        return health

    def on_configure(self, state: State) -> TransitionCallbackReturn:
        if self._loader:
            self._loader.join()
        elif self._detector is None:
            self._load()
        return _outcome(self._detector is not None)

    def on_activate(self, state: State) -> TransitionCallbackReturn:
        assert self._detector is not None
        self._open_lookout().start(self._detector, self._detector_turn)
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: State) -> TransitionCallbackReturn:
        self._close_lookout()
        self._requests.refuse_all("the node was deactivated")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: State) -> TransitionCallbackReturn:
        self._detector = None
        return self.on_deactivate(state)

    def on_shutdown(self, state: State) -> TransitionCallbackReturn:
        self._loader = None
        return self.on_cleanup(state)

    def _set_settings(self, settings: Settings) -> None:
        self.settings = settings

    def _load(self) -> None:
        settings = self.settings
        try:
            detector = self._load_detector(
                settings.model, settings.threads, backend=settings.backend
            )
            self.get_logger().info(f"back end {detector.backend}: {detector.backend_reason}")
            self._detector, self._load_failure = detector, None
        except ImportError as error:
            self._load_failure = environment_error(error)
        except Exception as error:  # It is reported from the executor's thread.
            self._load_failure = error

    def _open_lookout(self) -> Lookout:
        if self.lookout is None:
            self.lookout = Lookout(
                self, lambda: self.settings, self._mapping, self._outputs, self._requests
            )
        return self.lookout

    def _close_lookout(self) -> None:
        if self.lookout:
            self.lookout.close()
        self.lookout, self._active = None, False

    def _tick(self) -> None:
        if self._loader and not self._loader.is_alive():
            self._loader = None
            if self._load_failure:
                raise self._load_failure
            self.trigger_configure()
            self.trigger_activate()
        if self.lookout:
            self.lookout.inputs.follow()
        self._mapping.tick()
        health = self.health()
        self._requests.expire(lambda: health.line)
        self._reporter.report(health)


def _outcome(succeeded: bool) -> TransitionCallbackReturn:
    return TransitionCallbackReturn.SUCCESS if succeeded else TransitionCallbackReturn.FAILURE
