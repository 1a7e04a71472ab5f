"""A network as a file in any of the formats."""

from webbamt.core.base.errors import unknown_name
from webbamt.core.io import model_file
from webbamt.core.io.formats import bif, drawing, net, svg, xdsl, xmlbif
from webbamt.core.io.formats.catalog import FORMATS, FormatName
from webbamt.core.io.formats.discrete import listed
from webbamt.core.io.formats.names import legalise
from webbamt.core.io.formats.tabulation import tabulate
from webbamt.core.network import Network

_DIRECT = {"json": model_file.dumps, "dot": drawing.dot, "graphml": drawing.graphml, "svg": svg.picture}
_TABULAR = {
    "bif": (bif.write, bif.ALPHABET),
    "xmlbif": (xmlbif.write, xmlbif.ALPHABET),
    "net": (net.write, net.ALPHABET),
    "xdsl": (xdsl.write, xdsl.ALPHABET),
}
_BINNED = "Written by webbamt. Numbers were cut into bins, so answers are approximate."
"""A comment in the file. It holds no names, since other programs find keywords even in comments."""


def export(network: Network, format: FormatName) -> tuple[bytes, tuple[str, ...]]:
    """The file, and notes on how it differs from the network."""
    if format not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    if format in _DIRECT:
        return _DIRECT[format](network), ()
    write, alphabet = _TABULAR[format]
    nodes, notes = tabulate(network)
    legal = legalise(nodes, alphabet)
    if renamed := [old.name for old, new in zip(nodes, legal, strict=True) if new.originals]:
        notes.append(
            f"Names or states of {listed(renamed)} were changed to ones that other programs accept. "
            "Importing the file restores them."
        )
    if format == "xdsl" and any(len(parents) > 1 for parents in network.graph):
        notes.append("pyAgrum 3.3 misreads XDSL tables that have several parents. Give it XMLBIF instead.")
    comments = [] if all(column.categorical for column in network.schema) else [_BINNED]
    return "".join(write(legal, comments)).encode(), tuple(notes)
