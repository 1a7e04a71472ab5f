"""Exact posteriors where every unknown is categorical. Any model is tabulated through its prediction."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Floats, log
from webbamt.core.base.compute import spans
from webbamt.core.base.randomness import uniforms
from webbamt.core.distributions.prediction import Categorical
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.exact.junction import JunctionTree, junction_tree
from webbamt.core.inference.exact.propagation import calibrate, load, state_posteriors
from webbamt.core.inference.prior import per_network
from webbamt.core.network import Network

CLIQUE_CELLS = 1 << 24
"""The memory budget of an exact answer: 128 MB of cliques."""
_WHOLE_CELLS = 1 << 20
_TABLE_SHARE = 8
"""A cell of a family costs a prediction, so families get this much less room than cliques."""


@dataclass(frozen=True, eq=False)
class Whole:
    """The tree of a whole categorical network, with its families multiplied in. It serves any evidence."""

    tree: JunctionTree
    log_factors: Floats
    log_potentials: Floats


@dataclass(frozen=True, eq=False)
class Discrete:
    """A calibrated tree, whose variables are the `nodes`."""

    evidence: Evidence
    nodes: Sequence[int]
    tree: JunctionTree
    cliques: Floats
    log_evidence: float

    @cached_property
    def probabilities(self) -> dict[int, list[float]]:
        starts = self.tree.program.state_starts.tolist()
        flat = np.minimum(state_posteriors(self.tree.program, self.cliques), 1).tolist()
        return {node: flat[starts[place] : starts[place + 1]] for place, node in enumerate(self.nodes)}

    @cached_property
    def _conditionals(self) -> list[Floats]:
        """For each clique, P(residual | separator)."""
        program, tables = self.tree.program, []
        for clique, rows in enumerate(np.diff(program.separator_starts)):
            table = self.cliques[program.clique_starts[clique] : program.clique_starts[clique + 1]]
            tables.append(
                table.reshape(rows, -1) / (table.reshape(rows, -1).sum(axis=1, keepdims=True) + 1e-320)
            )
        return tables

    def draw(self, count: int, seed: int, start: int = 0) -> Floats:
        """Rows with the tree's nodes drawn, clique by clique from the roots, and the other unknowns blank."""
        cells, schema = self.evidence.rows(count), self.evidence.original.schema
        for clique in reversed(range(len(self.tree.residuals))):
            index = np.zeros(count, np.int64)
            for node in (self.nodes[variable] for variable in self.tree.separators[clique]):
                index = index * schema[node].size + cells[node].astype(np.int64)
            nodes = [self.nodes[variable] for variable in self.tree.residuals[clique]]
            drawn = Categorical(self._conditionals[clique], index).draw(
                uniforms(seed, nodes[0], start, count)
            )
            cells[nodes] = np.unravel_index(drawn.astype(np.int64), [schema[node].size for node in nodes])
        return cells


def solve_whole(evidence: Evidence) -> Discrete | None:
    """By the network's cached tree, if it has one."""
    network, plan = evidence.original, whole(evidence.original)
    if plan is None:
        return None
    program, nodes = plan.tree.program, range(len(network.schema))
    if not evidence.forced:
        return _calibrated(evidence, nodes, plan.tree, plan.log_potentials.copy())
    log_factors = plan.log_factors.copy()
    for node in evidence.forced:
        log_factors[program.factor_starts[node] : program.factor_starts[node + 1]] = 0
    return _calibrated(evidence, nodes, plan.tree, load(program, log_factors))


def solve_discrete(evidence: Evidence, part: Collection[int], budget: int = CLIQUE_CELLS) -> Discrete | None:
    """For a `part` that holds its own ancestors. None if it has an unknown number or is over the budget."""
    network, known = evidence.network, evidence.known
    nodes = sorted(node for node in part if node not in known)
    if not all(network.schema[node].categorical for node in nodes):
        return None
    variables = {node: variable for variable, node in enumerate(nodes)}
    scopes = {
        node: tuple(variables[member] for member in (*network.graph[node], node) if member in variables)
        for node in sorted(part)
    }
    tree = _plan(
        tuple(network.schema[node].size for node in nodes), tuple(filter(None, scopes.values())), budget
    )
    if tree is None:
        return None
    log_factors, log_scale = [np.empty(0)], 0.0
    for node, scope in scopes.items():
        if node not in evidence.forced:
            table = _log_factor(network, node, known)
            # A density far in its tail would leave no digits for the other factors.
            if (peak := float(table.max())) == -math.inf:
                raise evidence.refusal()
            log_factors += [table - peak] if scope else []
            log_scale += peak
    return _calibrated(evidence, nodes, tree, load(tree.program, np.concatenate(log_factors)), log_scale)


@per_network
def whole(network: Network) -> Whole | None:
    tree = whole_tree(network)
    if tree is None:
        return None
    log_factors = np.concatenate([_log_factor(network, node, {}) for node in range(len(network.schema))])
    return Whole(tree, log_factors, load(tree.program, log_factors))


def whole_tree(network: Network) -> JunctionTree | None:
    """Its variables are the nodes, and its factors their families, the child last."""
    sizes = tuple(column.size for column in network.schema)
    families = tuple((*parents, node) for node, parents in enumerate(network.graph))
    return _plan(sizes, families, _WHOLE_CELLS) if all(sizes) else None


def state_grid(network: Network, nodes: Sequence[int], known: Mapping[int, float], span: slice) -> Floats:
    """[node, configuration]: a span of the combinations of the unknown nodes, the last varying fastest."""
    numbers = np.arange(span.start, span.stop)
    cells = np.empty((len(nodes), len(numbers)))
    for place, node in reversed(list(enumerate(nodes))):
        if node in known:
            cells[place] = known[node]
        else:
            numbers, cells[place] = np.divmod(numbers, network.schema[node].size)
    return cells


def _log_factor(network: Network, node: int, known: Mapping[int, float]) -> Floats:
    """A family's log probabilities over its unknown members, the child last."""
    parents, parts = network.graph[node], []
    for span in spans(math.prod(network.schema[p].size for p in parents if p not in known), 1 << 15):
        prediction = network.conditionals[node].predict(state_grid(network, parents, known, span))
        if node in known:
            parts.append(prediction.log_probability(np.full(span.stop - span.start, known[node])))
        else:
            assert isinstance(prediction, Categorical)
            parts.append(log(prediction.probabilities.ravel()))
    return np.concatenate(parts)


def _plan(sizes: tuple[int, ...], scopes: tuple[tuple[int, ...], ...], budget: int) -> JunctionTree | None:
    cells = sum(math.prod(sizes[variable] for variable in scope) for scope in scopes)
    return junction_tree(sizes, scopes, budget) if cells * _TABLE_SHARE <= budget else None


def _calibrated(
    evidence: Evidence, nodes: Sequence[int], tree: JunctionTree, cliques: Floats, log_scale: float = 0.0
) -> Discrete:
    starts = tree.program.state_starts
    allowed = np.ones(starts[-1])
    for node in (*evidence.known, *evidence.limits):
        if node in nodes:
            states = allowed[starts[nodes.index(node)] : starts[nodes.index(node) + 1]]
            states[:] = evidence.limits.get(node, 0)
            if node in evidence.known:
                states[int(evidence.known[node])] = 1
    log_evidence = log_scale + calibrate(tree.program, cliques, log(allowed))
    if log_evidence == -math.inf:
        raise evidence.refusal()
    return Discrete(evidence, nodes, tree, cliques, log_evidence)
