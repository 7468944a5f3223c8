"""Exponentials written as polynomials. Unlike the C library's, they vectorise."""

import math

import numpy as np

from outlier_app.arrays import Floats

from .threads import kernel

_TAYLOR = tuple(1 / math.factorial(power) for power in range(8, 0, -1))
_LOWEST_EXPONENT = -40.0  # below this, e^x - 1 rounds to -1
_HALVINGS = 8


@kernel(inline="always")
def exp_minus_one(exponent: float) -> float:
    """For an exponent of at most 0: a Taylor series after halving, then repeated squaring."""
    reduced = max(exponent, _LOWEST_EXPONENT) / 2**_HALVINGS
    value = 0.0
    for coefficient in _TAYLOR:
        value = (value + coefficient) * reduced
    for _ in range(_HALVINGS):
        value *= value + 2
    return value


@kernel()
def tanh(values: Floats) -> Floats:
    result = np.empty_like(values)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            below_one = exp_minus_one(-2 * abs(values[row, column]))
            result[row, column] = math.copysign(below_one / (below_one + 2), values[row, column])
    return result
