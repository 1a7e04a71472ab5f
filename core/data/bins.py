"""Bins of about equal share for a column of numbers."""

import numpy as np

from webbamt.core.base.arrays import Floats


def cut_points(values: Floats, count: int, step: float) -> Floats:
    """The upper end of each bin but the last, so that `searchsorted(cuts, value)` is a value's bin.

    A value that would fill a bin, such as a heap of zeros, gets one to itself. No bin is empty.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= count:
        return distinct[:-1]
    heaped = counts * count >= len(values)
    rest = np.repeat(distinct[~heaped], counts[~heaped])
    parts = max(count - int(heaped.sum()), 1)
    even = rest[np.arange(1, parts) * len(rest) // parts - 1] if len(rest) >= parts else rest
    if step:
        below = distinct[:-1][heaped[1:]]
    else:
        even, below = _shortened(even, rest), np.nextafter(distinct[heaped], -np.inf)
    cuts = np.unique(np.concatenate([even, below, distinct[heaped]]))
    # A cut is dropped if no value lies between it and the one before.
    passed = np.searchsorted(distinct, cuts, side="right")
    useful = (passed > 0) & (passed < len(distinct))
    return cuts[useful & (np.diff(passed, prepend=0) > 0)]


def _shortened(cuts: Floats, values: Floats) -> Floats:
    """Unrounded cuts with no more digits than their spacing calls for, so that they read well in a label."""
    gap = np.diff(np.unique([values[0], *cuts, values[-1]])).min(initial=np.inf)
    if not np.isfinite(gap):
        return cuts
    return np.array([round(cut, 1 - int(np.floor(np.log10(gap)))) for cut in cuts.tolist()])
