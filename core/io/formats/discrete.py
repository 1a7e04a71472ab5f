"""A network as the exchange formats see it, a list of named tables, and the way from there to ours."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.errors import InputError
from webbamt.core.data.schema import NOT_APPLICABLE, Column
from webbamt.core.graph.dag import require_acyclic
from webbamt.core.graph.report import LearningReport
from webbamt.core.io.formats.catalog import (
    CELLS_PER_BYTE,
    FREE_CELLS,
    MAX_IMPORTED_CELLS,
    MAX_NODES,
    MAX_PARENTS,
)
from webbamt.core.network import Network
from webbamt.core.nodes import Tabular

ROUNDING = 0.0201
"""How far from 1 a row may sum: seven times 0.14 passes."""


@dataclass(frozen=True, eq=False)
class Node:
    """`table` has an axis for each parent, then one for the node.

    `originals` is what `names.legalise` recorded about the names that it changed.
    """

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: Floats
    originals: str = ""

    def written_rows(self, separator: str = " ") -> list[str]:
        """The exact probabilities for each configuration, the last parent varying fastest."""
        return [separator.join(map(repr, row)) for row in self.table.reshape(-1, len(self.states)).tolist()]


def fault(line: int, cause: str) -> InputError:
    return InputError(f"Line {line}: {cause}.")


def shown(text: str) -> str:
    """A piece of a file, quoted and short enough for a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def unsupported(line: int, name: str, kind: str) -> InputError:
    return fault(
        line,
        f"{shown(name)} is a node of the kind {shown(kind)}, and only discrete chance nodes with a table "
        "can be imported. Remove or convert it in the program that saved the file",
    )


def numbers(words: Sequence[str], line: int) -> Floats:
    try:
        return np.fromiter(map(float, words), np.float64, len(words))
    except ValueError as error:
        word = str(error).partition(": ")[2][1:-1]
        raise fault(line, f"a table holds {shown(word)}, which is not a number") from None


def _first_repeat(names: Sequence[str]) -> str:
    return shown(Counter(names).most_common(1)[0][0])


class NetworkBuilder:
    """Collects what a reader finds, and refuses what is inconsistent with the line where it stands."""

    def __init__(self, file_size: int) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self.notes: list[str] = []
        self._declared: dict[str, tuple[int, str]] = {}
        self._nodes: dict[str, Node] = {}
        self._codes: dict[str, dict[str, int]] = {}
        self._rescaled: list[str] = []
        self._cells = 0
        self._max_cells = min(MAX_IMPORTED_CELLS, FREE_CELLS + CELLS_PER_BYTE * file_size)

    def declare(self, line: int, name: str, states: Iterable[str], originals: str = "") -> None:
        states = tuple(states)
        if not name:
            raise fault(line, "a node has no name")
        if name in self.states:
            raise fault(line, f"the node {shown(name)} is declared twice")
        if not states or not all(states):
            raise fault(line, f"{shown(name)} has {'a state without a name' if states else 'no states'}")
        if len(set(states)) < len(states):
            raise fault(line, f"{shown(name)} has the state {_first_repeat(states)} twice")
        if len(self.states) == MAX_NODES:
            raise fault(line, f"the network has more than {MAX_NODES:,} nodes, which is the limit")
        self.states[name], self._declared[name] = states, (line, originals)

    def codes(self, name: str) -> dict[str, int]:
        if name not in self._codes:
            self._codes[name] = {state: code for code, state in enumerate(self.states[name])}
        return self._codes[name]

    def shape(self, line: int, name: str, parents: Sequence[str]) -> tuple[int, ...]:
        """The shape of the family's table, checked against the limits before anything is allocated."""
        family = (*parents, name)
        if len(parents) > MAX_PARENTS:
            raise fault(line, f"{shown(name)} has more than {MAX_PARENTS} parents, which is the limit")
        try:
            shape = tuple([len(self.states[member]) for member in family])
        except KeyError as error:
            raise fault(line, f"a table names {shown(error.args[0])}, which is not a declared node") from None
        if len(set(family)) < len(family):
            raise fault(line, f"the table of {shown(name)} names {_first_repeat(family)} twice")
        if self._cells + math.prod(shape) > self._max_cells:
            raise fault(
                line, f"with {shown(name)}, the tables pass {self._max_cells:,} entries, this file's limit"
            )
        return shape

    def define(self, line: int, name: str, parents: Sequence[str], entries: Floats) -> None:
        """In `entries` the node's state varies fastest, then that of its last parent."""
        shape = self.shape(line, name, parents)
        if name in self._nodes:
            raise fault(line, f"{shown(name)} has a second table")
        if entries.size != math.prod(shape):
            raise fault(
                line,
                f"the table of {shown(name)} has {entries.size:,} entries and needs {math.prod(shape):,}",
            )
        table = entries.reshape(shape)
        if not (table.min() >= 0 and table.max() < 1e300):
            raise fault(line, f"the table of {shown(name)} has an entry that is negative or not finite")
        sums = table.sum(axis=-1, keepdims=True)
        gaps = abs(sums - 1)
        gap = gaps.max()
        if gap > ROUNDING:
            row = int(gaps.argmax())
            given = self.given(parents, row)
            raise fault(line, f"the probabilities of {shown(name)}{given} sum to {sums.flat[row]:.6g}, not 1")
        if gap > 1e-12:
            table = table / sums
        if gap > 1e-4:
            self._rescaled.append(name)
        self._cells += table.size
        self._nodes[name] = Node(name, self.states[name], tuple(parents), table, self._declared[name][1])

    def given(self, parents: Sequence[str], row: int) -> str:
        """The parents' states in a row of a table, for a message."""
        codes = np.unravel_index(row, [len(self.states[parent]) for parent in parents] or [1])
        pairs = [f"{name} = {self.states[name][code]}" for name, code in zip(parents, codes, strict=False)]
        return f" given {', '.join(pairs)}" if pairs else ""

    def finish(self) -> tuple[list[Node], list[str]]:
        """The nodes in the order of their declaration, and notes for the user."""
        if not self.states:
            raise InputError("The file declares no nodes.")
        for name, (line, _) in self._declared.items():
            if name not in self._nodes:
                raise fault(line, f"{shown(name)} has no table of probabilities; the file may be cut off")
        notes = [f"Rounded probabilities of {listed(self._rescaled)} were scaled to sum to 1."]
        return [self._nodes[name] for name in self.states], self.notes + notes * bool(self._rescaled)


def listed(names: Sequence[str]) -> str:
    """The first few names, for a note."""
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(map(shown, names[:8])) + more


def to_network(nodes: Sequence[Node], notes: Sequence[str] = ()) -> Network:
    position = {node.name: number for number, node in enumerate(nodes)}
    schema, graph, tables = [], [], []
    for node in nodes:
        absent = node.states.index(NOT_APPLICABLE) if NOT_APPLICABLE in node.states else None
        schema.append(Column(name=node.name, kind="categorical", states=node.states, absent=absent))
        parents = [position[parent] for parent in node.parents]
        axes = sorted(range(len(parents)), key=parents.__getitem__)
        graph.append(tuple(sorted(parents)))
        tables.append(Tabular.dense(node.table.transpose(*axes, len(parents))))
    require_acyclic(tuple(graph), [node.name for node in nodes])
    return Network(
        tuple(schema), tuple(graph), tuple(tables), learning_report=LearningReport(notes=tuple(notes))
    )
