"""Structure learning on rows from reference networks: errors against the true graph, and speed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Figure, Inputs, Lap, Race, timed
from benchmarks.references import reference
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, from_arcs
from webbamt.core.graph.equivalence import distance
from webbamt.core.learning import learn
from webbamt.core.structure import find_graph, score_report

ROWS = 20_000
SEEDS = (101, 102, 103)  # none of them was used in tuning
DISCRETE = ("child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts", "water", "andes")
GAUSSIAN = ("ecoli70", "arth150")
MIXED = ("sangiovese",)
HELD_OUT = ("asia", "pigs", "magic-niab")
CLIMB = LearnOptions(score="bic", search="hill_climbing")
# To keep the suite short, a peer that needs over a minute on a network, and is not the faster one, sits out.
TOO_SLOW = {("pigs", "greedy"), ("andes", "miic")}


@dataclass(frozen=True, eq=False)
class Case:
    inputs: Inputs
    name: str
    table: Table
    truth: Graph

    @cached_property
    def file(self) -> Path:
        columns = {
            f"v{j}": pa.array([f"s{state}" for state in range(column.size)]).take(cells.astype(int))
            if column.categorical
            else cells
            for j, (column, cells) in enumerate(zip(self.table.schema, self.table.cells, strict=True))
        }
        path = self.inputs.scratch / f"{self.name}.csv"
        csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none", quoting_header="none"))
        return path

    @cached_property
    def bnlearn(self) -> Any:
        kinds = {column.categorical for column in self.table.schema}
        scores = ["bic-cg"] if len(kinds) == 2 else ["bic", "k2", "bde"] if True in kinds else ["bic-g"]
        return self.inputs.peer("r", "bnlearn_search.R", table=self.file, scores=scores)

    def peer(self, method: str) -> tuple[float, Graph]:
        if method == "bnlearn":
            reply = self.bnlearn
        else:
            reply = self.inputs.peer("py", "python_search.py", table=self.file, method=method)
        return reply["seconds"], from_arcs(
            len(self.truth), ((int(a[1:]), int(b[1:])) for a, b in reply["arcs"])
        )

    def ours(self, options: LearnOptions, repeats: int = 5) -> tuple[float, Graph]:
        def search() -> Graph:
            fresh = replace(self.table)  # so that nothing prepared in an earlier run is used again
            return find_graph(fresh, options, ArcConstraints.of(fresh.schema, options)).graph

        return timed(search, repeats, patience=1)

    @cached_property
    def errors(self) -> int:
        return distance(learn(self.table, LearnOptions()).graph, self.truth)


def run(inputs: Inputs) -> Iterator[Race | Figure]:
    @cache
    def case(name: str, seed: int = SEEDS[0]) -> Case:
        return Case(inputs, name, *reference(inputs.networks, name, ROWS, seed))

    some = slice(1 if inputs.quick else None)
    discrete = [case(name) for name in DISCRETE[some]]
    totals = [sum(case(name, seed).errors for name in DISCRETE[some]) for seed in SEEDS[1:]]
    totals.insert(0, sum(one.errors for one in discrete))
    yield Figure(
        work="Errors in the default graph, eight discrete networks, three samples",
        target="at most 240",
        measured=", ".join(map(str, totals)),
        met=max(totals) <= 240,
        detail=_errors(discrete),
    )
    others = [case(name) for name in (*GAUSSIAN[some], *MIXED)]
    yield Figure(
        work="Errors in the default graph, Gaussian and mixed networks",
        target="at most half of bnlearn's on each",
        measured=f"{sum(one.errors for one in others)} against {sum(map(_bnlearn_errors, others))}",
        met=all(2 * one.errors <= _bnlearn_errors(one) for one in others),
        detail=_errors(others),
    )
    aside = [case(name) for name in HELD_OUT[some]]
    yield Figure(
        work="Errors in the default graph, networks kept aside while tuning",
        target="",
        measured=f"{sum(one.errors for one in aside)} against bnlearn's {sum(map(_bnlearn_errors, aside))}",
        met=None,
        detail=_errors(aside),
    )
    worst = max(
        abs(score_report(one.table, one.peer("bnlearn")[1], LearnOptions(score=name)).value - theirs)
        for one in discrete
        for name, theirs in zip(("bic", "k2", "bdeu"), one.bnlearn["scores"], strict=True)
    )
    yield Figure(
        work="BIC, K2 and BDeu against bnlearn's",
        target="within 1e-6",
        measured=f"{worst:.0e}",
        met=worst < 1e-6,
    )

    large = [] if inputs.quick else [case("pigs")]
    laps = [_climb(one, "bnlearn", "greedy") for one in discrete + large]
    yield Race(work="Discrete hill climbing", peer="the faster of bnlearn and pyAgrum", target=15, laps=laps)
    laps = [_climb(case(name), "bnlearn", "pybnesian") for name in (*GAUSSIAN, "magic-niab")[some]]
    yield Race(
        work="Gaussian hill climbing", peer="the faster of bnlearn and PyBNesian", target=30, laps=laps
    )
    laps = [_climb(case(name), "bnlearn") for name in (*MIXED, "healthcare")[some]]
    yield Race(work="Mixed hill climbing", peer="bnlearn `bic-cg`", target=10, laps=laps)
    laps = [_default(one) for one in discrete if (one.name, "miic") not in TOO_SLOW]
    yield Race(work="Default search on discrete tables", peer="pyAgrum MIIC", target=3, laps=laps)


def _bnlearn_errors(case: Case) -> int:
    return distance(case.peer("bnlearn")[1], case.truth)


def _errors(cases: list[Case]) -> str:
    return "<br>".join(f"{case.name} {case.errors} (bnlearn {_bnlearn_errors(case)})" for case in cases)


def _climb(case: Case, *methods: str) -> Lap:
    theirs, rival = min(case.peer(method) for method in methods if (case.name, method) not in TOO_SLOW)
    ours, graph = case.ours(CLIMB)
    mine, other = (score_report(case.table, found, CLIMB).value for found in (graph, rival))
    lead = (mine - other) / abs(other)
    return Lap(input=case.name, ours=ours, theirs=theirs, as_good=lead > -0.002, quality=f"score {lead:+.2%}")


def _default(case: Case) -> Lap:
    theirs, rival = case.peer("miic")
    quality = f"{case.errors} errors against {distance(rival, case.truth)}"
    return Lap(input=case.name, ours=case.ours(LearnOptions())[0], theirs=theirs, quality=quality)
