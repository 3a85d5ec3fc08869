"""`python -m articulation_perception.ros` is the node."""

import gc
from threading import Event
from typing import TYPE_CHECKING, NoReturn

from articulation_perception.ros import process
from articulation_perception.ros.session import environment_error, ros_session

if TYPE_CHECKING:
    from articulation_perception.ros.detector import LoadDetector

# Python 3.13's default. One result's messages would set off the older 700 before they are sent.
_GC_THRESHOLD = 2000


def main(load_detector: "LoadDetector | None" = None) -> NoReturn:
    def serve(stop: Event) -> None:
        with ros_session():
            try:
                # Imported here, so that Ctrl-C is already handled while it loads.
                from articulation_perception.ros.node import PerceptionNode
            except ImportError as error:
                raise environment_error(error) from error
            PerceptionNode(load_detector).spin_until(stop.is_set)

    gc.set_threshold(_GC_THRESHOLD)
    process.run(serve)


if __name__ == "__main__":
    main()
