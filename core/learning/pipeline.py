"""From a table and the options to a network."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.data.outliers import mask_outliers
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import Graph
from webbamt.core.graph.report import EmReport, LearningReport
from webbamt.core.learning.em.hidden import em_with_state_search, identifiability_notes
from webbamt.core.learning.em.parameters import e_step
from webbamt.core.learning.em.structural import EmRun
from webbamt.core.learning.fitting.fit import fit_network
from webbamt.core.learning.knowledge import Knowledge
from webbamt.core.learning.missingness import fit_missingness
from webbamt.core.network import Network
from webbamt.core.nodes import Conditional, has_fast_refit, requested_model
from webbamt.core.structure import assess_arcs, find_graph, resample_graphs, score_report, summarise_bootstrap

FINAL_COMPLETIONS = 3000
"""The budget of completed rows for the final fit, whose models cost more for each row than EM's."""
_RESAMPLES_PER_LEARNING = 10
"""About this many resamples, each a search alone, take as long as learning the network."""


def validate(schema: Schema, options: LearnOptions) -> None:
    """Refuse options that contradict each other or the columns, without looking at any row."""
    Knowledge.of(schema, options)


def learn(
    source: Table, options: LearnOptions, progress: Progress = silent, resample: bool = True
) -> Network:
    """Learn a network. Without `resample`, the bootstrap is left to the caller; see `with_bootstrap`."""
    masked = mask_outliers(source, options)
    knowledge = Knowledge.of(masked.table.schema, options)
    if not source.total:
        raise InputError("The table has no rows to learn from.")
    timings: dict[str, float] = {}

    @contextmanager
    def timing(stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        timings[stage] = time.perf_counter() - start

    resamples = options.bootstrap if resample else 0
    share = learning_share(resamples)
    whole, progress = progress, portion(progress, 0, share)
    written = knowledge.arrange(replace(source, schema=masked.table.schema))
    knowledge.check_rows(written)
    table = completed = knowledge.arrange(masked.table) if masked.notes else written
    run, notes = None, [*knowledge.notes, *masked.notes]
    if table.missing.any():
        with timing("em"):
            numbered = replace(masked.table, origins=np.arange(source.rows))
            run = em_with_state_search(numbered, options, portion(progress, 0, 0.5))
            knowledge = _resolved(numbered.schema, options, run.network)
            table = knowledge.arrange(numbered)
            completed = run.completed(table, FINAL_COMPLETIONS)
            graph, given = run.network.graph, _kept(run, options)
            notes += _em_notes(run, written)
    else:
        with timing("search"):
            graph = find_graph(
                table, knowledge.options, knowledge.constraints, portion(progress, 0, 0.4)
            ).graph
            given = dict(knowledge.fixed_models)
    with timing("fit"):
        network = fit_network(
            completed,
            graph,
            knowledge.options,
            knowledge.constraints,
            portion(progress, 0.5, 0.95),
            given,
            observed=table if run else None,
        )
        blanks = fit_missingness(written, completed) if run else ()
    with timing("arcs"):
        progress("Measuring the arcs", 0.95)
        score = score_report(completed, network.graph, knowledge.options)
        arcs = assess_arcs(completed, network.graph, knowledge.constraints)
    em = run and EmReport(
        trace=run.trace, iterations=len(run.trace), converged=run.converged, restarts=run.restarts
    )
    findings = LearningReport(
        options=options,
        rows=source.rows,
        score=score,
        arcs=arcs,
        em=em,
        notes=tuple(notes),
        suspect_shares=masked.suspect_shares,
    )
    network = replace(network, missingness=blanks, learning_report=findings)
    if resamples:
        with timing("bootstrap"):
            rest = portion(whole, share, 1)
            network = with_bootstrap(network, resampled_graphs(source, network, range(resamples), rest))
    return replace(network, learning_report=network.learning_report.model_copy(update={"timings": timings}))


def learning_share(resamples: int) -> float:
    """The share of the work that precedes a bootstrap of so many resamples, for reporting progress."""
    return 1 / (1 + resamples / _RESAMPLES_PER_LEARNING)


def resampled_graphs(
    source: Table, network: Network, numbers: Sequence[int], progress: Progress = silent
) -> list[Graph]:
    """The graphs of some bootstrap resamples. Each depends on the seed and its number alone."""
    assert network.learning_report.options
    source = mask_outliers(source, network.learning_report.options).table
    knowledge = _resolved(source.schema, network.learning_report.options, network)
    table = knowledge.arrange(source)
    if table.missing.any():
        table = e_step(network, table, knowledge.options.seed, FINAL_COMPLETIONS).table
    return resample_graphs(table, knowledge.options, knowledge.constraints, numbers, progress)


def with_bootstrap(network: Network, graphs: Sequence[Graph]) -> Network:
    """The network with the confidence in its arcs, from the graphs of all resamples."""
    assert network.learning_report.options
    observed = tuple(column for column in network.schema if not column.hidden)
    constraints = _resolved(observed, network.learning_report.options, network).constraints
    arcs, report = summarise_bootstrap(network.schema, network.learning_report.arcs, graphs, constraints)
    return replace(
        network,
        learning_report=network.learning_report.model_copy(update={"arcs": arcs, "bootstrap": report}),
    )


def _resolved(source: Schema, options: LearnOptions, network: Network) -> Knowledge:
    """The knowledge, with the states that learning chose for the hidden variables."""
    hidden = {column.name: column.states for column in network.schema if column.hidden}
    return Knowledge.of(source, options.model_copy(update={"hidden": hidden}))


def _kept(run: EmRun, options: LearnOptions) -> dict[int, Conditional]:
    """The nodes whose model from EM is final: those around a hidden variable, and those of the named kind."""
    network = run.network
    around = {j for node in run.knowledge.hidden for j in (node, *network.children[node])}

    def final(node: int) -> bool:
        column, parents = network.schema[node], network.parent_columns(node)
        if column.categorical and all(parent.categorical for parent in parents):
            return node in around or node in run.knowledge.fixed or not options.free_structure
        asked = requested_model(column, options)
        in_own_units = not run.data.order_statistics.keys() & {node, *network.graph[node]}
        return in_own_units and (has_fast_refit(asked) or (asked == "auto" and node in around))

    return {node: model for node, model in enumerate(network.conditionals) if final(node)}


def _em_notes(run: EmRun, table: Table) -> list[str]:
    notes = identifiability_notes(run)
    if incomplete := int(table.missing[: len(run.knowledge.columns)].any(axis=0).sum()):
        notes.append(f"Learned from all {table.rows:,} rows by EM, including the {incomplete:,} with blanks.")
    if not run.converged and len(run.trace) == run.knowledge.options.em.max_iterations:
        notes.append("EM reached its limit of iterations before it converged. Raise em.max_iterations.")
    return notes
