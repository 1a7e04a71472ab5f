"""PC-stable beside causal-learn's, with the same tests and level: skeletons, errors and speed."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Inputs, Lap, Race, timed
from benchmarks.references import reference
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import arcs
from webbamt.core.graph.equivalence import settled_arcs
from webbamt.core.structure import search_by_tests

ROWS, SEED = 5000, 101
DISCRETE = ("child", "insurance", "alarm", "hailfinder", "win95pts", "water")
GAUSSIAN = ("ecoli70", "magic-niab")
PC = LearnOptions(search="pc")
Marks = set[tuple[int, int]]
"""The arcs of a pattern. An undirected edge is both of its arcs."""


def run(inputs: Inputs) -> Iterator[Race]:
    for kind, names, test in (("discrete", DISCRETE, "gsq"), ("Gaussian", GAUSSIAN, "fisherz")):
        laps = [_lap(inputs, name, test) for name in names[: 1 if inputs.quick else None]]
        yield Race(work=f"PC-stable on {kind} tables", peer="causal-learn", target=10, laps=laps)


def _lap(inputs: Inputs, name: str, test: str) -> Lap:
    """Ours is as good if it makes no more errors against the true equivalence class."""
    table, truth = reference(inputs.networks, name, ROWS, SEED)
    file = inputs.scratch / f"{name}.npy"
    np.save(file, table.cells.T)
    reply = inputs.peer("py", "causallearn_pc.py", table=file, alpha=PC.alpha, test=test)
    seconds, found = timed(lambda: search_by_tests(table, PC.alpha, ArcConstraints.of(table.schema, PC)))

    true = _marks({*arcs(truth)}, {*arcs(truth)} - settled_arcs(truth))
    ours, theirs = _marks({*arcs(found.graph)}, {*arcs(found.undirected)}), {(a, b) for a, b in reply["arcs"]}
    errors, rival, apart = _edges(ours ^ true), _edges(theirs ^ true), _edges(ours) ^ _edges(theirs)
    skeletons = f"skeletons differ in {len(apart)}" if apart else "same skeleton"
    quality = f"{skeletons}, {len(errors)} errors against {len(rival)}"
    return Lap(
        input=name, ours=seconds, theirs=reply["seconds"], as_good=len(errors) <= len(rival), quality=quality
    )


def _marks(every: Marks, undirected: Marks) -> Marks:
    return every | {(b, a) for a, b in undirected}


def _edges(marks: Marks) -> set[frozenset[int]]:
    return {frozenset(arc) for arc in marks}
