"""Natural cubic splines, which let a linear model follow a curve."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from webbamt.core.base.arrays import Floats

_KNOTS_POWER, _MAX_KNOTS = 0.3, 10
_REACH = 2.5
"""The normal score of the outer knots. A curve that is missed in the tails confounds as any other does."""


def knot_count(rows: int) -> int:
    """More than would predict best, since an effect suffers from a model's bias and hardly from its noise."""
    return int(min(round(rows**_KNOTS_POWER), _MAX_KNOTS))


@dataclass(frozen=True, eq=False)
class Spline:
    """A basis that is cubic between the `knots` and linear beyond them. With under three it is a line."""

    knots: Floats

    @classmethod
    def of(cls, values: Floats, knots: int) -> Self:
        """With knots at the quantiles of even normal scores, as far as those differ."""
        return cls(np.unique(np.quantile(values, ndtr(np.linspace(-_REACH, _REACH, knots)))))

    def __call__(self, values: Floats) -> Floats:
        """[term, ...]: the values, and a curve for each inner knot."""
        if len(self.knots) < 3:
            return values[None]
        width = self.knots[-1] - self.knots[0]
        knots = self.knots.reshape(-1, *[1] * values.ndim)
        beyond = np.maximum(values - knots, 0) / width
        cubes = beyond * beyond * beyond
        differences = (cubes[:-1] - cubes[-1]) * (width / (knots[-1] - knots[:-1]))
        return np.concatenate([(values[None] - knots[0]) / width, differences[:-1] - differences[-1]])
