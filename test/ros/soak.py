"""Streams 30 Hz at the real node, with malformed messages, a camera restart and three bag loops.

./run exec python test/ros/soak.py --minutes 10
"""

import argparse
import os
import time
from contextlib import closing
from itertools import cycle, pairwise

import numpy as np
import psutil
from articulation_perception.msg import JointArray
from rig import COLOR, DEPTH, INFO, REAL_NODE, Rig, messages_of

from articulation_perception.cli.console import say_figures
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.ros.session import keep_to_this_machine, ros_session
from articulation_perception.streams.pairing import stamp_ns

RATE_HZ = 30
_MALFORMED_EVERY = 71
_BAG_START_NS = 1_000 * 10**9


def malformed(frame):
    """Frames in which one message is wrong."""
    cases = []
    for topic, field, value in (
        (COLOR, "data", b"short"),
        (COLOR, "encoding", "bayer_rggb8"),
        (COLOR, "width", 0),
        (COLOR, "step", 1),
        (DEPTH, "height", 2**31),
        (DEPTH, "encoding", "32FC1"),
        (DEPTH, "encoding", "rgb8"),
        (DEPTH, "data", b""),
        (INFO, "k", np.zeros(9)),
        (INFO, "d", [np.nan] * 5),
    ):
        cases.append(messages_of(frame))
        setattr(cases[-1][topic], field, value)
    return cases


def soak(rig, frame, seconds):
    good, bad = messages_of(frame), cycle(malformed(frame))
    rig.result_of(good, every_s=0.2)
    process, count = psutil.Process(rig.process.pid), round(seconds * RATE_HZ)
    restart, loop = round(0.4 * count), count // 4 + 1
    sent, answered, ages_s, memory_mb, processing_s = {}, [], [], [], []

    def note(result):
        if origin := sent.get(stamp_ns(result.header.stamp)):
            answered.append(origin[0])
            ages_s.append(time.monotonic() - origin[1])

    rig.node.create_subscription(JointArray, "articulation_perception/joints", note, 50)
    due_s = time.monotonic()
    for number in range(count):
        if number == restart:
            rig.unplug()
            rig.spin(1.0)
            rig.advertise(good)
            rig.await_matches()
        # A camera that was held up drops frames, and does not send them in a burst.
        due_s = max(due_s, time.monotonic() + 0.001)
        rig.spin(due_s - time.monotonic())
        due_s += 1 / RATE_HZ
        time_ns = _BAG_START_NS + number % loop * 10**9 // RATE_HZ
        sent[time_ns] = (number, time.monotonic())
        rig.send(good if (number + 1) % _MALFORMED_EVERY else next(bad), time_ns)
        if number % RATE_HZ == 0:
            rig.results.clear()
            memory_mb.append(process.memory_info().rss / 1e6)
            if "processing, ms" in rig.status.figures:
                processing_s.append(float(rig.status.figures["processing, ms"]) / 1000)

    upsets = sorted([*range(0, count, loop), restart, count])
    _, early_mb, *_, late_mb = map(np.median, np.array_split(memory_mb, 5))
    return {
        "frames": count,
        "results": len(answered),
        "frames refused": rig.status.figures["frames refused"],
        "results after each upset": all(
            any(start <= number < end for number in answered) for start, end in pairwise(upsets)
        ),
        "longest gap, frames": int(np.diff([*answered, count]).max()),
        "memory at most, MB": round(max(memory_mb)),
        "memory growth, MB": round(late_mb - early_mb, 1),
        "processing, median, ms": round(1000 * np.median(processing_s)),
        "processing, 99th, ms": round(1000 * np.percentile(processing_s, 99)),
        "age, median, ms": round(1000 * np.median(ages_s)),
        "age, 99th, ms": round(1000 * np.percentile(ages_s, 99)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--plain-dds", action="store_true", help="without the shipped profile")
    arguments = parser.parse_args()
    keep_to_this_machine()
    if arguments.plain_dds:
        os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "DEFAULT"
    with ros_session([]), closing(Rig("/soak")) as rig:
        rig.start(REAL_NODE, threads=arguments.threads)
        figures = soak(rig, read_frame(SAMPLE_FOLDER), 60 * arguments.minutes)
    figures["passed"] = bool(
        figures["results after each upset"]
        and figures["memory growth, MB"] < 10
        and figures["age, 99th, ms"] < 2 * figures["processing, median, ms"] + 50
    )
    say_figures(figures, as_json=False)
    return not figures["passed"]


if __name__ == "__main__":
    raise SystemExit(main())
