"""Structural EM (Friedman 1998): improve the parameters, search on the completions, and repeat."""

import math
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from webbamt.core.base.progress import Progress, portion
from webbamt.core.data.table import Table
from webbamt.core.learning.em.parameters import expect, fit_graph, steps
from webbamt.core.learning.em.scores import Scored
from webbamt.core.learning.em.start import first_network
from webbamt.core.learning.knowledge import Knowledge
from webbamt.core.network import Network
from webbamt.core.nodes.configurations import Configurations
from webbamt.core.structure.search import find_graph

SEARCHES = 4
LEAST_SEARCH_GAIN = 0.005
"""A search that gains less log-likelihood for each row is the last."""
STEPS_BETWEEN_SEARCHES = 2
"""Enough to carry a new graph into the guesses, where there is no hidden variable to find first."""
MOST_SAMPLED_STEPS = 25
TRIAL_ROWS = 50_000
"""A larger table is first learned on this many rows, and then finished on all."""
SCOUTED_ROWS = 10_000
"""A hidden variable among numbers takes hundreds of iterations to find, so they run on this many rows."""


@dataclass(frozen=True, eq=False)
class Run:
    """One run of EM so far. `network` is over `data.table`, which may hold normal scores."""

    data: Scored
    knowledge: Knowledge
    network: Network
    trace: tuple[float, ...] = ()
    converged: bool = False
    restarts: tuple[float, ...] = ()

    @property
    def bic(self) -> float:
        free = (
            model for node, model in enumerate(self.network.conditionals) if node not in self.knowledge.fixed
        )
        return self.trace[-1] - math.log(self.data.table.total) / 2 * sum(
            model.parameter_count for model in free
        )

    def iterated(self, progress: Progress, limit: int | None = None) -> "Run":
        """After EM on the parameters, until they converge or the iterations run out."""
        left = self.knowledge.options.em.max_iterations - len(self.trace)
        run = self
        for done, step in enumerate(
            islice(steps(self.network, self.data.table, self.knowledge), min(limit or left, left)), 1
        ):
            run = replace(
                run, network=step.network, trace=(*run.trace, step.log_likelihood), converged=step.converged
            )
            progress("Estimating what is blank or hidden", done / (done + 5), step.log_likelihood)
            if step.converged or (not step.exact and done == MOST_SAMPLED_STEPS):
                break
        return run

    def searched(self, progress: Progress) -> "Run":
        """After a search on the completions. The run itself if the graph stays."""
        options, old = self.knowledge.options, self.network
        completed = expect(old, self.data.table, options.seed).table

        def report(stage: str, fraction: float, score: float | None = None) -> None:
            progress(stage, fraction)  # the score of one search does not compare with the likelihood

        graph = find_graph(
            self.data.restore(completed), options, self.knowledge.rules, report, old.graph
        ).graph
        if graph == old.graph:
            return self
        return replace(self, network=fit_graph(completed, graph, self.knowledge, old), converged=False)

    def widened(self, data: Scored, progress: Progress) -> "Run":
        """Carried over to more rows, which may bear more arcs."""
        run = replace(self, data=data, trace=(), converged=False)
        return run if self.knowledge.options.search == "none" else run.searched(progress)

    def completed(self, table: Table, budget: int) -> Table:
        """Weighted completions of the table that the run learned from, row by row and in its own units."""
        data = Scored.of(table, wanted=False) if self.knowledge.hidden else self.data
        return data.restore(expect(self.network, data.table, self.knowledge.options.seed, budget).table)


def run_em(table: Table, knowledge: Knowledge, progress: Progress) -> Run:
    """EM with the models that are quick to refit: tables, logits, and Gaussians or mixtures."""
    options = knowledge.options
    classical = options.continuous in ("gaussian", "mixture")
    models = {"continuous": options.continuous if classical else "gaussian", "classifier": "logit"}
    knowledge = replace(knowledge, options=options.model_copy(update=models))
    # Scores would flatten the clusters that a hidden variable is there to find.
    data = Scored.of(_merged(table) if knowledge.hidden else table, not classical and not knowledge.hidden)
    trial = _thinned(data, TRIAL_ROWS, options.seed)
    slow = knowledge.hidden and not all(column.categorical for column in table.schema)
    scouted = _thinned(data, SCOUTED_ROWS, options.seed) if slow else trial

    run = _best_start(scouted, knowledge, portion(progress, 0, 0.3 if knowledge.hidden else 0.05))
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
        if run.trace[-1] - before.trace[-1] < LEAST_SEARCH_GAIN * scouted.table.total:
            break
    if scouted is not trial:
        run = run.widened(trial, portion(progress, 0.7, 0.72)).iterated(portion(progress, 0.72, 0.8))
    if trial is not data:
        return run.widened(data, portion(progress, 0.8, 0.9)).iterated(portion(progress, 0.9, 1), 3)
    return run if run.converged else run.iterated(portion(progress, 0.8, 1))


def _thinned(data: Scored, rows: int, seed: int) -> Scored:
    """About so many rows, or the data itself unless it has over twice as many."""
    table = data.table
    if table.rows <= 2 * rows:
        return data
    return replace(data, table=table.take(table.lots(seed) < rows / table.rows))


def _best_start(data: Scored, knowledge: Knowledge, progress: Progress) -> Run:
    em = knowledge.options.em
    restarts = em.restarts if em.restarts is not None else 4 * (bool(knowledge.hidden) and not em.initial)
    limit = None if knowledge.hidden or knowledge.options.search == "none" else STEPS_BETWEEN_SEARCHES
    runs = [
        Run(data, knowledge, first_network(data.table, knowledge, attempt)).iterated(
            portion(progress, attempt / (restarts + 1), (attempt + 1) / (restarts + 1)), limit
        )
        for attempt in range(restarts + 1)
    ]
    return replace(max(runs, key=lambda run: run.trace[-1]), restarts=tuple(run.trace[-1] for run in runs))


def _merged(table: Table) -> Table:
    """Identical rows of labels as one row with their total weight."""
    if not all(column.categorical for column in table.schema):
        return table
    with_blank = tuple(column.model_copy(update={"states": ("", *column.states)}) for column in table.schema)
    distinct, index = Configurations.observe(with_blank, np.nan_to_num(table.cells + 1))
    example = np.empty(distinct.count, np.int64)
    example[index] = np.arange(table.rows)
    return table.take(example).reweighted(np.bincount(index, table.weights).astype(np.float64))
