"""Exact posteriors where the unknown numbers are linear Gaussian, given each configuration of the states.

Each family gives one equation (child - intercept - slopes · parents) / sd ~ N(0, 1). Together they are a
least squares problem in the unknown numbers, whose QR factors hold the posterior and the evidence.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.randomness import uniforms
from webbamt.core.distributions.normal import LOG_ROOT_TAU
from webbamt.core.distributions.prediction import Categorical, Mixture, Prediction
from webbamt.core.distributions.scale import Scale
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.exact.discrete import state_grid
from webbamt.core.inference.prior import per_network, prior_cells, spread
from webbamt.core.inference.sampled.patch import normalised
from webbamt.core.network import Network

_CONFIGURATIONS = 512
_OPERATIONS = 2e9
_COARSEST_STEP = 0.25
"""In standard deviations. Rounding then changes an sd by under 0.3%."""
_MOST_TRUNCATED = 1e-4


@dataclass(frozen=True, eq=False)
class Linear:
    """With probability `weights[c]` the `labelled` nodes are `states[:, c]`, and the `numeric` ones are
    `means[c] + roots[c] @ noise`."""

    evidence: Evidence
    labelled: list[int]
    numeric: list[int]
    states: Floats
    weights: Floats
    means: Floats
    roots: Floats
    log_evidence: float

    @property
    def probabilities(self) -> dict[int, list[float]]:
        schema = self.evidence.original.schema
        return {
            node: np.bincount(states.astype(np.int64), self.weights, schema[node].size).clip(0, 1).tolist()
            for node, states in zip(self.labelled, self.states, strict=True)
        }

    @property
    def marginals(self) -> Mixture:
        """A row for each of the `numeric` nodes."""
        return _mixture(self.weights, self.means, np.linalg.norm(self.roots, axis=2))

    def draw(self, count: int, seed: int, start: int = 0) -> Floats:
        """Rows with these nodes drawn and rounded, and the other unknowns blank."""
        cells, one = self.evidence.rows(count), np.ones((count, 1))
        chosen = Categorical(self.weights[None], np.zeros(count, np.int64)).draw(
            uniforms(seed, -1, start, count)
        )
        standard = Mixture(one, 0 * one, one, Scale())
        noise = np.array([standard.draw(uniforms(seed, node, start, count)) for node in self.numeric])
        cells[self.labelled] = self.states[:, chosen.astype(np.int64)]
        for c in np.unique(chosen).astype(np.int64):
            rows = np.flatnonzero(chosen == c)
            cells[np.array(self.numeric)[:, None], rows] = (
                self.means[c, :, None] + self.roots[c] @ noise[:, rows]
            )
        for node in self.numeric:
            cells[node] = Scale.of(self.evidence.original.schema[node]).nearest(cells[node])
        return cells


def solve_linear(evidence: Evidence, part: Collection[int]) -> Linear | None:
    """For a `part` that holds its own ancestors. None unless the closed form holds for it."""
    network, known = evidence.network, evidence.known
    unknown = sorted(node for node in part if node not in known)
    labelled = [node for node in unknown if network.schema[node].categorical]
    numeric = {
        node: place for place, node in enumerate(n for n in unknown if not network.schema[n].categorical)
    }
    equations = [node for node in sorted(part) if any(n in numeric for n in (node, *network.graph[node]))]
    count, size = math.prod(network.schema[node].size for node in labelled), len(numeric)
    if (
        not numeric
        or count > _CONFIGURATIONS
        or count * len(equations) * size**2 > _OPERATIONS
        or any(node in evidence.limits for node in numeric)
        or not all(_is_linear(evidence.original, node) for node in equations)
    ):
        return None
    cells = evidence.rows(count)
    cells[labelled] = state_grid(network, labelled, {}, slice(0, count))
    cells[list(numeric)] = np.median(prior_cells(evidence.original)[list(numeric)], axis=1)[:, None]
    log_weights = np.zeros(count)
    for node in sorted(set(part) - set(equations) - set(evidence.forced)):
        log_weights += network.predict(node, cells).log_probability(cells[node])
        if node in evidence.limits:
            log_weights[evidence.limits[node][cells[node].astype(np.int64)] == 0] = -np.inf
    if log_weights.max() == -np.inf:
        raise evidence.refusal()

    # The unknowns are offsets from the numbers now in `cells`, so that large values do not cancel.
    centres, sds = np.empty((2, count, len(equations)))
    slopes, own = np.zeros((count, len(equations), size)), np.zeros((len(equations), size))
    for row, node in enumerate(equations):
        parents = cells.take(network.graph[node], axis=0)
        centres[:, row], sds[:, row] = _moments(network.conditionals[node].predict(parents))
        for place, parent in enumerate(network.graph[node]):
            if parent in numeric:
                moved, stride = parents.copy(), spread(evidence.original, parent)
                moved[place] += stride
                rise = _moments(network.conditionals[node].predict(moved))[0] - centres[:, row]
                slopes[:, row, numeric[parent]] = rise / (moved[place] - parents[place])
        if node in numeric:
            own[row, numeric[node]] = 1
        elif network.schema[node].step:
            log_weights += math.log(network.schema[node].step)
    steps = np.array([network.schema[node].step for node in equations])
    if not ((sds > 0) & (steps <= _COARSEST_STEP * sds)).all():
        return None
    design, misses = (own - slopes) / sds[..., None], ((centres - cells[equations].T) / sds)[..., None]
    q, r = np.linalg.qr(design)
    roots = np.linalg.inv(r)
    offsets = roots @ (q.mT @ misses)
    log_weights -= 0.5 * ((design @ offsets - misses) ** 2).sum(axis=(1, 2)) + np.log(sds).sum(axis=1)
    log_weights -= np.log(np.abs(np.diagonal(r, axis1=1, axis2=2))).sum(axis=1)
    weights, log_total = normalised(log_weights - (len(equations) - size) * LOG_ROOT_TAU)
    means = cells[list(numeric)].T + offsets[..., 0]
    solution = Linear(
        evidence, labelled, list(numeric), cells[labelled], weights, means, roots, float(log_total)
    )

    spreads = np.hypot(sds, np.linalg.norm(slopes @ roots, axis=2))
    predicted = _mixture(weights, centres + (slopes @ offsets)[..., 0], spreads)
    observed = [node for node in equations if node in known]
    inside = _within_bounds(network, equations, predicted) and _within_bounds(
        network, numeric, solution.marginals
    )
    possible = all(
        network.predict(node, cells[:, :1]).log_probability(cells[node, :1])[0] > -np.inf for node in observed
    )
    return solution if inside and possible else None


def _mixture(weights: Floats, means: Floats, sds: Floats) -> Mixture:
    """From [configuration, node] arrays, a row for each node."""
    return Mixture(np.tile(weights, (means.shape[1], 1)), means.T.copy(), sds.T.copy(), Scale())


def _within_bounds(network: Network, nodes: Collection[int], mixture: Mixture) -> bool:
    axes = [Scale.of(network.schema[node]).axis for node in nodes]
    lows, highs = np.array([axis.lower for axis in axes]), np.array([axis.upper for axis in axes])
    return bool((mixture.log_between(lows, highs) > -_MOST_TRUNCATED).all())


def _moments(prediction: Prediction) -> tuple[Floats, Floats]:
    """The mean and sd of each row's prediction, in the column's units; NaN unless it is one Gaussian."""
    assert isinstance(prediction, Mixture)
    values, scores = prediction.scale.values, prediction.scale.scores
    top = np.arange(len(prediction.weights)), prediction.weights.argmax(axis=1)
    slope = (values[-1] - values[0]) / (scores[-1] - scores[0])
    single = np.where((prediction.weights[top] > 1 - 1e-12) & (len(values) == 2), slope, np.nan)
    return values[0] + (prediction.means[top] - scores[0]) * single, prediction.sds[top] * single


@per_network
def _is_linear(network: Network, node: int) -> bool:
    """Whether, halfway between two draws of the numeric parents, the mean is halfway and the sd the same."""
    if any(column.absent is not None and not column.categorical for column in network.parent_columns(node)):
        return False
    if network.schema[node].categorical:
        return False
    numeric = [place for place, column in enumerate(network.parent_columns(node)) if not column.categorical]
    one = prior_cells(network).take(network.graph[node], axis=0)
    other = one.copy()
    other[numeric] = np.roll(one[numeric], 1, axis=1)
    means, sds = np.stack(
        [_moments(network.conditionals[node].predict(p)) for p in (one, (one + other) / 2, other)], 1
    )
    bend = np.abs(means[0] + means[2] - 2 * means[1])
    straight = bend <= 1e-9 * sds[1] + 1e-13 * np.abs(means).max()
    return bool((straight & (np.ptp(sds, axis=0) <= 1e-9 * sds[1]) & (sds[1] > 0)).all())
