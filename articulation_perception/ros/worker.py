"""The thread that works on the newest frame."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

Job = TypeVar("Job")


class NewestWorker(Generic[Job]):
    """Holds at most one waiting job of each kind, urgent or not: a new one takes its place."""

    def __init__(self) -> None:
        self.passed_over = 0
        self._waiting: dict[bool, Job] = {}
        self._stopped = False
        self._changed = threading.Condition()

    def start(self, work: Callable[[Job], None], turn: AbstractContextManager) -> None:
        """It holds `turn` while it lives, so it begins only once an earlier worker has finished."""
        # Not a daemon: Python must not exit under a running network.
        threading.Thread(target=self._run, args=(work, turn), daemon=False).start()

    def offer(self, job: Job, urgent: bool = False) -> None:
        with self._changed:
            self.passed_over += urgent in self._waiting
            self._waiting[urgent] = job
            self._changed.notify()

    def stop(self) -> None:
        """Does not wait for the job in hand."""
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def _run(self, work: Callable[[Job], None], turn: AbstractContextManager) -> None:
        with turn:
            while (job := self._take()) is not None:
                work(job)

    def _take(self) -> Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._waiting)
            return None if self._stopped else self._waiting.pop(max(self._waiting))
