"""Statistics along series that lie end to end in one array, each from its entry in `starts`."""

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import kernel

MOST_BLOCKS = 65  # a longer window takes the median of the means of blocks
SLACK, MOST_STEP = 1.5, 3.5  # of a cumulative sum, in standard deviations
SETTLING = 5  # the points that give a first level, where the forecast is less sure than the noise
CLIP = 2.5  # in mean sizes
NORMAL_SIZE = 0.78  # the mean of the clipped sizes of standard normal values


@kernel()
def running_median(values: Floats, starts: Ints, window: int, extrapolate: bool) -> Floats:
    """Centred. Near an end it continues its slope, or else stays level."""
    medians = np.empty(len(values))
    for series in range(len(starts) - 1):
        first, count = starts[series], starts[series + 1] - starts[series]
        if count == 0:
            continue
        span = min(window, max(2 * count // 3, min(count, 5)))
        block = -(-span // MOST_BLOCKS)
        means = np.zeros(count // block)
        for at in range(len(means) * block):
            means[at // block] += values[first + at] / block
        half = (min(span // block, len(means)) - 1) // 2
        inner = _full_windows(means, 2 * half + 1)
        last = len(inner) - 1
        reach = min(max(half, 1), last) * extrapolate
        before = (inner[reach] - inner[0]) / max(reach, 1)
        after = (inner[last] - inner[last - reach]) / max(reach, 1)
        for at in range(count):
            place = (at - (block - 1) / 2) / block - half
            if place <= 0:
                medians[first + at] = inner[0] + before * place
            elif place >= last:
                medians[first + at] = inner[last] + after * (place - last)
            else:
                low = int(place)
                medians[first + at] = inner[low] + (place - low) * (inner[low + 1] - inner[low])
    return medians


@kernel()
def _full_windows(values: Floats, window: int) -> Floats:
    medians, ordered = np.empty(len(values) - window + 1), np.full(window, np.inf)
    for at in range(len(values)):
        leaving, entering, place = np.inf if at < window else values[at - window], values[at], 0
        for other in range(window):
            place += ordered[other] < leaving
        while place > 0 and ordered[place - 1] > entering:
            ordered[place] = ordered[place - 1]
            place -= 1
        while place < window - 1 and ordered[place + 1] < entering:
            ordered[place] = ordered[place + 1]
            place += 1
        ordered[place] = entering
        if at >= window - 1:
            medians[at - window + 1] = ordered[window // 2]
    return medians


@kernel()
def differences(values: Floats, starts: Ints, lag: int) -> Floats:
    found = np.empty(len(values))
    for series in range(len(starts) - 1):
        own, into = values[starts[series] : starts[series + 1]], found[starts[series] :]
        for at in range(len(own)):
            into[at] = own[at] - own[at - lag] if at >= lag else np.nan
    return found


@kernel()
def window_means(values: Floats, starts: Ints, width: int) -> Floats:
    """Of the `width` values from each one on; NaN where its series ends sooner."""
    means = np.full(len(values), np.nan)
    for series in range(len(starts) - 1):
        first, total = starts[series], 0.0
        for at in range(first, starts[series + 1]):
            total += values[at]
            if at - first >= width - 1:
                means[at - width + 1] = total / width
                total -= values[at - width + 1]
    return means


@kernel(fastmath={"reassoc"})
def spreads(values: Floats, starts: Ints) -> Floats:
    """Each series' standard deviation about zero, from its clipped sizes. NaN is passed over."""
    found = np.zeros(len(starts) - 1)
    for series in range(len(found)):
        own, size = values[starts[series] : starts[series + 1]], np.inf
        for _ in range(40):
            total = count = 0.0
            for at in range(len(own)):
                known = own[at] == own[at]
                total += min(abs(own[at]), CLIP * size) if known else 0.0
                count += known
            earlier, size = size, total / max(count, 1)
            if size >= 0.98 * earlier:
                break
        found[series] = size / NORMAL_SIZE
    return found


@kernel()
def best_stretch(values: Floats, start: int, stop: int, low: int, high: int) -> tuple[int, int]:
    """The stretch within `low` and `high`, near the given one, that stands highest above zero.

    Values count by how far they exceed half of the stretch's mean, and it settles in a few rounds.
    """
    for _ in range(4):
        half = 0.0
        for at in range(start, stop):  # `mean` would load much of SciPy with this kernel
            half += values[at]
        half = half / (stop - start) / 2
        peak = start
        total = best = 0.0
        for at in range(start, stop):  # the end of the best stretch inside
            total = max(total, 0.0) + values[at] - half
            if total > best:
                best, peak = total, at
        ends = [peak, peak]
        for side in range(2):
            total = best = 0.0
            for at in range(peak + 1, high) if side else range(peak - 1, low - 1, -1):
                total += min(values[at], 4 * half) - half
                if total > best:
                    best, ends[side] = total, at
                elif total < best - half * (2 + (stop - start) / 2):
                    break
        start, stop = ends[0], ends[1] + 1
    return start, stop


@kernel()
def _median_of_few(values: Floats) -> float:
    """By counting: `np.median` takes over a second to compile."""
    lower = upper = np.nan
    for value in values:
        below = through = 0
        for other in values:
            below += other < value
            through += other <= value
        lower = value if below <= (len(values) - 1) // 2 < through else lower
        upper = value if below <= len(values) // 2 < through else upper
    return (lower + upper) / 2


@kernel()
def follow(misses: Floats, spreads: Floats, doubts: Floats, starts: Ints) -> Floats:
    """A Kalman filter for a forecast's error, and a cumulative sum of what departs from it.

    `doubts` is that error's variance without the filter, which grows along a series. Each point
    depends on earlier ones alone. The rows are the error, the point's standardised departure, and
    the sum with its sign, which is 0 between runs.
    """
    found = np.zeros((3, len(misses)))
    for series in range(len(starts) - 1):
        error = variance = doubt = total = 0.0
        for at in range(starts[series], starts[series + 1]):
            variance, doubt = variance + max(doubts[at] - doubt, 0.0), doubts[at]
            seen = at - starts[series] + 1
            if seen <= SETTLING and doubts[starts[series]] > spreads[starts[series]] ** 2:
                error = _median_of_few(misses[starts[series] : at + 1])
                variance = spreads[at] ** 2 / 2
                continue
            both = max(variance + spreads[at] ** 2, 1e-300)
            standard = (misses[at] - error) / np.sqrt(both)
            before = abs(total) if total * standard > abs(total) / 2 else 0.0
            total = np.sign(standard) * max(before + min(abs(standard), MOST_STEP) - SLACK, 0.0)
            found[0, at], found[1, at], found[2, at] = error, standard, total
            if abs(total) < SLACK:  # or the filter would follow the run
                error += variance / both * (misses[at] - error)
                variance *= 1 - variance / both
    return found
