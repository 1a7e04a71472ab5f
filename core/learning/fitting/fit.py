"""Fitting a model to every node of a graph."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.base.stages import map_with_progress
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.learning.fitting.choice import Chooser
from webbamt.core.learning.fitting.deterministic import (
    deterministic_models,
    require_presences,
    require_relations,
    unsmoothed_if_deterministic,
    with_fixed_parents,
)
from webbamt.core.learning.fitting.relations import find_presences, find_relations
from webbamt.core.network import Network
from webbamt.core.nodes import (
    MAX_ROWS,
    Conditional,
    Presence,
    TrainingRows,
    fit_family,
    requested_model,
)
from webbamt.core.structure import find_graph

MIN_ROWS = 30
"""With fewer, `auto` has nothing to hold out, and takes the classical models."""
MAX_CELLS = 5_000_000
"""The cells on which models are chosen, which bounds the time on a wide table."""


def fit_network(
    table: Table,
    graph: Graph,
    options: LearnOptions,
    constraints: ArcConstraints,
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
    asked = [requested_model(column, options) for column in schema]
    automatic = {node for node, name in enumerate(asked) if name == "auto" and node not in given}
    if automatic and table.total >= MIN_ROWS and not all(column.categorical for column in schema):
        constraints = with_fixed_parents(constraints, {node: graph[node] for node in given})
        graph, chosen, presences = _choose(
            table, graph, options, constraints, portion(progress, 0, 0.9), automatic, observed
        )
        models |= chosen
        progress = portion(progress, 0.9, 1)

    def fit(node: int) -> Conditional:
        if node in models:
            return models[node]
        family = table.select((node, *graph[node]))
        model = fit_family(family, options)
        if node in automatic and graph[node] and (cpt := model.as_table()):
            return unsmoothed_if_deterministic(cpt, family, options)
        return model

    fitted = map_with_progress(range(len(graph)), fit, "Fitting distributions", progress)
    for node, rule in presences.items():
        fitted[node] = Presence.model_validate(
            {"inner": fitted[node], "rule": rule, "absent": schema[node].absent}
        )
    return Network(schema, graph, tuple(fitted.values()))


def _choose(
    table: Table,
    graph: Graph,
    options: LearnOptions,
    constraints: ArcConstraints,
    progress: Progress,
    nodes: set[int],
    observed: Table | None,
) -> tuple[Graph, dict[int, Conditional], dict[int, Conditional]]:
    """The final graph, the models of the `nodes` that beat the classical one, and their presence rules."""
    rows = TrainingRows.of(table, options.seed, min(MAX_ROWS, MAX_CELLS // len(graph)))
    known = np.ones(rows.cells.shape, bool) if observed is None else ~observed.missing[:, rows.origins]
    nodes = nodes & set(np.flatnonzero(rows.cells.min(axis=1) < rows.cells.max(axis=1)).tolist())
    relations = list(find_relations(table.schema, rows.cells, known))
    presences = list(find_presences(table.schema, rows.cells, known))
    if (relations or presences) and options.free_structure:
        constraints = require_presences(presences, require_relations(relations, constraints, nodes), nodes)
        if not constraints.allows(graph):
            graph = find_graph(table, options, constraints).graph
    models = deterministic_models(relations, graph, nodes)
    parents = list(graph)
    if rest := sorted(nodes - set(models)):
        for node, choice in Chooser(rows, rest, options, constraints).choose(graph, progress).items():
            parents[node] = choice.parents
            if choice.model is not None:
                models[node] = choice.model
    return tuple(parents), models, deterministic_models(presences, tuple(parents), rest)
