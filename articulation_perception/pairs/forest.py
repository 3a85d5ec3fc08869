"""The most probable forest over directed pair scores, by Chu, Liu and Edmonds's method."""

import numpy as np

from articulation_perception.arrays import Array, Floats


def best_forest(log_odds: Floats) -> Array:
    """Each part's parent, or -1. Entry [child, parent] counts against the child being a root."""
    scores = np.pad(log_odds.astype(float), ((1, 0), (1, 0)))
    np.fill_diagonal(scores, -np.inf)
    return _arborescence(scores)[1:] - 1


def _arborescence(scores: Floats) -> Array:
    """Node 0 is the root. A cycle of best parents is shrunk to one node, and broken afterwards."""
    parents = scores.argmax(1)
    parents[0] = 0
    reached = parents
    for _ in range(len(parents).bit_length()):
        reached = reached[reached]
    if not reached.any():
        return parents
    chain = [reached.max()]
    while parents[chain[-1]] != chain[0]:
        chain.append(parents[chain[-1]])
    cycle = np.array(chain)
    rest = np.setdiff1d(np.arange(len(scores)), cycle)
    entering = scores[np.ix_(cycle, rest)] - scores[cycle, parents[cycle]][:, None]
    leaving = scores[np.ix_(rest, cycle)]
    shrunk = np.full((len(rest) + 1,) * 2, -np.inf)
    shrunk[:-1, :-1] = scores[np.ix_(rest, rest)]
    shrunk[-1, :-1], shrunk[:-1, -1] = entering.max(0), leaving.max(1)
    *outer, source = _arborescence(shrunk)
    for row, parent in enumerate(outer):
        parents[rest[row]] = cycle[leaving[row].argmax()] if parent == len(rest) else rest[parent]
    parents[cycle[entering[:, source].argmax()]] = rest[source]
    return parents
