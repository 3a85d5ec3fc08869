from types import SimpleNamespace

import numpy as np
import pytest
from message_parts import header

from articulation_perception.streams import pairing
from articulation_perception.streams.infos import info_of
from articulation_perception.streams.pairing import COLOR, DEPTH, Pairer


def play(arrivals, max_skew_s=0.05, size=1):
    """The stamps, (n, 2), of the pairs that (stream, stamp) arrivals give."""
    pairer, pairs = Pairer(max_skew_s), []
    for stream, time_s in arrivals:
        message = SimpleNamespace(header=header(time_s), data=range(size), time_s=time_s)
        if pair := pairer.add(stream, message):
            pairs.append([each.time_s for each in pair])
    return np.array(pairs).reshape(-1, 2)


def interleave(color_s, depth_s, depth_delay_s=0.0):
    arrivals = [(time_s, COLOR, time_s) for time_s in color_s]
    arrivals += [(time_s + depth_delay_s, DEPTH, time_s) for time_s in depth_s]
    return [arrival[1:] for arrival in sorted(arrivals)]


def ticks(rate_hz, seconds=3, start_s=10.0):
    return start_s + np.arange(rate_hz * seconds) / rate_hz


@pytest.mark.parametrize("delay_s", [-0.7, -0.04, 0.0, 0.04, 0.7])
def test_equal_stamps_pair_however_late_one_stream_is(delay_s):
    pairs = play(interleave(ticks(30), ticks(30), delay_s))
    np.testing.assert_array_equal(pairs, np.c_[ticks(30), ticks(30)])


@pytest.mark.parametrize("seed", range(10))
def test_a_lost_message_does_not_shift_the_later_pairs(seed):
    random = np.random.default_rng(seed)
    color_s, depth_s = (ticks(30)[(random.random(90) > 0.1) | (ticks(30) < 10.2)] for _ in range(2))
    pairs = play(interleave(color_s, depth_s, random.uniform(-0.1, 0.1)))
    assert set(pairs[:, 0]) >= set(color_s) & set(depth_s)
    assert np.abs(np.diff(pairs)).max() <= 0.05


@pytest.mark.parametrize(("color_hz", "depth_hz"), [(500, 30), (30, 500), (30, 5), (15, 15)])
def test_the_slower_stream_gets_its_nearest_partners(color_hz, depth_hz):
    color_s, depth_s = ticks(color_hz), ticks(depth_hz) + 0.0123
    pairs = play(interleave(color_s, depth_s, 0.1))
    assert len(pairs) >= 3 * min(color_hz, depth_hz) - 4
    assert np.abs(np.diff(pairs[1:])).max() <= 0.5 / max(color_hz, depth_hz) + 1e-6


def test_nothing_pairs_beyond_the_skew():
    assert not len(play(interleave(ticks(5), ticks(5) + 0.07)))
    assert len(play(interleave(ticks(5), ticks(5) + 0.07), max_skew_s=0.08)) == 15


@pytest.mark.parametrize("delay_s", [-0.2, 0.0, 0.2])
def test_every_pass_of_a_looping_bag_gives_the_same_pairs(delay_s):
    bag = interleave(ticks(30), ticks(10), delay_s)
    np.testing.assert_array_equal(play(bag * 3), np.tile(play(bag), (3, 1)))


def test_one_stamp_from_the_future_costs_only_its_own_frame():
    arrivals = interleave(ticks(30), ticks(30))
    arrivals[20] = (arrivals[20][0], 1e9)
    assert len(play(arrivals)) == 89


def test_history_is_bounded_in_time_and_in_bytes():
    late = interleave(ticks(30, seconds=4), [10.0, 13.0], depth_delay_s=5)
    assert play(late)[:, 0].tolist() == [13.0]
    assert not len(play(late, size=pairing.HISTORY_BYTES // 10))


@pytest.mark.parametrize(
    ("infos_s", "chosen"),
    [([4, 5, 6], 1), ([0], 0), ([3, 9, 1, 2], 3), ([900, 901], 1), ([], None)],
    ids=["its own", "latched", "after a jump back", "on another clock", "none"],
)
def test_a_picture_gets_the_camera_info_that_held_at_its_stamp(infos_s, chosen):
    infos = [SimpleNamespace(header=header(time_s), index=i) for i, time_s in enumerate(infos_s)]
    info = info_of(SimpleNamespace(header=header(5)), infos)
    assert (info and info.index) == chosen
