"""Gradient-boosted trees on binned columns, with one ensemble for each fold.

A fold's ensemble is grown on the other folds, so every row is predicted out of sample. A split is a
64-bit mask of the bins that go right, which serves for numbers, categories and gaps alike.
"""

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Floats, Ints

from .threads import kernel

BINS = 64
GAP_BIN = BINS - 1
FOLDS = 3
LEARNING_RATE = 0.45
NOISY_ROWS = 2_000  # with fewer, one round without a gain out of sample may be chance
LEAST_GAIN = 0.008  # in the logarithm of the typical error: less changes no finding
SCREENING_ROUNDS = 2  # after these, only the columns with the most gain are tried
KEPT_COLUMNS = 7
HUBER = 2.5  # residuals are clipped at this many times their mean size
LARGEST_RATIO = 5.0  # of an absolute residual to its expected size
RIDGE = 4.0  # in rows

Bins = NDArray[np.uint8]
Masks = NDArray[np.uint64]
Positions = NDArray[np.uint32]  # unsigned: no test for negative indices


@kernel()
def boost(
    bins: Bins,
    unordered: Bools,
    columns: Ints,
    folds: Ints,
    targets: Floats,
    of_spread: bool,
    rounds: int,
    depth: int,
    leaf_rows: int,
) -> tuple[Ints, Masks, Floats, Floats, Floats]:
    """Each node's column and mask, the leaves, the rows' predictions and the columns' gains.

    With `of_spread` the targets are absolute residuals, and their logarithm is predicted.
    """
    shape = (rounds, FOLDS, 1 << depth)
    splits, masks, leaves = np.zeros(shape, np.int64), np.zeros(shape, np.uint64), np.zeros(shape)
    fitted, gradients = np.zeros((FOLDS, len(targets))), np.zeros(len(targets))
    gains, kept_gains = np.zeros(bins.shape[1]), np.zeros(bins.shape[1])
    predicted = np.zeros(len(targets))
    training = [np.flatnonzero(folds != fold).astype(np.uint32) for fold in range(FOLDS)]
    clip = np.abs(targets).mean()
    kept, best = 0, np.inf
    for done in range(rounds + 1):
        held_out = np.array([fitted[folds[row], row] for row in range(len(targets))])
        if of_spread:
            loss = _spread_loss(targets, held_out)
        else:
            clip = HUBER * np.minimum(np.abs(targets - held_out), 2 * clip).mean()
            loss = np.log(np.minimum(np.abs(targets - held_out), 6 * clip).mean() + 1e-300)
        if loss < best - LEAST_GAIN - 1 / len(targets):
            kept, best, predicted, kept_gains = done, loss, held_out, gains.copy()
        if done == rounds or done - kept > (len(targets) < NOISY_ROWS):
            break
        if done == SCREENING_ROUNDS:
            columns = columns[np.argsort(-gains[columns])[:KEPT_COLUMNS]]
        for fold in range(FOLDS):
            for row in range(len(targets)):
                if of_spread:
                    ratio = targets[row] * np.exp(-fitted[fold, row])
                    gradients[row] = min(ratio, LARGEST_RATIO) - 1
                else:
                    gradients[row] = min(max(targets[row] - fitted[fold, row], -clip), clip)
            tree = splits[done, fold], masks[done, fold], leaves[done, fold]
            reached = _grow(
                bins, unordered, columns, training[fold], gradients, leaf_rows, *tree, gains
            )
            for row in range(len(targets)):
                fitted[fold, row] += leaves[done, fold, reached[row]]
    return splits[:kept].copy(), masks[:kept].copy(), leaves[:kept].copy(), predicted, kept_gains


@kernel()
def predict(bins: Bins, folds: Ints, splits: Ints, masks: Masks, leaves: Floats) -> Floats:
    predicted, nodes = np.zeros(len(bins)), np.empty(len(bins), np.uint32)
    own_folds = folds.astype(np.uint32)
    for tree in range(len(splits)):
        # A level at a time, so that the rows' steps do not wait for one another.
        nodes.fill(1)
        for _ in range(int(np.log2(leaves.shape[2]))):
            for row in range(len(bins)):
                fold, node = own_folds[row], nodes[row]
                column = np.uint32(splits[tree, fold, node])
                side = masks[tree, fold, node] >> np.uint64(bins[row, column])
                nodes[row] = 2 * node + np.uint32(side & np.uint64(1))
        for row in range(len(bins)):
            predicted[row] += leaves[tree, own_folds[row], nodes[row] - leaves.shape[2]]
    return predicted


