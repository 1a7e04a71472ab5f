"""Structural EM (Friedman 1998): improve the parameters, search on the completions, and repeat."""

import math
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from webbamt.core.base.progress import Progress, portion
from webbamt.core.base.stages import without_score
from webbamt.core.data.configurations import Configurations
from webbamt.core.data.table import Table
from webbamt.core.learning.em.initialisation import initial_network
from webbamt.core.learning.em.normal_scores import NormalScoreTransform
from webbamt.core.learning.em.parameters import e_step, em_iterations, m_step
from webbamt.core.learning.knowledge import Knowledge
from webbamt.core.network import Network
from webbamt.core.nodes import has_fast_refit
from webbamt.core.structure import find_graph

SEARCHES = 4
"""The most structure searches, which take most of the time. The first ones gain nearly everything."""
MIN_SEARCH_GAIN = 0.005
"""The gain in log-likelihood per row below which a search is the last."""
STEPS_BETWEEN_SEARCHES = 2
"""Enough to carry a new graph into the guesses, where there is no hidden variable to find first."""
MAX_SAMPLED_STEPS = 25
"""With drawn completions, later iterations only follow sampling noise."""
TRIAL_ROWS = 50_000
"""A larger table is first learned on this many rows, and then finished on all."""
PILOT_ROWS = 10_000
"""A hidden variable among numbers takes hundreds of iterations to find, so they run on this many rows."""
_FINAL_STEPS = 3
"""Iterations on all rows of a large table, whose parameters start close to their optimum."""
_RESTARTS = 4
"""The default for hidden variables, whose likelihood has local maxima."""


@dataclass(frozen=True, eq=False)
class EmRun:
    """One run of EM so far. `network` is over `data.table`, which may hold normal scores."""

    data: NormalScoreTransform
    knowledge: Knowledge
    network: Network
    trace: tuple[float, ...] = ()
    converged: bool = False
    restarts: tuple[float, ...] = ()
    reconsidered: bool = False
    """As in the result of the search that found the graph."""

    @property
    def bic(self) -> float:
        free = (
            model for node, model in enumerate(self.network.conditionals) if node not in self.knowledge.fixed
        )
        return self.trace[-1] - math.log(self.data.table.total) / 2 * sum(
            model.parameter_count for model in free
        )

    def iterated(self, progress: Progress, limit: int | None = None) -> "EmRun":
        """After EM on the parameters, until they converge or the iterations run out."""
        left = self.knowledge.options.em.max_iterations - len(self.trace)
        run = self
        for done, step in enumerate(
            islice(em_iterations(self.network, self.data.table, self.knowledge), min(limit or left, left)), 1
        ):
            run = replace(
                run, network=step.network, trace=(*run.trace, step.log_likelihood), converged=step.converged
            )
            progress("Estimating what is blank or hidden", done / (done + 5), step.log_likelihood)
            if step.converged or (not step.exact and done == MAX_SAMPLED_STEPS):
                break
        return run

    def searched(self, progress: Progress) -> "EmRun":
        """After a search on the completions. The run itself if the graph stays."""
        options, old = self.knowledge.options, self.network
        completed = e_step(old, self.data.table, options.seed).table

        found = find_graph(
            self.data.restore(completed),
            options,
            self.knowledge.constraints,
            without_score(progress),
            old.graph,
        )
        if found.graph == old.graph:
            return self
        network = m_step(completed, found.graph, self.knowledge, old)
        return replace(self, network=network, converged=False, reconsidered=found.reconsidered)

    def widened(self, data: NormalScoreTransform, progress: Progress) -> "EmRun":
        """The run continued on more rows, which may support more arcs."""
        run = replace(self, data=data, trace=(), converged=False)
        return run if self.knowledge.options.search == "none" else run.searched(progress)

    def completed(self, table: Table, budget: int) -> Table:
        """Weighted completions of the table that the run learned from, row by row and in its own units."""
        data = NormalScoreTransform.of(table, wanted=False) if self.knowledge.hidden else self.data
        return data.restore(e_step(self.network, data.table, self.knowledge.options.seed, budget).table)


