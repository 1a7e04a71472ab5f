"""Exact functions of other columns. No draw would hit an observed result, so an input is solved for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.distributions.prediction import Mixture, Prediction
from webbamt.core.distributions.scale import round_all
from webbamt.core.inference.prior import per_network, prior_cells, spread
from webbamt.core.network import Network

_SECANT_STEPS = 12

Gather: TypeAlias = Callable[[tuple[int, ...]], Floats]
"""The cells of some nodes, as [node, particle]."""


@dataclass(frozen=True, eq=False)
class Formulas:
    """The `nodes` whose likeliest component is a point that can be solved for its inputs, parents first."""

    network: Network
    nodes: tuple[int, ...]

    def inputs(self, cells: Floats) -> dict[int, Ints]:
        """For each node to solve for, the observed formula that settles it in each row, or -1.

        That node is the formula's last unknown input, so that the others are drawn before it.
        """
        network, order = self.network, np.array(self.network.order)
        places = np.argsort(order)
        last: dict[int, Ints] = {}
        solved: dict[int, Ints] = {}
        for node in self.nodes:
            latest = [np.where(np.isnan(cells[p]), last.get(p, places[p]), -1) for p in network.graph[node]]
            last[node] = np.max(latest, axis=0)
            pending = (
                (last[node] >= 0) & ~np.isnan(cells[node]) & (cells[node] != network.schema[node].absent)
            )
            for place in np.unique(last[node][pending]):
                if not network.schema[order[place]].categorical:
                    results = solved.setdefault(int(order[place]), np.full(cells.shape[1], -1))
                    results[pending & (last[node] == place) & (results < 0)] = node
        return solved

    def solve(
        self, node: int, result: int, gather: Gather, observed: Callable[[int], Bools], start: Floats
    ) -> tuple[Floats, Floats]:
        """By secants, the value of `node` that gives the observed `result`, and the slope (0 if flat)."""

        def evaluate(formula: int, trial: Floats) -> Floats:
            parents = gather(self.network.graph[formula])
            for place, parent in enumerate(self.network.graph[formula]):
                if parent == node:
                    parents[place] = trial
                elif parent in self.nodes and not observed(parent).all():
                    parents[place] = np.where(observed(parent), parents[place], evaluate(parent, trial))
            return _points(self.network.conditionals[formula].predict(parents))

        step = self.network.schema[result].step
        goal, value, slope = gather((result,))[0], start, np.zeros(len(start))
        miss, stride = evaluate(result, start) - goal, np.full(len(start), 4 * spread(self.network, node))
        with np.errstate(divide="ignore", invalid="ignore"):
            for attempt in range(_SECANT_STEPS):
                value, before = value + stride, miss
                miss = evaluate(result, value) - goal
                # A change of a few steps says more about the rounding than about the slope.
                telling = np.abs(miss - before) > (8 * step + 1e-7 * np.abs(goal) if attempt else 0)
                slope = np.where(telling, (miss - before) / stride, slope)
                stride = np.nan_to_num(-miss / slope, nan=0, posinf=0, neginf=0)
                stride[np.abs(miss) <= 0.25 * step + 1e-14 * np.abs(goal)] = 0
                if not stride.any():
                    break
        return value, slope

    def place(
        self, node: int, result: int, root: Floats, slope: Floats, lots: Floats
    ) -> tuple[Floats, Floats]:
        """A value drawn evenly from those about `root` that may round to the result, and their log extent."""
        step, result_step = self.network.schema[node].step, self.network.schema[result].step
        slope = np.where(slope == 0, 1.0, np.abs(slope))
        reach = result_step / slope
        if not step:
            return root + (2 * lots - 1) * reach, np.log(2 * reach if result_step else 1 / slope)
        reach = np.maximum(reach / step * (1 - 1e-6), 0.5)
        first = np.ceil(root / step - reach)
        count = np.floor(root / step + reach) - first + 1
        return round_all((first + np.floor(lots * count)) * step, step), np.log(count)


@per_network
def formulas(network: Network) -> Formulas:
    return Formulas(network, tuple(node for node in network.order if _solvable(network, node)))


def _solvable(network: Network, node: int) -> bool:
    """Whether solving recovers each input of sampled rows. It does not for a recoding, which draws do hit."""
    inputs = [parent for parent in network.graph[node] if not network.schema[parent].categorical]
    if network.schema[node].categorical or not inputs:
        return False
    cells, solver = prior_cells(network)[:, :256], Formulas(network, ())
    points = _points(network.predict(node, cells))
    cells = cells[:, (points == cells[node]) & (points != network.schema[node].absent)]
    if cells.shape[1] < 64:
        return False
    moves = False
    for parent in inputs:
        truth = cells[parent]
        root, slope = solver.solve(
            parent, node, lambda nodes: cells[list(nodes)], np.isnan, np.roll(truth, 1)
        )
        low, high = (solver.place(parent, node, root, slope, np.full(len(root), u))[0] for u in (0, 1 - 1e-9))
        slack = 1e-9 * spread(network, parent)
        moved = cells.copy()
        moved[parent] = np.roll(truth, 1)
        idle = _points(network.predict(node, moved)) == cells[node]
        if np.where(slope == 0, idle, (low - slack <= truth) & (truth <= high + slack)).mean() < 0.95:
            return False
        moves |= bool((slope != 0).mean() > 0.5)
    return moves


def _points(prediction: Prediction) -> Floats:
    """The place of each row's likeliest component, or NaN if that has a spread."""
    assert isinstance(prediction, Mixture)
    top = np.arange(len(prediction.weights)), prediction.weights.argmax(axis=1)
    return np.where(prediction.sds[top] == 0, prediction.means[top], np.nan)
