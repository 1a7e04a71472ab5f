"""The figures of a marginal that get a range: each state's probability, or a mean and the share absent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.data.schema import Column
from webbamt.core.data.values import to_cell
from webbamt.core.inference.marginals import Marginal
from webbamt.core.inference.posterior import Posterior
from webbamt.core.inference.question import StateMarginal


class Figures(NamedTuple):
    """A mean is NaN where no value applies. The standard `error` is as in a marginal."""

    values: Floats
    error: float
    rough: bool = False
    """Whether the values may be off by more than that."""

    @classmethod
    def of_marginal(cls, column: Column, marginal: Marginal) -> "Figures":
        if isinstance(marginal, StateMarginal):
            return cls(np.array(list(marginal.probabilities.values())), marginal.error)
        return cls(np.array([to_cell(column, marginal.mean), marginal.not_applicable]), marginal.error)

    @classmethod
    def of_posterior(cls, posterior: Posterior, targets: Sequence[int]) -> dict[int, "Figures"]:
        schema, marginals = posterior.evidence.original.schema, posterior.marginals(targets)
        return {node: cls.of_marginal(schema[node], marginals[node]) for node in targets}

    @classmethod
    def of_draws(cls, column: Column, draws: Floats, weights: Floats) -> "Figures":
        """The rows of `draws[row, draw]` are independent, and their `weights` sum to 1."""
        rows, size = draws.shape
        if column.categorical:
            places = draws.astype(np.int64) + column.size * np.arange(rows)[:, None]
            shares = np.bincount(places.ravel(), minlength=rows * column.size).reshape(rows, -1) / size
            means = weights @ shares
            return cls(means.clip(0, 1), float(np.sqrt(weights**2 @ (shares - means) ** 2).max()))
        applies = draws != column.absent
        counts, sums = applies.sum(axis=1), np.where(applies, draws, 0).sum(axis=1)
        if not (total := weights @ counts):
            return cls(np.array([np.nan, 1]), 0.0)
        mean, absent = weights @ sums / total, weights @ (1 - counts / size)
        return cls(np.array([mean, absent]), float(np.linalg.norm(weights * (sums - mean * counts)) / total))
