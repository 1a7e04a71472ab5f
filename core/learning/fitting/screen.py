"""How well each node's classical model does: its held-out likelihood, and whether it misfits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress
from webbamt.core.base.randomness import uniforms
from webbamt.core.base.stages import map_with_progress
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions import normal
from webbamt.core.distributions.prediction import Mixture
from webbamt.core.graph.dag import Graph, ancestors, children
from webbamt.core.learning.fitting import misfit
from webbamt.core.nodes import Conditional, TrainingRows, fit_family

SCREENED_ROWS = 4000
FALSE_ALARMS = 0.01
"""The chance that any node seems to misfit, in a table that does come from the classical network."""
WIDESPREAD = 0.25
"""If this share of the nodes or of the numbers misfit, the others hardly fit either."""


@dataclass(frozen=True, eq=False)
class Trial:
    """What a node's classical model scored, fitted without the held-out rows."""

    held: Floats
    parameters: int
    shape: float
    earlier: Ints
    """The node's parents, and the nodes before it that may become parents."""
    dependence: Floats
    """Of its residuals on each of those."""


@dataclass(frozen=True, eq=False)
class Screen:
    schema: Schema
    graph: Graph
    trials: dict[int, Trial]

    @classmethod
    def run(
        cls,
        rows: TrainingRows,
        graph: Graph,
        order: Ints,
        nodes: Sequence[int],
        addable: Bools,
        options: LearnOptions,
        progress: Progress,
    ) -> Self:
        """Try the `nodes`. An arc may be added if it is `addable[parent, child]` and follows the `order`."""
        screened = np.ascontiguousarray(rows.cells[:, :SCREENED_ROWS])
        classes, position = misfit.classes(rows.schema, screened), np.argsort(order)

        def test(node: int) -> Trial:
            family = [node, *graph[node]]
            schema = tuple(rows.schema[column] for column in family)
            fitted = Table.of(schema, rows.cells[family, rows.fitted[0] :])
            model = plain = fit_family(fitted, options)
            if not schema[0].categorical and any(column.categorical for column in schema):
                # Shrinking a narrow configuration's spread to a wide one's would pass for misfit.
                plain = fit_family(fitted, options.model_copy(update={"smoothing": 0}))
            noise = uniforms(options.seed, -3 - node, 0, screened.shape[1])
            residuals = misfit.residuals(plain.predict(screened[family[1:]]), screened[node], noise)
            before = addable[:, node] & (position < position[node])
            before[family[1:]] = True
            earlier = np.flatnonzero(before)
            dependence = misfit.dependence_scores(residuals, classes, earlier)
            held = held_out(rows, model, node, graph[node])
            if not schema[0].categorical:
                # The model that is kept learns from the held-out rows too, and an outlier there can bend it.
                final = fit_family(Table.of(schema, rows.cells[family]), options)
                held = min(held, held_out(rows, final, node, graph[node]), key=np.mean)
            return Trial(held, model.parameter_count, misfit.shape_score(residuals), earlier, dependence)

        return cls(
            rows.schema, graph, map_with_progress(nodes, test, "Testing the classical models", progress)
        )

    @cached_property
    def misfits(self) -> set[int]:
        odd_shape = -normal.quantile(FALSE_ALARMS / 2 / len(self.trials))
        return {node for node, trial in self.trials.items() if trial.shape > odd_shape or self._depends[node]}

    @cached_property
    def widespread(self) -> bool:
        numbers = {node for node in self.trials if not self.schema[node].categorical}
        groups = (set(self.trials), numbers)
        return any(len(self.misfits & group) >= WIDESPREAD * len(group) + 0.5 for group in groups)

    def candidates(self, node: int) -> list[int]:
        """Further parents worth trying, the most promising first. Unlinked columns are left out."""
        trial, linked = self.trials[node], self._components[node] - set(self.graph[node])
        # For a root the tests were of plain independence. Without this, parents of one child get linked.
        hint = -normal.quantile(FALSE_ALARMS / max(len(trial.earlier), 1))
        if not self.graph[node] and not (trial.dependence > hint).any():
            return []
        ranked = trial.earlier[np.argsort(-trial.dependence, kind="stable")]
        return [other for other in ranked.tolist() if other in linked]

    @cached_property
    def _depends(self) -> dict[int, list[int]]:
        """For each node, the columns on which its residuals depend beyond doubt."""
        tests = 2 * sum(len(trial.earlier) for trial in self.trials.values())
        least = -normal.quantile(FALSE_ALARMS / 2 / max(tests, 1))
        return {node: trial.earlier[trial.dependence > least].tolist() for node, trial in self.trials.items()}

    @cached_property
    def _components(self) -> dict[int, set[int]]:
        """For each node, all that a path of arcs and such dependences reaches."""
        above = tuple((*parents, *self._depends.get(node, ())) for node, parents in enumerate(self.graph))
        links = tuple(up + down for up, down in zip(above, children(above), strict=True))
        components: dict[int, set[int]] = {}
        for node in self.trials:
            if node not in components:
                reached = ancestors(links, [node])
                components |= dict.fromkeys(reached, reached)
        return components


def held_out(rows: TrainingRows, model: Conditional, node: int, parents: Sequence[int]) -> Floats:
    """Each held-out cell's log probability. An unrounded one gets a narrow range, so that masses compare."""
    cells = rows.cells[:, : len(rows.held)]
    prediction, child = model.predict(cells[list(parents)]), cells[node]
    scores = prediction.log_probability(child)
    if isinstance(prediction, Mixture) and not prediction.scale.step:
        reach = 1e-6 * rows.cells[node].std() + 1e-13 * np.abs(child)
        ranges = prediction.log_between(child - reach, child + reach)
        scores = np.where(child == prediction.scale.absent, scores, ranges)
    floor = np.median(np.maximum(scores, -1e6)) - 30  # one wild cell must not decide
    return np.asarray(np.maximum(scores, floor))
