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
from webbamt.core.graph.constraints import Rules
from webbamt.core.graph.dag import Graph
from webbamt.core.learning.fitting.lattice import WORTH_LISTING, gappy_parents, train_listed
from webbamt.core.learning.fitting.orders import oriented, preferred_order
from webbamt.core.learning.fitting.screen import Screen, held_out
from webbamt.core.learning.fitting.steps import for_each
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.neural.encoding import Encoding
from webbamt.core.nodes.neural.models import Experts, finish, snapshot
from webbamt.core.nodes.neural.training import FEW_ROWS, Trainee
from webbamt.core.nodes.resampling import Rows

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
    rows: Rows
    nodes: Sequence[int]
    """Those whose model is to be chosen. The others keep their parents."""
    options: LearnOptions
    rules: Rules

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
        addable = self.rules.permitted & self.options.free_structure
        return Screen.run(self.rows, graph, order, self.nodes, addable, self.options, progress)

    def _rival(self, graph: Graph, progress: Progress) -> Screen | None:
        if not self.options.free_structure or self.rows.count < FEW_ROWS or len(graph) > MOST_REORDERED:
            return None
        kept = tuple(
            tuple(p for p in parents if node not in self.nodes or p in self.rules.start[node])
            for node, parents in enumerate(graph)
        )
        order = preferred_order(self.rows.schema, kept)
        rival = oriented(graph, order)
        others_stay = all(rival[node] == graph[node] for node in set(range(len(graph))) - set(self.nodes))
        usable = rival != graph and others_stay and self.rules.hold_for(rival)
        return self._screen(rival, order, progress) if usable else None

    def _choose_all(self, screen: Screen, progress: Progress) -> dict[int, Choice]:
        nodes = sorted(self.nodes, key=lambda node: -len(screen.trials[node].earlier))  # the slowest first
        return for_each(nodes, partial(self._choose_one, screen), "Choosing each node's model", progress)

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
            self.rules.start[node] if screen.widespread and self.options.free_structure else classical.parents
        )
        trainee, parents = self._train_and_prune(node, parents, firm, len(trial.earlier), rng)
        model = snapshot(trainee)
        held = held_out(rows, model, node, parents)
        if isinstance(model, Experts):  # its knots have seen the held-out rows
            held -= len(model.scale.values) / 2 / rows.count
        # A classical model that is known to miss something has to win clearly; otherwise the network must.
        missing = node in screen.misfits or not set(parents) <= set(classical.parents)
        margin = -1 if missing else 0.5 if doubted else 1.5
        gains = held - trial.held - (0 if missing else AS_GOOD)
        if not (_exceeds(gains, margin) and (parents or isinstance(model, Experts))):
            return classical
        model = finish(trainee, rows.marginals[node], rows.cells[parents], rng)
        if gappy := gappy_parents(rows, node, parents, model, rng):
            trainee = train_listed(rows, node, parents, gappy, rng)
            listed = held_out(rows, snapshot(trainee), node, parents)
            if _exceeds(listed - held - WORTH_LISTING, 0):
                model, held = snapshot(trainee.polished(rng)), listed
        return Choice(tuple(parents), model, held)

    def _train_and_prune(
        self, node: int, parents: list[int], firm: Sequence[int], choices: int, rng: np.random.Generator
    ) -> tuple[Trainee, list[int]]:
        """A network on those parents that are `firm` or earn their place. There were so many `choices`."""
        trainee, rows = self._train(node, parents, rng), self.rows
        if not (optional := [place for place, parent in enumerate(parents) if parent not in firm]):
            return trainee, parents
        judged = min(max(len(rows.held), LEAST_JUDGED), rows.count)
        fitted = 1 - len(rows.held) / judged
        least = (LEAST_GAIN + fitted * FLATTERY) * judged
        least += SELECTION * math.log(max(choices / MOST_CANDIDATES, 1))
        costs = {place: least + fitted * trainee.encodings[place].width for place in optional}
        trainee, places = trainee.pruned(costs, np.arange(judged), min(self.rules.max_parents, MOST_KEPT))
        kept = [parents[place] for place in places]
        if not kept or (rows.count < FEW_ROWS and len(kept) < 0.7 * len(parents)):
            trainee = self._train(node, kept, rng)  # the others' noise would linger in the weights
        return trainee, kept

    def _affordable(self, node: int, parents: Sequence[int], candidates: list[int]) -> list[int] | None:
        """The parents and as many candidates as a network can take, or None if it has no use here."""
        schema = self.rows.schema
        room = MOST_INPUTS - sum(schema[column].size or 3 for column in (node, *parents))
        if room < 0:
            return None
        chosen = list(parents)
        for candidate in candidates[: MOST_CANDIDATES if len(parents) < self.rules.max_parents else 0]:
            if (width := schema[candidate].size or 3) <= room:
                room -= width
                chosen.append(candidate)
        return sorted(chosen) if chosen or not schema[node].categorical else None

    def _train(self, node: int, parents: list[int], rng: np.random.Generator) -> Trainee:
        rows, encodings = self.rows, [self._encodings[parent] for parent in parents]
        start = Trainee.start(rows.marginals[node], encodings, rows.cells[parents], rows.fitted, rng)
        return start.trained(rows.fitted, rows.held, rng)

    @cached_property
    def _encodings(self) -> list[Encoding]:
        return [Encoding.of(marginal) for marginal in self.rows.marginals]


def _exceeds(gains: Floats, errors: float) -> bool:
    """Whether the mean gain is more than so many standard errors."""
    return bool(gains.mean() > errors * gains.std() / math.sqrt(len(gains)))
