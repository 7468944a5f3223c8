"""t-SNE's affinities between neighbours, and the step of gradient descent that they pull on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Singles

from .threads import kernel

_BISECTIONS = 40
_ENTROPY_TOLERANCE = 1e-3
_MOMENTUM = 0.9
_LONGEST_STEP = 5.0


class Graph(NamedTuple):
    """Compressed sparse rows, whose weights add up to 1 for the average row."""

    starts: NDArray[np.uint32]
    others: NDArray[np.uint32]
    weights: Singles


@kernel(fastmath=True)
def affinities(squares: Singles, perplexity: float) -> Singles:
    """Gaussian shares of each row's neighbours, given their ascending squared distances."""
    shares, k = np.empty(squares.shape, np.float32), squares.shape[1]
    for row in range(len(squares)):
        nearest, low, high = squares[row, 0], 0.0, 0.0
        precision = 4 / max(squares[row, k - 1] - nearest, 1e-100)
        for _ in range(_BISECTIONS):
            total = weighted = 0.0
            for place in range(k):
                exponent = np.float32(min(precision * (squares[row, place] - nearest), 40))
                shares[row, place] = np.exp(-exponent)
                total += shares[row, place]
                weighted += shares[row, place] * exponent
            excess_entropy = np.log(total / perplexity) + weighted / total
            if abs(excess_entropy) < _ENTROPY_TOLERANCE:
                break
            low, high = (precision, high) if excess_entropy > 0 else (low, precision)
            precision = (low + high) / 2 if high else 2 * precision
        for place in range(k):
            shares[row, place] /= total
    return shares


@kernel(fastmath=True)
def descend(
    graph: Graph,
    points: Singles,
    forces: Singles,
    push: float,
    rate: float,
    velocity: Singles,
    gains: Singles,
    moved: Singles,
    start: int,
    stop: int,
) -> None:
    """Put the points from `start` to `stop` into `moved`. They repel by `push` times `forces`."""
    starts, others, weights = graph
    for point in range(start, stop):
        x, y = points[point, 0], points[point, 1]
        pull_x = pull_y = np.float32(0)
        for edge in range(starts[point], starts[point + 1]):
            across, up = x - points[others[edge], 0], y - points[others[edge], 1]
            strength = weights[edge] / (np.float32(1) + across * across + up * up)
            pull_x += strength * across
            pull_y += strength * up
        for axis in range(2):
            slope = (pull_y if axis else pull_x) - push * forces[point, axis]
            # A coordinate speeds up while it keeps going downhill, as in the original t-SNE.
            downhill = slope * velocity[point, axis] < 0
            gain = gains[point, axis] + 0.2 if downhill else gains[point, axis] * 0.8 + 0.01
            speed = _MOMENTUM * velocity[point, axis] - rate * gain * slope
            gains[point, axis] = gain
            velocity[point, axis] = min(max(speed, -_LONGEST_STEP), _LONGEST_STEP)
            moved[point, axis] = points[point, axis] + velocity[point, axis]
