"""From a table and the options to a network."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.data.outliers import screen
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import Graph
from webbamt.core.graph.report import EmReport, Findings
from webbamt.core.learning.em.hidden import doubts, run_with_best_states
from webbamt.core.learning.em.parameters import expect
from webbamt.core.learning.em.structure import Run
from webbamt.core.learning.fitting import fit_network
from webbamt.core.learning.knowledge import Knowledge
from webbamt.core.learning.missingness import blank_rules
from webbamt.core.network import Network
from webbamt.core.nodes.base import Conditional
from webbamt.core.structure.arcs import assess
from webbamt.core.structure.arcs.bootstrap import resample_graphs, summarise
from webbamt.core.structure.search import find_graph, score_report

FINAL_COMPLETIONS = 3000
"""The budget of completed rows for the final fit, whose models cost more for each row than EM's."""


def validate(schema: Schema, options: LearnOptions) -> None:
    """Refuse options that contradict each other or the columns, without looking at any row."""
    Knowledge.of(schema, options)


def learn(
    source: Table, options: LearnOptions, progress: Progress = silent, resample: bool = True
) -> Network:
    """Without `resample`, the bootstrap is left to `resampled_graphs` and `with_bootstrap`."""
    screened = screen(source, options)
    knowledge = Knowledge.of(screened.table.schema, options)
    if not source.total:
        raise InputError("The table has no rows to learn from.")
    timings: dict[str, float] = {}

    @contextmanager
    def timing(stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        timings[stage] = time.perf_counter() - start

    resamples = options.bootstrap if resample else 0
    whole, progress = progress, portion(progress, 0, 1 / (1 + resamples / 10))
    written = knowledge.arrange(replace(source, schema=screened.table.schema))
    knowledge.check_rows(written)
    table = completed = knowledge.arrange(screened.table) if screened.notes else written
    run, notes = None, [*knowledge.notes, *screened.notes]
    if table.missing.any():
        with timing("em"):
            numbered = replace(screened.table, origins=np.arange(source.rows))
            run = run_with_best_states(numbered, options, portion(progress, 0, 0.5))
            knowledge = _resolved(numbered.schema, options, run.network)
            table = knowledge.arrange(numbered)
            completed = run.completed(table, FINAL_COMPLETIONS)
            graph, given = run.network.graph, _kept(run, options)
            notes += _em_notes(run, written)
    else:
        with timing("search"):
            graph = find_graph(table, knowledge.options, knowledge.rules, portion(progress, 0, 0.4)).graph
            given = dict(knowledge.fixed_models)
    with timing("fit"):
        network = fit_network(
            completed,
            graph,
            knowledge.options,
            knowledge.rules,
            portion(progress, 0.5, 0.95),
            given,
            observed=table if run else None,
        )
        blanks = blank_rules(written, completed) if run else ()
    with timing("arcs"):
        progress("Measuring the arcs", 0.95)
        score = score_report(completed, network.graph, knowledge.options)
        arcs = assess(completed, network.graph, knowledge.rules)
    em = run and EmReport(
        trace=run.trace, iterations=len(run.trace), converged=run.converged, restarts=run.restarts
    )
    findings = Findings(
        options=options,
        rows=source.rows,
        score=score,
        arcs=arcs,
        em=em,
        notes=tuple(notes),
        suspect_shares=screened.suspect_shares,
    )
    network = replace(network, blanks=blanks, findings=findings)
    if resamples:
        with timing("bootstrap"):
            rest = portion(whole, 1 / (1 + resamples / 10), 1)
            network = with_bootstrap(network, resampled_graphs(source, network, range(resamples), rest))
    return replace(network, findings=network.findings.model_copy(update={"timings": timings}))


def resampled_graphs(
    source: Table, network: Network, numbers: Sequence[int], progress: Progress = silent
) -> list[Graph]:
    """The graphs of some bootstrap resamples. Each depends on the seed and its number alone."""
    assert network.findings.options
    source = screen(source, network.findings.options).table
    knowledge = _resolved(source.schema, network.findings.options, network)
    table = knowledge.arrange(source)
    if table.missing.any():
        table = expect(network, table, knowledge.options.seed, FINAL_COMPLETIONS).table
    return resample_graphs(table, knowledge.options, knowledge.rules, numbers, progress)


def with_bootstrap(network: Network, graphs: Sequence[Graph]) -> Network:
    """The network with the confidence in its arcs, from the graphs of all resamples."""
    assert network.findings.options
    observed = tuple(column for column in network.schema if not column.hidden)
    rules = _resolved(observed, network.findings.options, network).rules
    arcs, report = summarise(network.schema, network.findings.arcs, graphs, rules)
    return replace(network, findings=network.findings.model_copy(update={"arcs": arcs, "bootstrap": report}))


def _resolved(source: Schema, options: LearnOptions, network: Network) -> Knowledge:
    """The knowledge, with the states that learning chose for the hidden variables."""
    hidden = {column.name: column.states for column in network.schema if column.hidden}
    return Knowledge.of(source, options.model_copy(update={"hidden": hidden}))


def _kept(run: Run, options: LearnOptions) -> dict[int, Conditional]:
    """The nodes whose model from EM is final: those around a hidden variable, and those of the named kind."""
    network = run.network
    around = {j for node in run.knowledge.hidden for j in (node, *network.children[node])}

    def final(node: int) -> bool:
        column, parents = network.schema[node], network.parent_columns(node)
        if column.categorical and all(parent.categorical for parent in parents):
            return node in around or node in run.knowledge.fixed or not options.free_structure
        asked = options.classifier if column.categorical else options.continuous
        in_own_units = not run.data.ladders.keys() & {node, *network.graph[node]}
        return in_own_units and (
            asked in ("logit", "gaussian", "mixture") or (asked == "auto" and node in around)
        )

    return {node: model for node, model in enumerate(network.conditionals) if final(node)}


def _em_notes(run: Run, table: Table) -> list[str]:
    notes = doubts(run)
    if incomplete := int(table.missing[: len(run.knowledge.columns)].any(axis=0).sum()):
        notes.append(f"Learned from all {table.rows:,} rows by EM, including the {incomplete:,} with blanks.")
    if not run.converged and len(run.trace) == run.knowledge.options.em.max_iterations:
        notes.append("EM reached its limit of iterations before it converged. Raise em.max_iterations.")
    return notes
