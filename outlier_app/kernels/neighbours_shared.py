"""Reference sets by shared nearest neighbours, and the subspace outlier degree.

Rows that share a neighbour are found through reverse lists, which name, for each row, the rows
that have it as a neighbour. No table of all pairs is made.
"""

import numpy as np

from outlier_app.arrays import Floats, Ints

from .lanes import NO_ROW, empty_lists, insert
from .threads import kernel

ReverseLists = tuple[Ints, Ints]  # `rows[starts[j] : starts[j + 1]]` have row j as a neighbour


@kernel()
def subspace_degrees(
    X: Floats, alpha: float, zero_if_none: bool, queries: Floats, references: Ints
) -> Floats:
    """Each query's distance from its references' mean in the columns where they vary little."""
    width, size = X.shape[1], references.shape[1]
    degrees = np.empty(len(queries))
    means, variances = np.empty(width), np.empty(width)
    for query in range(len(queries)):
        # Measured from one of the references, equal values have a variance of exactly 0.
        origin = references[query, 0]
        total = 0.0
        for column in range(width):
            mean, variance = 0.0, 0.0
            for place in range(size):
                mean += X[references[query, place], column] - X[origin, column]
            mean /= size
            for place in range(size):
                variance += (X[references[query, place], column] - X[origin, column] - mean) ** 2
            means[column], variances[column] = mean, variance
            total += variance
        bound = alpha * total / width
        relevant, in_subspace, in_all = 0, 0.0, 0.0
        for column in range(width):
            square = (queries[query, column] - X[origin, column] - means[column]) ** 2
            in_all += square
            if variances[column] < bound or total == 0:
                relevant += 1
                in_subspace += square
        if relevant:
            degrees[query] = np.sqrt(in_subspace) / relevant
        else:
            degrees[query] = 0.0 if zero_if_none else np.sqrt(in_all) / width
    return degrees


@kernel()
def reverse_lists(neighbours: Ints, first_rows: Ints, next_rows: Ints) -> ReverseLists:
    # After the first k, duplicates have the same neighbours and tie, so only the next k + 1 can be
    # chosen. Listing the rest would take quadratic time.
    most_copies = 2 * neighbours.shape[1] + 1
    listed, n_listed = np.empty(len(neighbours), np.int64), 0
    starts = np.zeros(len(neighbours) + 1, np.int64)
    for row in first_rows:
        for _ in range(most_copies):
            listed[n_listed] = row
            n_listed += 1
            for neighbour in neighbours[row]:
                starts[neighbour] += 1
            row = next_rows[row]
            if row < 0:
                break
    for row in range(len(neighbours)):
        starts[row + 1] += starts[row]
    rows = np.empty(starts[-1], np.int64)
    for row in listed[:n_listed]:  # lists fill backwards, so `starts` ends at their starts
        for neighbour in neighbours[row]:
            starts[neighbour] -= 1
            rows[starts[neighbour]] = row
    return starts, rows


@kernel()
def reference_sets(
    X: Floats,
    reverse: ReverseLists,
    size: int,
    by_distance: bool,
    queries: Floats,
    neighbours: Ints,
    selves: Ints,
) -> Ints:
    """For each query, the `size` rows that share most of its `neighbours`, unordered.

    `selves` holds the row of X that each query is, which stays out of its set, or else NO_ROW.
    """
    starts, listed = reverse
    k, chosen = neighbours.shape[1], np.empty((len(queries), size), np.int64)
    # A row's votes are 1 more than the neighbours it shares; 0 is for rows not yet seen.
    votes, seen = np.zeros(len(X), np.int32), np.empty(len(X) + 1, np.int64)
    with_votes = np.empty(k + 2, np.int64)
    tied_squares, tied = empty_lists(1, size)
    for query in range(len(queries)):
        # If too few rows share a neighbour, the set is filled from those that win ties.
        n_seen = k if by_distance else size + 1
        for place in range(n_seen):
            seen[place] = neighbours[query, place] if by_distance else place
            votes[seen[place]] = 1
        for place in range(k):
            neighbour = neighbours[query, place]
            for entry in range(starts[neighbour], starts[neighbour + 1]):
                row = np.uint64(listed[np.uint64(entry)])
                seen[np.uint64(n_seen)] = row
                fresh = votes[row] == 0
                n_seen += fresh
                votes[row] += 1 + fresh
        if selves[query] != NO_ROW:
            votes[selves[query]] = 0

        with_votes[:] = 0
        for place in range(n_seen):
            with_votes[votes[seen[place]]] += 1
        needed, above = k + 1, 0
        while above + with_votes[needed] < size:
            above += with_votes[needed]
            needed -= 1

        tied_squares[:], tied[:] = np.inf, NO_ROW
        filled = 0
        for place in range(n_seen):
            candidate = seen[place]
            if votes[candidate] > needed:
                chosen[query, filled] = candidate
                filled += 1
            elif votes[candidate] == needed:
                square = 0.0
                for column in range(X.shape[1] if by_distance else 0):
                    square += (queries[query, column] - X[candidate, column]) ** 2
                insert(tied_squares, tied, 0, square, candidate)
            votes[candidate] = 0
        for place in range(above, size):
            chosen[query, place] = tied[0, place - above]
    return chosen
