"""Rows drawn from reference networks, with the columns shuffled, and the graph that they came from."""

import json
from pathlib import Path

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import Graph, arcs, from_arcs
from webbamt.core.inference import sample
from webbamt.core.io.formats.importing import read_network


def reference(folder: Path, name: str, rows: int, seed: int) -> tuple[Table, Graph]:
    generator = np.random.default_rng(seed)
    if (folder / f"{name}.json").exists():
        schema, graph, cells = _conditional_gaussian(folder / f"{name}.json", rows, generator)
    else:
        network = read_network((folder / f"{name}.bif.gz").read_bytes())
        schema, graph, cells = network.schema, network.graph, np.hstack(list(sample(network, rows, seed)))
    columns = list(schema)
    for j, column in enumerate(schema):
        if column.categorical:  # as in a file, where a state that was never drawn does not exist
            seen, cells[j] = np.unique(cells[j], return_inverse=True)
            columns[j] = column.model_copy(update={"states": tuple(column.states[int(k)] for k in seen)})
    order = generator.permutation(len(schema)).tolist()
    shuffled = from_arcs(len(order), ((order.index(a), order.index(b)) for a, b in arcs(graph)))
    return Table.of(tuple(columns), cells).select(order), shuffled


def _conditional_gaussian(
    path: Path, rows: int, generator: np.random.Generator
) -> tuple[Schema, Graph, Floats]:
    """The file lists parents before children, and a node's first discrete parent varies fastest."""
    nodes = json.loads(path.read_text("utf-8"))["nodes"]
    position = {node["name"]: j for j, node in enumerate(nodes)}
    schema, graph, cells = [], [], np.zeros((len(nodes), rows))
    for node, values in zip(nodes, cells, strict=True):
        labels = [position[name] for name in node["discrete_parents"]]
        numbers = [position[name] for name in node.get("continuous_parents", [])]
        given = np.zeros(rows, int)
        for label in reversed(labels):
            given = given * schema[label].size + cells[label].astype(int)
        if states := tuple(node.get("states", ())):
            values[:] = (generator.random((rows, 1)) > np.cumsum(node["cpt"], axis=1)[given, :-1]).sum(axis=1)
        else:
            terms = np.array(node["coefficients"])[given].T
            means = terms[0] + (terms[1:] * cells[numbers]).sum(axis=0)
            values[:] = generator.normal(means, np.array(node["sd"])[given])
        schema.append(Column(name=node["name"], kind="categorical" if states else "numeric", states=states))
        graph.append(tuple(sorted(labels + numbers)))
    return tuple(schema), tuple(graph), cells
