"""What a slow start is waiting for, on standard error, where a launch file's log gets it too."""

import sys


def announce(text: str) -> None:
    print(f"articulation_perception: {text}", file=sys.stderr, flush=True)
