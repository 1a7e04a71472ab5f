"""Finding the graph with the best score that the rules allow."""

from functools import partial
from typing import NamedTuple

from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import Rules
from webbamt.core.graph.dag import Graph
from webbamt.core.graph.report import ScoreReport
from webbamt.core.structure.scores.base import Score
from webbamt.core.structure.scores.chance import BeyondChance, Uncrowded
from webbamt.core.structure.scores.choice import choose_score
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.search.auto import reconsider
from webbamt.core.structure.search.greedy import Climber
from webbamt.core.structure.search.order import search_orders

_SCOUTED_ROWS = 25_000


class Structure(NamedTuple):
    graph: Graph
    score: str
    search: str
    """What was used, with `auto` resolved."""


def find_graph(
    table: Table, options: LearnOptions, rules: Rules, progress: Progress = silent, start: Graph | None = None
) -> Structure:
    """Search a table without blanks. Given a `start` from an earlier search, go on from there, briefly."""
    name, score, arc_cost = choose_score(table, options)
    search = options.search
    if search == "auto":  # the lenient scores reward chance, and a deeper search would only find more of it
        search = "hill_climbing" if name in ("k2", "bdeu", "aic", "mi") else "order"
    if search == "none":
        return Structure(rules.required, name, search)
    if name == "mi" and options.threshold is None:
        score = BeyondChance(score, table.schema)
    elif name == "qnml" and options.threshold is None and isinstance(score, CountScore):
        score = Uncrowded(score)
    threshold = 0.0
    if options.threshold is not None and search == "hill_climbing":
        threshold, arc_cost = options.threshold, 0.0
    elif options.threshold is not None:  # these searches take losing moves too, so the arc pays, not the move
        arc_cost = options.threshold

    thorough = start is None
    if search == "order" and thorough and table.rows > 4 * _SCOUTED_ROWS:
        # Most of the way to a good order shows in some of the rows, at a fraction of the cost.
        some = table.take(table.lots(options.seed) < _SCOUTED_ROWS / table.rows)
        start = find_graph(some, options, rules, _scoreless(portion(progress, 0, 0.2))).graph
        progress = portion(progress, 0.2, 1)

    def run(score: Score, rules: Rules, progress: Progress) -> Graph:
        first = start if start and rules.hold_for(start) else rules.start
        if search == "order":
            return search_orders(score, rules, first, arc_cost, options.seed, progress, thorough)
        climber = Climber(score, rules, first, arc_cost, progress)
        return climber.wander() if search == "tabu" else climber.climb(threshold)

    graph = run(score, rules, portion(progress, 0, 0.9))
    second = partial(run, progress=_scoreless(portion(progress, 0.9, 1)))
    if name == "additive_bic" and (rival := reconsider(table, graph, rules, arc_cost, second)):
        return Structure(rival, "bic", search)
    return Structure(graph, name, search)


def _scoreless(progress: Progress) -> Progress:
    """For a search whose scores do not compare with those of the main one."""
    return lambda stage, fraction, score=None: progress(stage, fraction)


def score_report(table: Table, graph: Graph, options: LearnOptions) -> ScoreReport:
    """The score of any graph. Mutual information is reported times the rows, as a gain in log-likelihood."""
    name, score, _ = choose_score(table, options)
    values = score.families(graph)
    if name == "mi":
        values -= score.families(((),) * len(graph))
    nodes = {column.name: value for column, value in zip(table.schema, values.tolist(), strict=True)}
    return ScoreReport(name=name, value=float(values.sum()), nodes=nodes)
