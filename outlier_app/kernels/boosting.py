"""Gradient-boosted trees on binned columns, with one ensemble for each fold.

A fold's ensemble is grown on the other folds, so every row is predicted out of sample. A split is a
64-bit mask of the bins that go right, which serves for numbers, categories and gaps alike.
"""

import math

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
    shape, rows = (rounds, FOLDS, 1 << depth), np.arange(len(targets))
    splits, masks, leaves = np.zeros(shape, np.int64), np.zeros(shape, np.uint64), np.zeros(shape)
    fitted, gradients = np.zeros((FOLDS, len(rows))), np.zeros(len(rows))
    gains, kept_gains = np.zeros((2, bins.shape[1]))
    training = [np.flatnonzero(folds != fold).astype(np.uint32) for fold in range(FOLDS)]
    tried, histograms = columns.astype(np.uint32), np.empty((1 << depth, len(columns), BINS, 2))
    places, scratch = np.empty((2, max(len(rows), BINS)), np.uint32)
    predicted = np.zeros(len(rows))
    kept, best, clip = 0, np.inf, _mean_miss(targets, predicted, np.inf)
    for done in range(rounds + 1):
        held_out = fitted[folds, rows]
        if of_spread:
            loss = _spread_loss(targets, held_out)
        else:
            clip = HUBER * _mean_miss(targets, held_out, 2 * clip)
            loss = math.log(_mean_miss(targets, held_out, 6 * clip) + 1e-300)
        if loss < best - LEAST_GAIN - 1 / len(rows):
            kept, best, predicted, kept_gains = done, loss, held_out, gains.copy()
        if done == rounds or done - kept > (len(rows) < NOISY_ROWS):
            break
        if done == SCREENING_ROUNDS:
            tried = tried[np.argsort(-gains[tried], kind="stable")[:KEPT_COLUMNS]]
        for fold, own in enumerate(training):
            _fill_gradients(targets, fitted[fold], of_spread, clip, gradients)
            tree = splits[done, fold], masks[done, fold], gains, histograms, places, scratch
            _grow(bins, unordered, tried, own, gradients, leaf_rows, *tree)
            sums = np.bincount(reached := places[own], gradients[own], 1 << depth)
            counts = np.bincount(reached, minlength=1 << depth)
            leaves[done, fold] = sums * (LEARNING_RATE / (counts + RIDGE))
            fitted[fold] += leaves[done, fold].take(places[: len(rows)])
    return splits[:kept].copy(), masks[:kept].copy(), leaves[:kept].copy(), predicted, kept_gains


def predict(bins: Bins, folds: Ints, splits: Ints, masks: Masks, leaves: Floats) -> Floats:
    predicted, nodes = np.zeros(len(bins)), np.empty(len(bins), np.uint32)
    if len(splits):
        depth = leaves.shape[2].bit_length() - 1
        _add_trees(bins, folds.astype(np.uint32), splits, masks, leaves, depth, nodes, predicted)
    return predicted


# These kernels make no arrays and call no array methods, each of which takes long to compile.


@kernel()
def _add_trees(
    bins: Bins,
    folds: Positions,
    splits: Ints,
    masks: Masks,
    leaves: Floats,
    depth: int,
    nodes: Positions,
    predicted: Floats,
) -> None:
    for tree in range(len(splits)):
        # A level at a time, so that the rows' steps do not wait for one another.
        for row in range(len(bins)):
            nodes[row] = 1
        for _ in range(depth):
            for row in range(len(bins)):
                fold, node = folds[row], nodes[row]
                column = np.uint32(splits[tree, fold, node])
                side = masks[tree, fold, node] >> np.uint64(bins[row, column])
                nodes[row] = 2 * node + np.uint32(side & np.uint64(1))
        for row in range(len(bins)):
            predicted[row] += leaves[tree, folds[row], nodes[row] - leaves.shape[2]]


@kernel()
def _mean_miss(targets: Floats, predicted: Floats, most: float) -> float:
    total = 0.0
    for row in range(len(targets)):
        miss = abs(targets[row] - predicted[row])
        total += most if miss > most else miss
    return total / len(targets)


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
def _fill_gradients(
    targets: Floats, fitted: Floats, of_spread: bool, clip: float, gradients: Floats
) -> None:
    for row in range(len(targets)):
        if of_spread:
            ratio = targets[row] * np.exp(-fitted[row])
            gradients[row] = (LARGEST_RATIO if ratio > LARGEST_RATIO else ratio) - 1
        else:
            miss = targets[row] - fitted[row]
            gradients[row] = clip if miss > clip else -clip if miss < -clip else miss


@kernel()
def _grow(
    bins: Bins,
    unordered: Bools,
    columns: Positions,
    training: Positions,
    gradients: Floats,
    leaf_rows: int,
    splits: Ints,
    masks: Masks,
    gains: Floats,
    histograms: Floats,
    places: Positions,
    scratch: Positions,
) -> None:
    """One tree, a level at a time. `places` follows each row's node within its level, to a leaf.

    Node 1 is the root, and node n has the children 2n and 2n+1.
    """
    for row in range(len(bins)):
        places[row] = 0
    width = 1
    while width < len(splits):
        level, count = histograms[width:], 0
        for place in range(0, width, 2):
            for at in range(len(columns)):
                for each in range(BINS):
                    level[place, at, each, 0] = level[place, at, each, 1] = 0.0
        for row in training:
            scratch[count] = row
            count += places[row] % 2 == 0
        for left in range(count):
            row = scratch[left]
            place, gradient = places[row], gradients[row]
            for at in range(len(columns)):
                own = bins[row, columns[at]]
                level[place, at, own, 0] += gradient
                level[place, at, own, 1] += 1
        for node in range(width, 2 * width):
            best = 0.0
            for at in range(len(columns)):
                histogram = histograms[node, at]
                if node > 1 and node % 2:  # a right child is its parent less its sibling
                    parent, sibling = histograms[node // 2, at], histograms[node - 1, at]
                    for each in range(BINS):
                        for part in range(2):
                            histogram[each, part] = parent[each, part] - sibling[each, part]
                gain, mask = _split(histogram, unordered[columns[at]], leaf_rows, scratch)
                if gain > best:
                    best, splits[node], masks[node] = gain, columns[at], mask
            gains[splits[node]] += best
        for row in range(len(bins)):
            own_node = np.uint32(width + places[row])
            side = masks[own_node] >> np.uint64(bins[row, np.uint32(splits[own_node])])
            places[row] = 2 * places[row] + np.uint32(side & np.uint64(1))
        width *= 2


@kernel()
def _split(
    histogram: Floats, unordered: bool, leaf_rows: int, order: Positions
) -> tuple[float, np.uint64]:
    """The best gain, and its mask. Categories are first put in the order of their gradients."""
    total = count = 0.0
    for each in range(BINS):
        total += histogram[each, 0]
        count += histogram[each, 1]
    if count < 2 * leaf_rows:
        return 0.0, np.uint64(0)
    prior = RIDGE * total / count
    for each in range(BINS if unordered else 0):  # insertion sort
        mean, place = (histogram[each, 0] + prior) / (histogram[each, 1] + RIDGE), each
        while place > 0:
            other = order[place - 1]
            if (histogram[other, 0] + prior) / (histogram[other, 1] + RIDGE) <= mean:
                break
            order[place] = other
            place -= 1
        order[place] = each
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
