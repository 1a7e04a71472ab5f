"""Running the search that the options ask for, under the score that they ask for."""

from functools import partial
from typing import NamedTuple

from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.base.stages import without_score
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.graph.report import ScoreReport
from webbamt.core.structure.scores.base import Score
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.scores.named import choose_score
from webbamt.core.structure.scores.penalties import MitScore, SparsityPenalty
from webbamt.core.structure.search.auto import reconsider
from webbamt.core.structure.search.hill_climbing import HillClimber
from webbamt.core.structure.search.order import search_orders
from webbamt.core.structure.search.pc import search_by_tests

_PILOT_ROWS = 25_000
"""On a table over four times as large, order search starts from the graph of this many rows."""


class SearchResult(NamedTuple):
    graph: Graph
    score: str
    search: str
    """What was used, with `auto` resolved."""
    reconsidered: bool = False
    """Whether conditional Gaussian BIC overruled the score that the options name."""


def find_graph(
    table: Table,
    options: LearnOptions,
    constraints: ArcConstraints,
    progress: Progress = silent,
    start: Graph | None = None,
) -> SearchResult:
    """Search a table without blanks. Given a `start` from an earlier search, go on from there, briefly."""
    if options.search == "pc":
        pattern = search_by_tests(table, options.alpha, constraints, progress, brief=start is not None)
        return SearchResult(pattern.graph, options.score, "pc")
    name, score, arc_cost = choose_score(table, options)
    search = options.search
    if search == "auto":  # under a weak penalty, a deeper search only finds more false arcs
        search = "hill_climbing" if name in ("k2", "bdeu", "aic", "mi") else "order"
    if search == "none":
        return SearchResult(constraints.required, name, search)
    if name == "mi" and options.threshold is None:
        score = MitScore(score, table.schema)
    elif name == "qnml" and options.threshold is None and isinstance(score, CountScore):
        score = SparsityPenalty(score)
    threshold = 0.0
    if options.threshold is not None and search == "hill_climbing":
        threshold, arc_cost = options.threshold, 0.0
    elif options.threshold is not None:  # these searches take losing moves too, so the arc pays, not the move
        arc_cost = options.threshold

    thorough = start is None
    if search == "order" and thorough and table.rows > 4 * _PILOT_ROWS:
        # Most of the way to a good order shows in some of the rows, at a fraction of the cost.
        some = table.subsample(_PILOT_ROWS, options.seed)
        start = find_graph(some, options, constraints, without_score(portion(progress, 0, 0.2))).graph
        progress = portion(progress, 0.2, 1)

    def run(score: Score, constraints: ArcConstraints, progress: Progress) -> Graph:
        first = start if start and constraints.allows(start) else constraints.start
        if search == "order":
            return search_orders(score, constraints, first, arc_cost, options.seed, progress, thorough)
        hill_climber = HillClimber(score, constraints, first, arc_cost, progress)
        return hill_climber.tabu_search() if search == "tabu" else hill_climber.climb(threshold)

    graph = run(score, constraints, portion(progress, 0, 0.9))
    second = partial(run, progress=without_score(portion(progress, 0.9, 1)))
    if name == "additive_bic" and (rival := reconsider(table, graph, constraints, arc_cost, second)):
        return SearchResult(rival, "bic", search, reconsidered=True)
    return SearchResult(graph, name, search)


def score_report(table: Table, graph: Graph, options: LearnOptions) -> ScoreReport:
    """The score of any graph. Mutual information is reported times the rows, as a gain in log-likelihood."""
    name, score, _ = choose_score(table, options)
    values = score.local_scores(graph)
    if name == "mi":
        values -= score.local_scores(((),) * len(graph))
    nodes = {column.name: value for column, value in zip(table.schema, values.tolist(), strict=True)}
    return ScoreReport(name=name, value=float(values.sum()), nodes=nodes)
