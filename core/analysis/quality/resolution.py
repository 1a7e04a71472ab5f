"""How finely a column's numbers are measured, which says how easily one of them is met by chance."""

import numpy as np

from webbamt.core.base.arrays import Floats

_NEAR = 3
"""The values on either side of a number that show its grid."""
_PARTS, _OFF_GRID = 20, 0.005
"""A grid is looked for in up to so many parts of the least gap. Values may miss it by this share of one."""


def nearby(values: Floats, numbers: Floats, each_side: int) -> Floats:
    """[number, neighbour]: the ascending `values` around each number. At an end, more lie on one side."""
    width = min(2 * each_side + 1, len(values))
    first = (values.searchsorted(numbers) - each_side).clip(0, len(values) - width)
    return np.asarray(values[first[:, None] + np.arange(width)])


def resolution(values: Floats, numbers: Floats, step: float) -> Floats:
    """For each number, the coarsest of the `step`, its last digit, and the grid of the `values` near it."""
    return np.maximum(np.maximum(_last_digit(numbers), step), _grid(nearby(values, numbers, _NEAR)))


def _last_digit(numbers: Floats) -> Floats:
    """The greatest power of ten that divides each: 100 for 2,500.

    A number of single precision is spelled as one, so that 13.079999923706055 is 13.08.
    """
    with np.errstate(over="ignore"):
        singles = numbers.astype(np.float32)
    texts = (
        np.format_float_scientific(single if single == number else number, trim="-").partition("e")
        for single, number in zip(singles, numbers, strict=True)
    )
    powers = [int(exponent) - len(digits.partition(".")[2]) for digits, _, exponent in texts]
    return np.where(numbers == 0, np.inf, 10.0 ** np.array(powers))


def _grid(around: Floats) -> Floats:
    """The greatest unit of which all gaps in a row are multiples, such as a sixtieth. Otherwise 0."""
    found, gaps = np.zeros(len(around)), np.diff(around)
    for parts in range(_PARTS if gaps.shape[1] == 2 * _NEAR else 0, 0, -1):
        unit = gaps.min(axis=1) / parts
        multiples = gaps / unit[:, None]
        found = np.where((abs(multiples - np.rint(multiples)) < _OFF_GRID).all(axis=1), unit, found)
    return found
