"""Gradient-boosted trees on binned columns, with one ensemble for each fold.

A fold's ensemble is grown on the other folds, so every row is predicted out of sample. A split is a
64-bit mask of the bins that go right, which serves for numbers, categories and gaps alike.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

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
Ensemble = tuple[Ints, Masks, Floats]  # by tree and fold: the nodes' columns and masks, the leaves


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
) -> tuple[Ensemble, Floats, Floats]:
    """The trees, the rows' predictions and the columns' gains.

    With `of_spread` the targets are absolute residuals, and their logarithm is predicted.
    """
    shape, rows = (rounds, FOLDS, 1 << depth), len(targets)
    splits, masks, leaves = np.zeros(shape, np.int64), np.zeros(shape, np.uint64), np.zeros(shape)
    fitted, held_out = np.zeros((FOLDS, rows)), np.zeros(rows)
    gains, kept_gains = np.zeros((2, bins.shape[1]))
    spaces = (
        np.empty((1 << depth, len(columns) * BINS), np.int64),
        np.empty((3, max(rows, 2 << depth)), np.int64),
        np.empty((2, max(rows, BINS)), np.uint32),
        np.empty(BINS),
    )
    predicted = np.zeros(rows)
    kept, best, clip = 0, np.inf, _mean_miss(targets, predicted, np.inf)
    for done in range(rounds + 1):
        if of_spread:
            loss, clip = _spread_loss(targets, held_out), LARGEST_RATIO
        else:
            clip = HUBER * _mean_miss(targets, held_out, 2 * clip)
            loss = math.log(_mean_miss(targets, held_out, 6 * clip) + 1e-300)
        if loss < best - LEAST_GAIN - 1 / rows:
            kept, best, predicted, kept_gains = done, loss, held_out.copy(), gains.copy()
        if done == rounds or done - kept > (rows < NOISY_ROWS):
            break
        if done == SCREENING_ROUNDS:
            columns = columns[np.argsort(-gains[columns], kind="stable")[:KEPT_COLUMNS]]
        if done in (0, SCREENING_ROUNDS):
            tried = np.ascontiguousarray(bins[:, columns]), unordered[columns], columns
        goal = folds, targets, of_spread, clip, leaf_rows, rows.bit_length()
        trees = splits[done], masks[done], leaves[done]
        _grow(*tried, *goal, *trees, gains, fitted, held_out, *spaces)
    return (splits[:kept].copy(), masks[:kept].copy(), leaves[:kept].copy()), predicted, kept_gains


class Forest(NamedTuple):
    """The trees of several ensembles, padded to one size."""

    owners: Ints
    depths: Ints
    splits: Ints
    masks: Masks
    leaves: Floats

    @classmethod
    def of(cls, ensembles: Mapping[int, Ensemble]) -> Self:
        counts = [len(leaves) for _, _, leaves in ensembles.values()]
        depths = [leaves.shape[2].bit_length() - 1 for _, _, leaves in ensembles.values()]
        shape, start = (sum(counts), FOLDS, 1 << max(depths, default=0)), 0
        joined = np.zeros(shape, np.int64), np.zeros(shape, np.uint64), np.zeros(shape)
        for count, ensemble in zip(counts, ensembles.values(), strict=True):
            for whole, part in zip(joined, ensemble, strict=True):
                whole[start : start + count, :, : part.shape[2]] = part
            start += count
        by_tree = (np.array(each, np.int64).repeat(counts) for each in (list(ensembles), depths))
        return cls._make([*by_tree, *joined])

    def add_to(self, predicted: Floats, bins: Bins, folds: Ints) -> None:
        """Each ensemble to its owner's column. `predicted` is in column order."""
        if len(self.owners):
            own, nodes = np.ascontiguousarray(bins.T), np.empty(len(bins), np.uint32)
            starts = (folds * self.leaves.shape[2]).astype(np.uint32)
            trees = (each.reshape(len(self.owners), -1) for each in self[2:])
            _add_trees(own, starts, self.owners, self.depths, *trees, nodes, predicted.T)


# These kernels make no arrays and call no array methods, each of which takes long to compile.


