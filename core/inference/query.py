"""Answers to questions: exact where that is possible within the budget, and otherwise sampled."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from webbamt.core.base.compute import parallel_map, spans, thread_count
from webbamt.core.graph.dag import ancestors
from webbamt.core.inference.directions import unsettled_arcs
from webbamt.core.inference.evidence import RULED_OUT, Evidence, node_named
from webbamt.core.inference.exact.discrete import Discrete, solve_discrete, solve_whole
from webbamt.core.inference.exact.linear import Linear, solve_linear
from webbamt.core.inference.marginals import Marginal, jackknife, of_cell, of_draws, of_mixtures, of_states
from webbamt.core.inference.question import Answer, NumberMarginal, Question, StateMarginal
from webbamt.core.inference.sampled.patch import normalised
from webbamt.core.inference.sampled.sampler import MOST_WORK, Draws, Sampler, node_costs
from webbamt.core.network import Network

_RUNS = 16
_WORK_PER_NODE = 2.5e5
"""Draws times `node_costs`, for each of 12 to 100 nodes: hundredths of a second on a small network."""
_SECOND_TRY = 16
"""How many times that work, counting passes, may go into a second try at an answer that came out coarse."""
_RUN_SIZES = (128, 2048)
_DRAWN_CELLS = 1 << 24
_COARSE, _ROUGH = 0.02, 0.05
_SIDE_CELLS = 1 << 18


class _Found(NamedTuple):
    marginals: dict[int, Marginal]
    log_evidence: float
    log_evidence_error: float = 0.0
    draws: int = 0
    passes: int = 1


def answer(network: Network, question: Question) -> Answer:
    """The same question always gets the same answer."""
    evidence, schema = Evidence.of(network, question), network.schema
    names = question.targets
    targets = range(len(schema)) if names is None else [node_named(network, name) for name in names]
    exact: Discrete | Linear | None = solve_whole(evidence)
    if exact is None:
        part = ancestors(evidence.network.graph, targets) | evidence.causes
        exact = solve_discrete(evidence, part) or solve_linear(evidence, part)
    found = _Found(_exactly(exact), exact.log_evidence) if exact else _by_sampling(evidence, targets)
    marginals = {
        schema[node].name: found.marginals.get(node) or of_cell(network, node, evidence.known[node])
        for node in targets
    }
    numbers = [
        schema[n] for n, cell in evidence.observed.items() if not schema[n].size and cell != schema[n].absent
    ]
    error = max(map(_relative_error, marginals.values()), default=0.0) if found.draws else 0.0
    unsettled = unsettled_arcs(evidence, targets)
    notes = []
    if unsettled:
        listed = ", ".join(f"{arc.parent} → {arc.child}" for arc in unsettled)
        notes.append(f"This answer depends on directions that the data cannot settle: {listed}.")
    for node in evidence.broken_rules() if found.log_evidence < RULED_OUT else ():
        parents = ", ".join(repr(column.name) for column in network.parent_columns(node))
        notes.append(
            f"This evidence has a probability of next to zero: {schema[node].name!r} cannot have that value "
            f"given {parents}. Retract some of it."
        )
    if found.draws and _coarseness(found) > _ROUGH:
        notes.append("This answer is rough: the evidence is hard to sample from. See its error.")
    return Answer(
        method="sampled" if found.draws else "exact",
        error=error,
        draws=found.draws,
        log_evidence=found.log_evidence - sum(math.log(column.step or 1) for column in numbers)
        if evidence.observed or evidence.limits
        else 0.0,
        log_evidence_kind="density" if numbers else "probability",
        log_evidence_error=found.log_evidence_error,
        marginals=marginals,
        unsettled_arcs=unsettled,
        notes=tuple(notes),
    )


def _exactly(solution: Discrete | Linear) -> dict[int, Marginal]:
    network = solution.evidence.original
    marginals: dict[int, Marginal] = {
        node: of_states(network.schema[node], probabilities)
        for node, probabilities in solution.probabilities.items()
    }
    if isinstance(solution, Linear):
        marginals |= of_mixtures(network, solution.numeric, solution.marginals)
    return marginals


def _by_sampling(evidence: Evidence, targets: Sequence[int]) -> _Found:
    """Even so, targets whose own part of the network is small and categorical get their exact marginals."""
    network, sampler = evidence.network, Sampler.of(evidence)
    settled = _exactly(sampler.exact) if sampler.exact else {}
    if isinstance(sampler.exact, Discrete):
        numeric = [
            node
            for node, column in enumerate(network.schema)
            if not column.size and node not in evidence.known
        ]
        categorical = ancestors(network.graph, targets) - ancestors(network.children, numeric)
        side = solve_discrete(evidence, categorical | evidence.causes, _SIDE_CELLS)
        settled |= _exactly(side) if side else {}
    wanted = [node for node in dict.fromkeys(targets) if node not in settled and node not in evidence.known]
    part = ancestors(network.graph, wanted) | evidence.causes
    work = _WORK_PER_NODE * np.clip(len(network.schema), 12, 100)
    cost = _RUNS * max(node_costs(evidence.original)[list(part)].sum(), 1)
    room = _DRAWN_CELLS / _RUNS / len(network.schema)
    size = int(np.clip(min(work / cost, room), *_RUN_SIZES))
    found = _estimate(sampler, wanted, part, size)
    coarseness = _coarseness(found) if found else math.inf
    if sampler.exact is None and coarseness > _COARSE:
        allowed = work * _SECOND_TRY if coarseness < 2 * _ROUGH else MOST_WORK
        more = int(min(4 * size, room, allowed / cost / (found.passes if found else 1)))
        found = _estimate(sampler, wanted, part, more) if more >= 2 * size else found
    if found is None:
        raise evidence.refusal(certain=False)
    return found._replace(marginals=found.marginals | settled)


def _estimate(sampler: Sampler, wanted: list[int], part: set[int], size: int) -> _Found | None:
    """Independent runs, each weighted by its estimate of the evidence. Their scatter gives the errors."""

    def draw(span: slice) -> Draws:
        draws = sampler.draw(range(span.start, span.stop), size, seed=0, nodes=part, together=_RUNS)
        return draws._replace(cells=draws.cells[wanted])

    parts = parallel_map(draw, spans(_RUNS, math.ceil(_RUNS / min(thread_count(), 4))))
    log_evidence = np.concatenate([draws.log_evidence for draws in parts])
    if log_evidence.max() == -np.inf:
        return None
    weights, log_total = normalised(log_evidence)
    cells = np.hstack([draws.cells for draws in parts]).reshape(len(wanted), _RUNS, size)
    network = sampler.evidence.original
    marginals = {
        node: of_draws(network, node, runs, weights) for node, runs in zip(wanted, cells, strict=True)
    }
    passes = max(draws.passes for draws in parts)
    relative_error = jackknife(_RUNS * weights[:, None], np.ones(_RUNS))[1][0]
    found = _Found(marginals, float(log_total) - math.log(_RUNS), float(relative_error), _RUNS * size, passes)
    # An error of e means about 1 / e² effective draws, and all the runs may have missed a state that rare.
    least = max(_coarseness(found) ** 2, 1 / found.draws)
    for node, marginal in marginals.items():
        if isinstance(marginal, StateMarginal) and marginal.error < least:
            marginals[node] = marginal.model_copy(update={"error": least})
    return found


def _relative_error(marginal: Marginal) -> float:
    return marginal.error / (marginal.sd or 1.0) if isinstance(marginal, NumberMarginal) else marginal.error


def _coarseness(found: _Found) -> float:
    """The largest error, allowing for a mean that has few draws only because the number seldom applies."""
    return max(
        (
            _relative_error(m) * math.sqrt(max(1 - getattr(m, "not_applicable", 0), 0))
            for m in found.marginals.values()
        ),
        default=found.log_evidence_error,
    )
