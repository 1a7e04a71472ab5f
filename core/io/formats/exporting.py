"""A network as a file in any of the formats."""

import math
from collections.abc import Iterable

from webbamt.core.base.errors import InputError, unknown_name
from webbamt.core.base.wording import counted
from webbamt.core.graph.dag import Graph, arcs
from webbamt.core.io import model_file
from webbamt.core.io.formats import bif, drawing, net, svg, xdsl, xmlbif
from webbamt.core.io.formats.catalog import FORMATS, MAX_EXPORTED_BYTES, MAX_VERBATIM_CELLS, FormatName
from webbamt.core.io.formats.discrete import listed
from webbamt.core.io.formats.names import legalise
from webbamt.core.io.formats.tabulation import Tabulation
from webbamt.core.network import Network

_DIRECT = {"json": model_file.dumps, "dot": drawing.dot, "graphml": drawing.graphml, "svg": svg.picture}
_TABULAR = {
    "bif": (bif.write, bif.ALPHABET),
    "xmlbif": (xmlbif.write, xmlbif.ALPHABET),
    "net": (net.write, net.ALPHABET),
    "xdsl": (xdsl.write, xdsl.ALPHABET),
}
_BINNED = "Written by webbamt. Numbers were cut into bins, so answers are approximate."
_PRUNED = "Written by webbamt. Weak arcs were dropped to make the file smaller, so answers are approximate."
"""Comments in the file. They hold no names, since other programs find keywords even in comments."""
_LEAST_BYTES, _USUAL_BYTES = 4, 20
"""Of an entry and its separator: "0.0", and a probability with all its digits."""
_AIM = 0.95
"""The share of the limit that a further attempt aims at, so that it seldom just misses."""


def export(
    network: Network, format: FormatName, max_bytes: int = MAX_EXPORTED_BYTES
) -> tuple[bytes, tuple[str, ...]]:
    """The file, and notes on how it differs from the network. `max_bytes` holds for files of tables."""
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    if format in _DIRECT:
        return _DIRECT[format](network), ()
    return _fitted(network, format, max_bytes)


def _fitted(network: Network, format: FormatName, max_bytes: int) -> tuple[bytes, tuple[str, ...]]:
    """Only writing a file tells its size, so it is written with ever fewer arcs until it fits."""
    write, alphabet = _TABULAR[format]
    tabulation, graph = Tabulation(network, max_bytes // _USUAL_BYTES), network.graph
    verbatim = _imported(network) and tabulation.entries(graph) <= MAX_VERBATIM_CELLS
    if not verbatim and tabulation.entries(graph) * _LEAST_BYTES > max_bytes:
        graph = tabulation.pruned(max_bytes // _USUAL_BYTES)
    binned = not all(column.categorical for column in network.schema)
    while True:
        nodes = tabulation.nodes(graph)
        legal = legalise(nodes, alphabet)
        comments = [_BINNED] * binned + [_PRUNED] * (graph != network.graph)
        content, size = _encoded(write(legal, comments), math.inf if verbatim else max_bytes)
        if len(content) == size:
            break
        if not any(graph):
            raise InputError(
                f"Even without arcs, the nodes and their states take {_megabytes(size)} as "
                f"{FORMATS[format].title}, and the limit is {_megabytes(max_bytes)}. Export as JSON."
            )
        graph = tabulation.pruned(int(_AIM * tabulation.entries(graph) * max_bytes / size))
    notes = _dropped_arcs(network, graph, max_bytes) + tabulation.notes()
    if renamed := [old.name for old, new in zip(nodes, legal, strict=True) if new.originals]:
        notes.append(
            f"Names or states of {listed(renamed)} were changed to ones that other programs accept. "
            "Importing the file restores them."
        )
    if format == "xdsl" and any(len(parents) > 1 for parents in graph):
        notes.append("pyAgrum 3.3 misreads XDSL tables that have several parents. Give it XMLBIF instead.")
    return content, tuple(notes)


def _imported(network: Network) -> bool:
    """Whether the tables were given, not learned."""
    return network.learning_report.options is None and all(model.as_table() for model in network.conditionals)


def _encoded(pieces: Iterable[str], limit: float) -> tuple[bytes, int]:
    """The text as far as it fits the limit, and the size of all of it."""
    content, size = bytearray(), 0
    for piece in map(str.encode, pieces):
        size += len(piece)
        if size <= limit:
            content += piece
    return bytes(content), size


def _dropped_arcs(network: Network, graph: Graph, max_bytes: int) -> list[str]:
    """A note on all of them, then one for each node that lost a parent."""
    names, notes = [repr(column.name) for column in network.schema], []
    for name, parents, kept in zip(names, network.graph, graph, strict=True):
        if dropped := [names[parent] for parent in parents if parent not in kept]:
            notes.append(f"Summed out of the table of {name}: {', '.join(dropped)}.")
    total = len(arcs(network.graph))
    summary = (
        f"To fit in {_megabytes(max_bytes)}, the file leaves out {total - len(arcs(graph)):,} of "
        f"{counted(total, 'arc')}. The weakest parents of large tables are summed out, so answers about "
        "them are approximate, and a dropped arc carries no effect. JSON keeps every arc."
    )
    return [summary, *notes] if notes else []


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.3g} MB"
