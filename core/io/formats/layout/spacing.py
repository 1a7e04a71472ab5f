"""Spacing along a line: of the boxes in a layer, the arcs in a gap, and the arcs at one side of a box."""

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel


@kernel
def spread(targets: Floats, widths: Floats, low: float, high: float) -> Floats:
    """The centres nearest to `targets`, by least squares, of items in a row between `low` and `high`.

    Less the widths before it, each centre is an isotonic regression, solved by pooling adjacent violators.
    """
    count = len(targets)
    centres, shifts, starts = np.empty(count), np.empty(count), np.zeros(count + 1, np.int64)
    pools, filled = 0, 0.0
    for item in range(count):
        centres[item] = filled + widths[item] / 2
        filled += widths[item]
        shift = targets[item] - centres[item]
        while pools and shifts[pools - 1] > shift:
            pools -= 1
            share = (starts[pools + 1] - starts[pools]) / (item + 1 - starts[pools])
            shift += share * (shifts[pools] - shift)
        shifts[pools] = shift
        pools += 1
        starts[pools] = item + 1
    for pool in range(pools):
        for item in range(starts[pool], starts[pool + 1]):
            centres[item] += max(low, min(shifts[pool], high - filled))
    return centres


@kernel
def spread_groups(targets: Floats, groups: Ints, bounds: Floats, pitch: float) -> Floats:
    """`spread` for each run of one group within its `bounds[group]`, `pitch` apart or as far as will fit."""
    centres, start = np.empty(len(targets)), 0
    for end in range(1, len(targets) + 1):
        if end == len(targets) or groups[end] != groups[start]:
            low, high = bounds[groups[start], 0], bounds[groups[start], 1]
            widths = np.full(end - start, min(pitch, (high - low) / (end - start)))
            for item, centre in enumerate(spread(targets[start:end], widths, low, high)):
                centres[start + item] = centre
            start = end
    return centres
