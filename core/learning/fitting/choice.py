"""`auto`: for each node the classical model, unless a network predicts held-out rows better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion
from webbamt.core.base.stages import map_with_progress
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.learning.fitting.lattice import MIN_LISTING_GAIN, lattice_parents, train_listed
from webbamt.core.learning.fitting.orders import oriented, preferred_order
from webbamt.core.learning.fitting.screen import Screen, held_out
from webbamt.core.nodes import (
    FEW_ROWS,
    Conditional,
    Encoding,
    Experts,
    MlpTrainer,
    TrainingRows,
    final_model,
    to_model,
)

MOST_CANDIDATES, MOST_KEPT, MOST_INPUTS = 24, 16, 400
MOST_REORDERED = 40
AS_GOOD = 0.01
"""The log-likelihood of a row that a readable model is worth."""
LEAST_JUDGED = 2000
"""Parents are judged on the held-out rows, topped up to this many with fitted ones."""
LEAST_GAIN, FLATTERY = 0.001, 0.002
"""The log-likelihood of a row that an arc is worth, and that a useless one gains on a fitted row."""
SELECTION = 3.0
"""The log-likelihood that a parent may owe to being among the best of many, for each e-fold of them."""


class Choice(NamedTuple):
    """A node's parents and network, or None for the classical model, and each held-out row's score."""

    parents: tuple[int, ...]
    model: Conditional | None
    held: Floats


@dataclass(frozen=True, eq=False)
class Chooser:
    rows: TrainingRows
    nodes: Sequence[int]
    """Those whose model is to be chosen. The others keep their parents."""
    options: LearnOptions
    constraints: ArcConstraints

    def choose(self, graph: Graph, progress: Progress) -> dict[int, Choice]:
        """The search ranks orders by linear fits. Where those misfit, the table's order is tried too."""
        order = preferred_order(self.rows.schema, graph)
        screen = self._screen(graph, order, portion(progress, 0, 0.15))
        rival = self._rival(graph, portion(progress, 0.15, 0.2)) if screen.widespread else None
        first = self._choose_all(screen, portion(progress, 0.2, 0.6 if rival else 1))
        if rival is None:
            return first
        second = self._choose_all(rival, portion(progress, 0.6, 1))
        gains = np.sum([second[node].held - first[node].held for node in self.nodes], axis=0)
        return second if _exceeds(gains, 0.5) else first

    def _screen(self, graph: Graph, order: Ints, progress: Progress) -> Screen:
        addable = self.constraints.permitted & self.options.free_structure
        return Screen.run(self.rows, graph, order, self.nodes, addable, self.options, progress)

    def _rival(self, graph: Graph, progress: Progress) -> Screen | None:
        if not self.options.free_structure or self.rows.count < FEW_ROWS or len(graph) > MOST_REORDERED:
            return None
        kept = tuple(
            tuple(p for p in parents if node not in self.nodes or p in self.constraints.start[node])
            for node, parents in enumerate(graph)
        )
        order = preferred_order(self.rows.schema, kept)
        rival = oriented(graph, order)
        others_stay = all(rival[node] == graph[node] for node in set(range(len(graph))) - set(self.nodes))
        usable = rival != graph and others_stay and self.constraints.allows(rival)
        return self._screen(rival, order, progress) if usable else None

    def _choose_all(self, screen: Screen, progress: Progress) -> dict[int, Choice]:
        nodes = sorted(self.nodes, key=lambda node: -len(screen.trials[node].earlier))  # the slowest first
        return map_with_progress(
            nodes, partial(self._choose_one, screen), "Choosing each node's model", progress
        )

    def _choose_one(self, screen: Screen, node: int) -> Choice:
        rows, trial = self.rows, screen.trials[node]
        classical = Choice(screen.graph[node], None, trial.held)
        doubted = node in screen.misfits or screen.widespread
        parents = self._affordable(node, classical.parents, screen.candidates(node) if doubted else [])
        # With few rows, or few for each parameter, the screen misses too much to be trusted.
        if parents is None or not (doubted or rows.count < max(FEW_ROWS, 20 * trial.parameters)):
            return classical
        rng = np.random.default_rng([self.options.seed, node])
        firm = (
            self.constraints.start[node]
            if screen.widespread and self.options.free_structure
            else classical.parents
        )
        trainer, parents = self._train_and_prune(node, parents, firm, len(trial.earlier), rng)
        model = to_model(trainer)
        held = held_out(rows, model, node, parents)
        if isinstance(model, Experts):  # its knots have seen the held-out rows
            held -= len(model.scale.values) / 2 / rows.count
        # A classical model that is known to miss something has to win clearly; otherwise the network must.
        missing = node in screen.misfits or not set(parents) <= set(classical.parents)
        margin = -1 if missing else 0.5 if doubted else 1.5
        gains = held - trial.held - (0 if missing else AS_GOOD)
        if not (_exceeds(gains, margin) and (parents or isinstance(model, Experts))):
            return classical
        model = final_model(trainer, rows.empirical[node], rows.cells[parents], rng)
        if lattice := lattice_parents(rows, node, parents, model, rng):
            trainer = train_listed(rows, node, parents, lattice, rng)
            listed = held_out(rows, to_model(trainer), node, parents)
            if _exceeds(listed - held - MIN_LISTING_GAIN, 0):
                model, held = to_model(trainer.fine_tuned(rng)), listed
        return Choice(tuple(parents), model, held)

    def _train_and_prune(
        self, node: int, parents: list[int], firm: Sequence[int], choices: int, rng: np.random.Generator
    ) -> tuple[MlpTrainer, list[int]]:
        """A network on those parents that are `firm` or earn their place. There were so many `choices`."""
        trainer, rows = self._train(node, parents, rng), self.rows
        if not (optional := [place for place, parent in enumerate(parents) if parent not in firm]):
            return trainer, parents
        judged = min(max(len(rows.held), LEAST_JUDGED), rows.count)
        fitted = 1 - len(rows.held) / judged
        least = (LEAST_GAIN + fitted * FLATTERY) * judged
        least += SELECTION * math.log(max(choices / MOST_CANDIDATES, 1))
        costs = {place: least + fitted * trainer.encodings[place].width for place in optional}
        trainer, places = trainer.pruned(
            costs, np.arange(judged), min(self.constraints.max_parents, MOST_KEPT)
        )
        kept = [parents[place] for place in places]
        if not kept or (rows.count < FEW_ROWS and len(kept) < 0.7 * len(parents)):
            trainer = self._train(node, kept, rng)  # the others' noise would linger in the weights
        return trainer, kept

    def _affordable(self, node: int, parents: Sequence[int], candidates: list[int]) -> list[int] | None:
        """The parents and as many candidates as a network can take, or None if it has no use here."""
        schema = self.rows.schema
        room = MOST_INPUTS - sum(schema[column].size or 3 for column in (node, *parents))
        if room < 0:
            return None
        chosen = list(parents)
        for candidate in candidates[: MOST_CANDIDATES if len(parents) < self.constraints.max_parents else 0]:
            if (width := schema[candidate].size or 3) <= room:
                room -= width
                chosen.append(candidate)
        return sorted(chosen) if chosen or not schema[node].categorical else None

    def _train(self, node: int, parents: list[int], rng: np.random.Generator) -> MlpTrainer:
        rows, encodings = self.rows, [self._encodings[parent] for parent in parents]
        start = MlpTrainer.start(rows.empirical[node], encodings, rows.cells[parents], rows.fitted, rng)
        return start.trained(rows.fitted, rows.held, rng)

    @cached_property
    def _encodings(self) -> list[Encoding]:
        return [Encoding.of(marginal) for marginal in self.rows.empirical]


def _exceeds(gains: Floats, errors: float) -> bool:
    """Whether the mean gain is more than so many standard errors."""
    return bool(gains.mean() > errors * gains.std() / math.sqrt(len(gains)))
