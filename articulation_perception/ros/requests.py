"""The service that answers for the next frame."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from articulation_perception.msg import KinematicGraph
from articulation_perception.ros.inputs import Pair
from articulation_perception.srv import Detect
from articulation_perception.streams.pairing import stamp_ns

MAX_WAITING = 32
MAX_TIMEOUT_S = 600.0


@dataclass(eq=False)
class _Request:
    made_s: float
    timeout_s: float
    not_before_ns: int
    answer: Future
    frames: int = 0

    def accepts(self, pair: Pair) -> bool:
        stamped_ns = stamp_ns(pair.color.header.stamp)
        return pair.arrived_s >= self.made_s and stamped_ns >= self.not_before_ns


class Requests:
    def __init__(self, node: Node, refusal: Callable[[], str | None]) -> None:
        """`refusal` says why no frame can be looked at now, if so."""
        self._node, self._refusal = node, refusal
        self._waiting: list[_Request] = []
        self._lock = threading.Lock()
        # In the node's own group, a waiting request would keep the pictures from coming in.
        node.create_service(
            Detect, "~/detect", self._serve, callback_group=ReentrantCallbackGroup()
        )

    def __len__(self) -> int:
        return len(self._waiting)

    def want(self, pair: Pair) -> bool:
        with self._lock:
            return any(request.accepts(pair) for request in self._waiting)

    def answer(self, pair: Pair, graph: Callable[[], KinematicGraph], frames: int) -> None:
        """Answers the requests that have now had this many frames."""
        with self._lock:
            for request in self._waiting:
                request.frames += request.accepts(pair)
        self._finish(
            lambda request: request.accepts(pair) and request.frames >= frames,
            lambda: Detect.Response(success=True, graph=graph()),
        )

    def expire(self, cause: Callable[[], str]) -> None:
        now_s = time.monotonic()
        self._finish(
            lambda request: now_s - request.made_s > request.timeout_s,
            lambda: Detect.Response(message=f"no result in time: {cause()}"),
        )

    def refuse_all(self, cause: str) -> None:
        self._finish(lambda request: True, lambda: Detect.Response(message=cause))

    async def _serve(self, request: Detect.Request, _: Detect.Response) -> Detect.Response:
        refusal = self._refusal()
        if not 0 < request.timeout <= MAX_TIMEOUT_S:
            refusal = f"timeout must be over 0 and at most {MAX_TIMEOUT_S:.0f} s"
        elif len(self) >= MAX_WAITING:
            refusal = f"{MAX_WAITING} requests are waiting already"
        if refusal:
            return Detect.Response(message=refusal)
        answer = Future(executor=self._node.executor)
        with self._lock:
            self._waiting.append(
                _Request(time.monotonic(), request.timeout, stamp_ns(request.not_before), answer)
            )
        return await answer

    def _finish(
        self, is_due: Callable[[_Request], bool], respond: Callable[[], Detect.Response]
    ) -> None:
        with self._lock:
            due = list(filter(is_due, self._waiting))
            self._waiting = [request for request in self._waiting if request not in due]
        for request in due:
            request.answer.set_result(respond())
        if due and (executor := self._node.executor):
            executor.wake()
