"""`python -m articulation_perception.ros` is the node."""

from threading import Event
from typing import TYPE_CHECKING, NoReturn

from articulation_perception.ros import process
from articulation_perception.ros.session import ros_session

if TYPE_CHECKING:
    from articulation_perception.ros.detector import LoadDetector


def main(load_detector: "LoadDetector | None" = None) -> NoReturn:
    def serve(stop: Event) -> None:
        with ros_session():
            # Imported here, so that Ctrl-C is already handled while it loads.
            from articulation_perception.ros.node import PerceptionNode

            PerceptionNode(load_detector).spin_until(stop.is_set)

    process.run(serve)


if __name__ == "__main__":
    main()
