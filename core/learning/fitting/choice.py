"""`auto`: for each node the classical model, unless an MLP predicts held-out rows better."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from webbamt.core.base.arrays import LOG_ZERO, Floats, Ints
from webbamt.core.base.compute import parallel_map
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion
from webbamt.core.base.stages import map_with_progress
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Mixture
from webbamt.core.graph.dag import Graph
from webbamt.core.learning.fitting.lattice import MIN_LISTING_GAIN, lattice_parents, train_listed
from webbamt.core.learning.fitting.misfit import FALSE_ALARMS, misfit_p_value
from webbamt.core.nodes import (
    FEW_ROWS,
    Conditional,
    Encoding,
    MlpTrainer,
    Neural,
    TrainingRows,
    final_model,
    fit_family,
    rare_rates,
    to_model,
)

MAX_INPUTS = 400
"""An MLP with more inputs and outputs is slow, and seldom beats a table or a logit."""
MIN_MLP_GAIN = 0.01
"""The least gain in held-out log-likelihood per row for preferring an MLP to a classical model that fits."""
WIDESPREAD = 0.25
"""If this share of the nodes or of the numbers misfit, the others hardly fit either."""
_ROWS_PER_PARAMETER = 20
"""With fewer, the test of misfit sees too little to be trusted."""
_WORST_LOSS = 30
"""The most log-likelihood that a held-out cell can lose against the median, so that no wild one decides."""


def choose_models(
    table: Table, graph: Graph, nodes: Sequence[int], options: LearnOptions, progress: Progress
) -> dict[int, Conditional]:
    """The MLPs of those nodes that get one."""
    shared = TrainingRows.of(table, options.seed, min_count=options.min_count)

    def trial(node: int) -> _Trial:
        """A family with a state too rare for the shared sample gets rows of its own.

        Sampling by the parents' states leaves the conditional as it is. Sampling by the child's shifts its
        log odds, which is undone afterwards (Prentice and Pyke 1979). The two do not mix.
        """
        family = (node, *graph[node])
        rates = rare_rates(table, [j for j in family if table.schema[j].categorical], shared.count)
        if not rates or not graph[node]:
            return _Trial(shared, node, graph[node], options)
        strata = [0] if node in rates else [family.index(parent) for parent in rates]
        own = table.select(family)
        rows = TrainingRows.of(own, options.seed, shared.count, strata, options.min_count)
        rate = rare_rates(own, [0], shared.count)[0] if node in rates else None
        return _Trial(rows, 0, tuple(range(1, len(family))), options, rate)

    trials = dict(zip(nodes, parallel_map(trial, nodes), strict=True))
    scores = map_with_progress(
        nodes, lambda n: trials[n].misfit(), "Testing the classical models", portion(progress, 0, 0.15)
    )
    misfits = {node for node in nodes if scores[node] < FALSE_ALARMS / len(nodes)}
    groups = {*nodes}, {node for node in nodes if not table.schema[node].categorical}
    widespread = any(len(misfits & group) >= WIDESPREAD * len(group) + 0.5 for group in groups)

    def challenge(node: int) -> Conditional | None:
        """A classical model that is known to miss something has to win clearly; otherwise the MLP must."""
        trial, rng = trials[node], np.random.default_rng([options.seed, node])
        few = trial.evidence < max(FEW_ROWS, _ROWS_PER_PARAMETER * trial.classical.parameter_count)
        if node in misfits:
            return trial.challenger(0, -1, rng)
        return trial.challenger(MIN_MLP_GAIN, 0.5 if widespread else 1.5, rng) if widespread or few else None

    slowest_first = sorted(nodes, key=lambda node: -len(graph[node]))
    found = map_with_progress(
        slowest_first, challenge, "Choosing each node's model", portion(progress, 0.15, 1)
    )
    return {node: model for node, model in found.items() if model}


@dataclass(frozen=True, eq=False)
class _Trial:
    """One family among the `rows`. They hold the child's states at these sampling `rates`, if any."""

    rows: TrainingRows
    child: int
    parents: tuple[int, ...]
    options: LearnOptions
    rates: Floats | None = None

    @property
    def evidence(self) -> float:
        """The independent rows that these are worth."""
        return self.rows.count * self.rows.empirical[self.child].worth

    @cached_property
    def classical(self) -> Conditional:
        """Fitted without the held-out rows."""
        return fit_family(self._family(self.rows.fitted), self.options)

    def misfit(self) -> float:
        """The p-value of the classical model."""
        model, family = self.classical, self._family()
        if not family.schema[0].categorical and any(column.categorical for column in family.schema):
            # Shrinking a narrow configuration's spread to a wide one's would pass for misfit.
            model = fit_family(
                self._family(self.rows.fitted), self.options.model_copy(update={"smoothing": 0})
            )
        return misfit_p_value(model, family, self.options.seed)

    def challenger(self, least_gain: float, errors: float, rng: np.random.Generator) -> Conditional | None:
        """An MLP, if it gains `least_gain` a held-out row and so many standard errors more."""
        rows, child, parents = self.rows, self.child, list(self.parents)
        label = rows.schema[child].categorical
        if (label and not parents) or sum(rows.schema[j].size or 3 for j in (child, *parents)) > MAX_INPUTS:
            return None
        encodings = [Encoding.of(rows.empirical[parent]) for parent in parents]
        trainer = MlpTrainer.start(rows.empirical[child], encodings, rows.cells[parents], rows.fitted, rng)
        trainer = trainer.trained(rows.fitted, rows.held, rng)
        held, classical = self._held_out(to_model(trainer)), self._held_out(self.classical)
        if trainer.scale:
            held -= len(trainer.scale.values) / 2 / self.evidence  # its knots have seen the held-out rows
            # The classical model that is kept learns from those rows too, and an outlier there can bend it.
            classical = min(classical, self._held_out(fit_family(self._family(), self.options)), key=np.mean)
        if not self._exceeds(held - classical - least_gain, errors):
            return None
        model = final_model(trainer, rows.empirical[child], rows.cells[parents], rng)
        if self.rates is not None:
            return cast(Neural, model).shifted(-np.log(self.rates))
        if lattice := lattice_parents(rows, child, parents, model, rng):
            trainer = train_listed(rows, child, parents, lattice, rng)
            if self._exceeds(self._held_out(to_model(trainer)) - held - MIN_LISTING_GAIN, 0):
                return to_model(trainer.fine_tuned(rng))
        return model

    def _family(self, rows: Ints | slice = slice(None)) -> Table:
        family = [self.child, *self.parents]
        table = Table.of(tuple(self.rows.schema[j] for j in family), self.rows.cells[family][:, rows])
        return table.reweighted(table.weights * self.rows.empirical[self.child].worth)

    def _held_out(self, model: Conditional) -> Floats:
        """Each held-out cell's log probability. An unrounded one gets a narrow range, as points have."""
        cells = self.rows.cells.take(self.rows.held, axis=1)
        prediction, child = model.predict(cells[list(self.parents)]), cells[self.child]
        scores = prediction.log_probability(child)
        if isinstance(prediction, Mixture) and not prediction.scale.step:
            reach = 1e-6 * self.rows.cells[self.child].std() + 1e-13 * np.abs(child)
            ranges = prediction.log_between(child - reach, child + reach)
            scores = np.where(child == prediction.scale.absent, scores, ranges)
        return np.asarray(np.maximum(scores, np.median(np.maximum(scores, LOG_ZERO)) - _WORST_LOSS))

    def _exceeds(self, gains: Floats, errors: float) -> bool:
        """Whether the mean gain on the held-out rows is more than so many standard errors, by person."""
        deviations = np.bincount(self.rows.units[self.rows.held], gains - gains.mean())
        return bool(gains.sum() > errors * np.linalg.norm(deviations))