def structural_em(table: Table, knowledge: Knowledge, progress: Progress) -> EmRun:
    """EM with the models that declare a fast refit. The classical ones stand in for any other."""
    options = knowledge.options
    fast_regressor = has_fast_refit(options.continuous)
    stand_ins = {  # under `auto`, the M-step fits the classical models
        "continuous": options.continuous if fast_regressor else "auto",
        "classifier": options.classifier if has_fast_refit(options.classifier) else "auto",
    }
    knowledge = replace(knowledge, options=options.model_copy(update=stand_ins))
    # Scores would flatten the clusters that a hidden variable is there to find.
    data = NormalScoreTransform.of(
        _merged(table) if knowledge.hidden else table,
        not fast_regressor and not knowledge.hidden,
        options.min_count,
    )
    trial = _subsampled(data, TRIAL_ROWS, options.seed)
    slow = knowledge.hidden and not all(column.categorical for column in table.schema)
    pilot = _subsampled(data, PILOT_ROWS, options.seed) if slow else trial

    run = _best_start(pilot, knowledge, portion(progress, 0, 0.3 if knowledge.hidden else 0.05))
    searches = 0 if options.search == "none" else SEARCHES
    for search in range(searches):
        share = portion(progress, *np.interp([search, search + 1], [0, searches], [0.3, 0.7]))
        searched = run.searched(portion(share, 0, 0.5))
        if searched is run:
            break
        before = run
        run = searched.iterated(portion(share, 0.5, 1), None if knowledge.hidden else STEPS_BETWEEN_SEARCHES)
        # The default search scores other models than EM's, which are final around a hidden variable.
        if knowledge.hidden and options.score == "auto" and run.bic < before.bic:
            run = before
        if run.trace[-1] - before.trace[-1] < MIN_SEARCH_GAIN * pilot.table.total:
            break
    if pilot is not trial:
        run = run.widened(trial, portion(progress, 0.7, 0.72)).iterated(portion(progress, 0.72, 0.8))
    if trial is not data:
        return run.widened(data, portion(progress, 0.8, 0.9)).iterated(
            portion(progress, 0.9, 1), _FINAL_STEPS
        )
    return run if run.converged else run.iterated(portion(progress, 0.8, 1))


def _subsampled(data: NormalScoreTransform, rows: int, seed: int) -> NormalScoreTransform:
    """About so many rows, or the data itself unless that would at least halve the work."""
    return replace(data, table=data.table.subsample(rows, seed)) if data.table.rows > 2 * rows else data


def _best_start(data: NormalScoreTransform, knowledge: Knowledge, progress: Progress) -> EmRun:
    em = knowledge.options.em
    restarts = (
        em.restarts if em.restarts is not None else _RESTARTS * (bool(knowledge.hidden) and not em.initial)
    )
    limit = None if knowledge.hidden or knowledge.options.search == "none" else STEPS_BETWEEN_SEARCHES
    runs = [
        EmRun(data, knowledge, initial_network(data.table, knowledge, attempt)).iterated(
            portion(progress, attempt / (restarts + 1), (attempt + 1) / (restarts + 1)), limit
        )
        for attempt in range(restarts + 1)
    ]
    return replace(max(runs, key=lambda run: run.trace[-1]), restarts=tuple(run.trace[-1] for run in runs))


def _merged(table: Table) -> Table:
    """Identical rows of a categorical table as one row with their total weight."""
    if not all(column.categorical for column in table.schema):
        return table
    with_blank = tuple(column.model_copy(update={"states": ("", *column.states)}) for column in table.schema)
    distinct, index = Configurations.observe(with_blank, np.nan_to_num(table.cells + 1))
    example = np.empty(distinct.count, np.int64)
    example[index] = np.arange(table.rows)
    return table.take(example).reweighted(np.bincount(index, table.weights).astype(np.float64))
