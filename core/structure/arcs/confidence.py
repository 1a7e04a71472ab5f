"""How sure each arc's presence and direction are, from its margins in score over the nearest other graphs.

A margin over its standard error tells how often resampled rows would agree, with no search of them
(Kishino and Hasegawa 1989).
"""

from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats
from webbamt.core.base.compute import parallel_map
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import ancestors
from webbamt.core.graph.equivalence import settled_arcs as compelled_arcs
from webbamt.core.structure.discovery import Discovery
from webbamt.core.structure.reversals import doubts, find_rivals, with_and_without

SURE_PRESENCE, SURE_DIRECTION = 0.95, 0.975
"""What a settled arc needs."""
_MIN_ERROR = 1.0
"""Of a margin. Equivalent graphs have no error, and still differ a little by their priors."""


class Confidence(NamedTuple):
    presence: float
    direction: float

    @property
    def fields(self) -> dict[str, float | bool]:
        """Those of an `Arc`."""
        presence, direction = round(self.presence, 4), round(self.direction, 4)
        settled = presence >= SURE_PRESENCE and direction >= SURE_DIRECTION
        return {"presence": presence, "direction": direction, "settled": settled}


def confidences(
    discovery: Discovery, known: ArcConstraints, missing: Bools, design_effects: Floats
) -> dict[tuple[int, int], Confidence]:
    """`known` is what the user stated, and `missing[column, row]` marks the cells that were only guessed.
    The score took a pair's rows for so many times more evidence than they are as `design_effects` says.

    Perfect models would fit both directions equally well, so a direction wins by its rival's misfit. That is
    evidence only where the winning models fit, and so do the table's others, and where the rival did not lose
    by a limit of its model.
    """
    graph, score = discovery.graph, discovery.score
    rivals = find_rivals(score, graph) if discovery.rivals is None else discovery.rivals
    # Only the flexible score can tell apart graphs with the same independences.
    identifiable = set(rivals) if discovery.rivals is not None else compelled_arcs(graph, known)
    misfits = doubts(score, graph)
    usual, incomplete = fmean(misfits.values() or [0]), np.asarray(missing.any(axis=1) & ~missing.all(axis=1))

    def confidence(arc: tuple[int, int]) -> Confidence:
        (parent, child), rival = arc, rivals[arc]
        stated = not known.permitted[child, parent] or parent in ancestors(known.required, [child])
        if parent in score.constraints.required[child]:
            return Confidence(1.0, 1.0 if stated else 0.5)
        # Guessed blanks follow the graph that guessed them, so they add nothing to a margin.
        guessed = missing[[node for node in arc if incomplete[node]]]
        seen = 1 - float(guessed.any(axis=0).mean()) if len(guessed) else 1.0

        def chance(margin: float, error: float) -> float:
            effect = float(design_effects[arc])
            return NormalDist().cdf(seen * margin / effect / (error / effect**0.5 + _MIN_ERROR))

        families = with_and_without(graph, parent, child)
        removal = score.gain(*families), score.error(*families)
        if stated or rival is None or arc not in identifiable:
            return Confidence(chance(*removal), 1.0 if stated else 0.5)
        own = {node: graph[node] for node in rival.families}
        doubt = usual + sum(misfits.get(node, 0) for node in own)
        doubt += score.handicap(parent, rival.families.get(parent, graph[parent]))
        # No reversal costs more than going without the arc, though the search may have missed that one.
        margins = (-rival.gain, score.error(own, rival.families)), removal
        return Confidence(
            chance(*removal), min(chance(max(gain - doubt, 0), error) for gain, error in margins)
        )

    return dict(zip(rivals, parallel_map(confidence, rivals), strict=True))