@kernel()
def _spread_loss(sizes: Floats, logs: Floats) -> float:
    """The exponential distribution's loss, continued so that its slope is the clipped gradient."""
    total = 0.0
    for row in range(len(sizes)):
        ratio = sizes[row] * np.exp(-logs[row])
        if ratio > LARGEST_RATIO:
            ratio = LARGEST_RATIO * (1 + np.log(ratio / LARGEST_RATIO))
        total += logs[row] + ratio
    return total / len(sizes)


@kernel()
def _grow(
    bins: Bins,
    unordered: Bools,
    columns: Ints,
    training: Positions,
    gradients: Floats,
    leaf_rows: int,
    splits: Ints,
    masks: Masks,
    leaves: Floats,
    gains: Floats,
) -> Positions:
    """One tree, a level at a time, and the leaf that each row reaches.

    Node 1 is the root, and node n has the children 2n and 2n+1.
    """
    places, width = np.zeros(len(bins), np.uint32), 1  # of the rows' nodes within their level
    tried, parents = columns.astype(np.uint32), np.zeros((0, len(columns), BINS, 2))
    left = training.copy()
    while width < len(leaves):
        # A right child's histogram is its parent's less its sibling's.
        histograms, count = np.zeros((width, len(columns), BINS, 2)), 0
        for row in training:
            left[count] = row
            count += places[row] % 2 == 0
        for row in left[:count]:
            place, gradient = places[row], gradients[row]
            for at in range(len(tried)):
                own = bins[row, tried[at]]
                histograms[place, at, own, 0] += gradient
                histograms[place, at, own, 1] += 1
        for parent in range(len(parents)):
            np.subtract(parents[parent], histograms[2 * parent], histograms[2 * parent + 1])
        for node in range(width, 2 * width):
            best = 0.0
            for at, column in enumerate(columns):
                gain, mask = _split(histograms[node - width, at], unordered[column], leaf_rows)
                if gain > best:
                    best, splits[node], masks[node] = gain, column, mask
            gains[splits[node]] += best
        level_masks, level_splits = masks[width:], splits[width:].astype(np.uint32)
        for row in range(len(bins)):
            place = places[row]
            side = level_masks[place] >> np.uint64(bins[row, level_splits[place]])
            places[row] = 2 * place + np.uint32(side & np.uint64(1))
        parents, width = histograms, 2 * width
    counts = np.zeros(len(leaves))
    for row in training:
        leaves[places[row]] += gradients[row]
        counts[places[row]] += 1
    for leaf in range(len(leaves)):
        leaves[leaf] *= LEARNING_RATE / (counts[leaf] + RIDGE)
    return places


@kernel()
def _split(histogram: Floats, unordered: bool, leaf_rows: int) -> tuple[float, np.uint64]:
    """The best gain, and its mask. Categories are first put in the order of their gradients."""
    total = count = 0.0
    for each in range(BINS):
        total += histogram[each, 0]
        count += histogram[each, 1]
    if count < 2 * leaf_rows:
        return 0.0, np.uint64(0)
    order = np.empty(0, np.int64)
    if unordered:
        means = (histogram[:, 0] + RIDGE * total / count) / (histogram[:, 1] + RIDGE)
        order = np.argsort(means)
    best, best_mask, mask = 0.0, np.uint64(0), np.uint64(0)
    part = rows = 0.0
    for place in range(BINS):
        each = order[place] if unordered else place
        mask |= np.uint64(1) << np.uint64(each)
        part += histogram[each, 0]
        rows += histogram[each, 1]
        if histogram[each, 1] and leaf_rows <= rows <= count - leaf_rows:
            # Compared before dividing, which is slow.
            lead, weight = (part * count - total * rows) ** 2, rows * (count - rows) * count
            if lead > best * weight:
                best, best_mask = lead / weight, mask
    return best, best_mask
