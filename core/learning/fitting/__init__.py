"""Fit a distribution to every node of a graph."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import Rules
from webbamt.core.graph.dag import Graph
from webbamt.core.learning.fitting.choice import Chooser
from webbamt.core.learning.fitting.exact import (
    exact_models,
    pinned,
    require_presences,
    require_relations,
    sharpened,
)
from webbamt.core.learning.fitting.relations import find_presences, find_relations
from webbamt.core.learning.fitting.steps import for_each
from webbamt.core.network import Network
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.partial import fit_family
from webbamt.core.nodes.presence import Presence
from webbamt.core.nodes.resampling import MOST_ROWS, Rows
from webbamt.core.nodes.tabular import Tabular
from webbamt.core.structure.search import find_graph

LEAST_ROWS = 30
"""With fewer, `auto` has nothing to hold out, and takes the classical models."""
MOST_CELLS = 5_000_000


def fit_network(
    table: Table,
    graph: Graph,
    options: LearnOptions,
    rules: Rules,
    progress: Progress = silent,
    given: Mapping[int, Conditional] = MappingProxyType({}),
    observed: Table | None = None,
) -> Network:
    """Fit to a complete, weighted table. The nodes in `given` keep that model and their parents.

    Only with `options.free_structure` may the graph change. If the table completes another, `observed`
    is that one, whose rows its origins number.
    """
    models, schema = dict(given), table.schema
    presences: dict[int, Conditional] = {}
    asked = [options.classifier if column.categorical else options.continuous for column in schema]
    automatic = {node for node, name in enumerate(asked) if name == "auto" and node not in given}
    if automatic and table.total >= LEAST_ROWS and not all(column.categorical for column in schema):
        rules = pinned(rules, {node: graph[node] for node in given})
        graph, chosen, presences = _choose(
            table, graph, options, rules, portion(progress, 0, 0.9), automatic, observed
        )
        models |= chosen
        progress = portion(progress, 0.9, 1)

    def fit(node: int) -> Conditional:
        if node in models:
            return models[node]
        family = table.select((node, *graph[node]))
        model = fit_family(family, options)
        if node in automatic and graph[node] and isinstance(model, Tabular):
            return sharpened(model, family, options)
        return model

    fitted = for_each(range(len(graph)), fit, "Fitting distributions", progress)
    for node, rule in presences.items():
        fitted[node] = Presence.model_validate(
            {"inner": fitted[node], "rule": rule, "absent": schema[node].absent}
        )
    return Network(schema, graph, tuple(fitted.values()))


def _choose(
    table: Table,
    graph: Graph,
    options: LearnOptions,
    rules: Rules,
    progress: Progress,
    nodes: set[int],
    observed: Table | None,
) -> tuple[Graph, dict[int, Conditional], dict[int, Conditional]]:
    """The final graph, the models of those `nodes` that beat the classical one, and their presence rules."""
    rows = Rows.of(table, options.seed, min(MOST_ROWS, MOST_CELLS // len(graph)))
    known = np.ones(rows.cells.shape, bool) if observed is None else ~observed.missing[:, rows.origins]
    nodes = nodes & set(np.flatnonzero(rows.cells.min(axis=1) < rows.cells.max(axis=1)).tolist())
    relations = list(find_relations(table.schema, rows.cells, known))
    presences = list(find_presences(table.schema, rows.cells, known))
    if (relations or presences) and options.free_structure:
        rules = require_presences(presences, require_relations(relations, rules, nodes), nodes)
        if not rules.hold_for(graph):
            graph = find_graph(table, options, rules).graph
    models = exact_models(relations, graph, nodes)
    parents = list(graph)
    if rest := sorted(nodes - set(models)):
        for node, choice in Chooser(rows, rest, options, rules).choose(graph, progress).items():
            parents[node] = choice.parents
            if choice.model is not None:
                models[node] = choice.model
    return tuple(parents), models, exact_models(presences, tuple(parents), rest)
