"""EM for the parameters of a given graph (Dempster, Laird and Rubin 1977; Lauritzen 1995)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from webbamt.core.base.compute import parallel_map
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import Graph
from webbamt.core.inference.exact.counts import CountPlan
from webbamt.core.inference.rows.completion import Completions, complete
from webbamt.core.learning.knowledge import Knowledge
from webbamt.core.network import Network
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.configurations import Configurations
from webbamt.core.nodes.partial import fit_family
from webbamt.core.nodes.tabular import Tabular

COMPLETED_ROWS = 4000
"""About how many rows the completions of an E-step may add up to, if the table has fewer incomplete ones."""
DENSE_CELLS = 100_000
_FIRST_REACH = 4.0


@dataclass(frozen=True)
class Step:
    """The network after one iteration, and the log-likelihood of the one before it."""

    network: Network
    log_likelihood: float
    converged: bool
    exact: bool


def expect(network: Network, table: Table, seed: int, budget: int = COMPLETED_ROWS) -> Completions:
    """The E-step. The same seed serves every iteration, so that sampling noise does not hide convergence."""
    incomplete = max(int(table.missing.any(axis=0).sum()), 1)
    hidden_states = math.prod(column.size for column in table.schema if column.hidden)
    return complete(network, table, max(min(budget // incomplete, 12), min(hidden_states, 64)), seed)


def fit_graph(
    completed: Table, graph: Graph, knowledge: Knowledge, previous: Network | None = None
) -> Network:
    """The M-step. A family that is new is smoothed, since a zero from a few guesses could never recover."""
    options, fixed = knowledge.options, knowledge.fixed_models
    smoothed = options.model_copy(update={"smoothing": max(options.smoothing, 1.0)})

    def fit(node: int) -> Conditional:
        if node in fixed:
            return fixed[node]
        family = completed.select((node, *graph[node]))
        if previous and previous.graph[node] == graph[node]:
            return _dense(previous.conditionals[node].refit(family, options))
        return _dense(fit_family(family, smoothed))

    return Network(completed.schema, graph, tuple(parallel_map(fit, range(len(graph)))))


def _dense(model: Conditional) -> Conditional:
    """A table with a row for every configuration, since the next E-step may reach new ones."""
    if not isinstance(model, Tabular) or model.configurations.seen is None:
        return model
    every = Configurations(sizes=model.configurations.sizes)
    if every.count * len(model.pooled) > DENSE_CELLS:
        return model
    probabilities = model.predict(every.states.T.astype(np.float64, order="C")).probabilities
    return Tabular(configurations=every, probabilities=probabilities, pooled=model.pooled)


def steps(network: Network, table: Table, knowledge: Knowledge) -> Iterator[Step]:
    """Iterations without end: on expected counts if every node is a table, else on weighted completions."""
    plan = CountPlan.of(network, table)
    return _table_steps(network, plan, knowledge) if plan else _general_steps(network, table, knowledge)


def _table_steps(network: Network, plan: CountPlan, knowledge: Knowledge) -> Iterator[Step]:
    options = knowledge.options
    while True:
        counts, log_likelihood = plan.expected_counts(network)
        old = cast(tuple[Tabular, ...], network.conditionals)
        new = tuple(
            model
            if node in knowledge.fixed
            else Tabular.from_counts(model.configurations, counts[node], options.smoothing)
            for node, model in enumerate(old)
        )
        change = max(np.abs(a.probabilities - b.probabilities).max() for a, b in zip(old, new, strict=True))
        network = replace(network, conditionals=new)
        yield Step(network, log_likelihood, bool(change < options.em.tolerance), exact=True)


def _general_steps(network: Network, table: Table, knowledge: Knowledge) -> Iterator[Step]:
    """Parameters have units here, so the gain in log-likelihood for each row stands in for their change."""
    options, previous, reach = knowledge.options, -math.inf, _FIRST_REACH
    completions = expect(network, table, options.seed)
    recent: list[Table] = []
    while True:
        network = fit_graph(completions.table, network.graph, knowledge, network)
        gain, previous = completions.log_likelihood - previous, completions.log_likelihood
        converged = gain / table.total < options.em.tolerance * (0.01 if completions.exact else 1)
        yield Step(network, completions.log_likelihood, converged, completions.exact)

        if completions.exact:
            same = [one for one in recent if np.array_equal(one.origins, completions.table.origins)]
            recent = [*same, completions.table]
        if len(recent) == 3:
            ahead, recent = fit_graph(_extrapolated(recent, reach), network.graph, knowledge, network), []
            completions = expect(ahead, table, options.seed)
            if completions.log_likelihood > previous + gain:  # more than a plain step is likely to gain
                reach *= 2
                continue
            reach = max(reach / 4, _FIRST_REACH)
        completions = expect(network, table, options.seed)


def _extrapolated(completed: list[Table], reach: float) -> Table:
    """Where three successive weightings of the same completions lead (SQUAREM; Varadhan and Roland 2008).

    With r and v their first and second differences, that is w + 2ar + a²v, for a = |r| / |v| up to `reach`.
    """
    first, second, third = (table.weights for table in completed)
    r, v, rows = second - first, third - 2 * second + first, completed[0].origins
    a = np.clip(np.linalg.norm(r) / (np.linalg.norm(v) + 1e-300), 1, reach)
    weights = np.maximum(first + 2 * a * r + a * a * v, third / 100)
    totals, wanted = (np.bincount(rows, each)[rows] for each in (weights, third))
    return completed[-1].reweighted(weights / np.maximum(totals, 1e-300) * wanted)
