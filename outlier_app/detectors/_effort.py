"""Limits on the iterations of fits whose cost grows with the square or cube of the columns."""

MULTIPLICATIONS = 5e10  # some seconds of matrix products
MOST_SHAPED_COLUMNS = 256  # beyond this, a full covariance for each cluster is too slow


def covariance_cost(rows: int, columns: int) -> float:
    """Multiplications to form one covariance, decompose it and measure every row under it."""
    return 2.0 * rows * columns**2 + 10.0 * columns**3


def affordable(cost: float, most: int, least: int = 1) -> int:
    """How often to repeat work of this cost. It depends on the table's size, never on a clock."""
    return min(most, max(least, int(MULTIPLICATIONS / cost)))