@kernel()
def _add_trees(
    bins: Bins,
    starts: Positions,
    owners: Ints,
    depths: Ints,
    splits: Ints,
    masks: Masks,
    leaves: Floats,
    nodes: Positions,
    predicted: Floats,
) -> None:
    """`starts` has where the tree of each row's fold begins."""
    for tree in range(len(splits)):
        # A level at a time, so that the rows' steps do not wait for one another.
        for row in range(len(nodes)):
            nodes[row] = 1
        for _ in range(depths[tree]):
            for row in range(len(nodes)):
                node = starts[row] + nodes[row]
                side = masks[tree, node] >> np.uint64(bins[np.uint32(splits[tree, node]), row])
                nodes[row] = 2 * nodes[row] + np.uint32(side & np.uint64(1))
        owner, first = np.uint32(owners[tree]), np.uint32(1 << depths[tree])
        for row in range(len(nodes)):
            predicted[owner, row] += leaves[tree, starts[row] + nodes[row] - first]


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
def _grow(
    bins: Bins,
    unordered: Bools,
    columns: Ints,
    folds: Ints,
    targets: Floats,
    of_spread: bool,
    clip: float,
    leaf_rows: int,
    bits: int,
    splits: Ints,
    masks: Masks,
    leaves: Floats,
    gains: Floats,
    fitted: Floats,
    held_out: Floats,
    histograms: Ints,
    integers: Ints,
    positions: Positions,
    means: Floats,
) -> None:
    """A tree for each fold, a level at a time. Node n has the children 2n and 2n+1.

    A tally is one integer, with a count in its lowest `bits` and a sum of gradients above them, so
    that one addition serves for both.
    """
    tallies, totals, is_counted = integers[0], integers[1], integers[2]
    nodes, scratch = positions[0], positions[1]
    unit, low = (1 << 62 - 2 * bits) / (clip + 1e-200), (1 << bits) - 1
    for fold in range(FOLDS):
        total = 0
        for row in range(len(bins)):
            if of_spread:
                ratio = targets[row] * np.exp(-fitted[fold, row])
                gradient = (clip if ratio > clip else ratio) - 1
            else:
                miss = targets[row] - fitted[fold, row]
                gradient = clip if miss > clip else -clip if miss < -clip else miss
            tallies[row], nodes[row] = (np.int64(gradient * unit) << bits) + 1, 1
            total += tallies[row] * (folds[row] != fold)
        totals[1], is_counted[1], width = total, 1, 1
        while width < splits.shape[1]:
            for node in range(width, 2 * width):
                for at in range(len(columns) * BINS * is_counted[node]):
                    histograms[node, at] = 0
            count = 0
            for row in range(len(bins)):
                scratch[count] = row
                count += is_counted[nodes[row]] & (folds[row] != fold)
            for place in range(count):
                counted = scratch[place]
                reached, tally = nodes[counted], tallies[counted]
                for at in range(len(columns)):
                    histograms[reached, np.uint64(at * BINS + bins[counted, at])] += tally
            for node in range(width, 2 * width):
                own, parent, sibling = histograms[node], np.uint64(node // 2), np.uint64(node ^ 1)
                # The larger child is its parent less its sibling.
                for at in range(len(columns) * BINS * (1 - is_counted[node])):
                    own[at] = histograms[parent, at] - histograms[sibling, at]
                gain, splits[fold, node], masks[fold, node], right = _split(
                    own, totals[node], bits, unordered, leaf_rows, scratch, means
                )
                gains[columns[splits[fold, node]]] += gain / unit / unit
                totals[2 * node], totals[2 * node + 1] = totals[node] - right, right
                is_counted[2 * node] = totals[2 * node] & low < right & low
                is_counted[2 * node + 1] = 1 - is_counted[2 * node]
            for row in range(len(bins)):
                reached = nodes[row]
                side = masks[fold, reached] >> np.uint64(
                    bins[row, np.uint32(splits[fold, reached])]
                )
                nodes[row] = 2 * reached + np.uint32(side & np.uint64(1))
            width *= 2
        for leaf in range(width):
            tally, splits[fold, leaf] = totals[width + leaf], columns[splits[fold, leaf]]
            leaves[fold, leaf] = (tally >> bits) / unit * LEARNING_RATE / ((tally & low) + RIDGE)
        for row in range(len(bins)):
            step = leaves[fold, nodes[row] - np.uint32(width)]
            fitted[fold, row] += step
            held_out[row] += step * (folds[row] == fold)


@kernel()
def _split(
    histograms: Ints,
    tally: int,
    bits: int,
    unordered: Bools,
    leaf_rows: int,
    order: Positions,
    means: Floats,
) -> tuple[float, int, np.uint64, int]:
    """The best gain, its column and its mask, and the tally of the rows that go right.

    Categories are first put in the order of their gradients.
    """
    low = (1 << bits) - 1
    total, count = float(tally >> bits), float(tally & low)
    best, best_at, best_mask, best_tally = 0.0, 0, np.uint64(0), 0
    for at in range(len(unordered) if count >= 2 * leaf_rows else 0):
        is_unordered, start = unordered[at], np.uint64(at * BINS)
        for each in range(BINS if is_unordered else 0):  # insertion sort
            own, place = histograms[at * BINS + each], each
            mean = ((own >> bits) + RIDGE * total / count) / ((own & low) + RIDGE)
            while place > 0 and means[place - 1] > mean:
                order[place], means[place] = order[place - 1], means[place - 1]
                place -= 1
            order[place], means[place] = each, mean
        mask, right = np.uint64(0), 0
        for place in range(BINS):
            chosen = np.uint64(order[place] if is_unordered else place)
            mask |= np.uint64(1) << chosen
            right += histograms[start + chosen]
            rows = float(right & low)
            lead, weight = (right >> bits) * count - total * rows, rows * (count - rows)
            # Compared before dividing, which is slow. Of equal splits the first stays.
            if lead * lead > best * weight and leaf_rows <= rows <= count - leaf_rows:
                best = lead * lead / weight * (1 + 1e-12)
                best_at, best_mask, best_tally = at, mask, right
    return best / count if best else 0.0, best_at, best_mask, best_tally
