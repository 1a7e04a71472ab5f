"""XDSL, the format of BayesFusion's GeNIe and SMILE."""

import math
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.io.formats.discrete import NetworkBuilder, Node, fault, numbers, shown, unsupported
from webbamt.core.io.formats.layout import positions
from webbamt.core.io.formats.names import IDENTIFIER, PROPERTY, Alphabet, original_name, printable
from webbamt.core.io.formats.xml_tree import Element

ALPHABET = Alphabet(nodes=IDENTIFIER, states=IDENTIFIER)


def read(root: Element, file_size: int) -> NetworkBuilder:
    builder, nodes = NetworkBuilder(file_size), root.one("nodes").children
    drawings = [genie for extensions in root.all("extensions") for genie in extensions.all("genie")]
    # Tables must come parents first, so only the drawing keeps the order of the columns.
    places = {_id(node): place for genie in drawings for place, node in enumerate(genie.all("node"))}
    # aGrUM lets the first parent vary fastest, where GeNIe lets the last.
    backwards = any(genie.attributes.get("app", "").startswith("aGrUM") for genie in drawings)
    if backwards:
        builder.notes.append(
            "pyAgrum wrote this file, so its tables were read in pyAgrum's order, not GeNIe's."
        )
    for node in sorted(nodes, key=lambda node: places.get(_id(node), len(places))):
        if node.tag not in ("cpt", "deterministic"):
            raise unsupported(node.line, _id(node), node.tag)
        if node.attributes.get("dynamic") == "plate":
            raise unsupported(node.line, _id(node), "temporal")
        record = "".join(entry.text for entry in node.all("property") if _id(entry) == PROPERTY)
        builder.declare(node.line, _id(node), map(_id, node.all("state")), record)
    for node in nodes:
        parents = " ".join(node.texts("parents")).split()[:: -1 if backwards else 1]
        if node.tag == "cpt":
            table = node.one("probabilities")
            entries = numbers(table.text.split(), table.line)
        else:
            entries = _determined(builder, _id(node), parents, node.one("resultingstates"))
        builder.define(node.line, _id(node), parents, entries)
    return builder


def _id(element: Element) -> str:
    return element.attributes.get("id", "")


def _determined(builder: NetworkBuilder, name: str, parents: list[str], results: Element) -> Floats:
    *sizes, size = builder.shape(results.line, name, parents)
    states, codes = results.text.split(), builder.codes(name)
    if len(states) != math.prod(sizes):
        raise fault(results.line, f"{shown(name)} has {len(states):,} results and needs {math.prod(sizes):,}")
    table = np.zeros((len(states), size))
    for row, state in enumerate(states):
        if state not in codes:
            raise fault(results.line, f"{shown(name)} has no state {shown(state)}")
        table[row, codes[state]] = 1
    return table


def write(nodes: Sequence[Node], comments: Sequence[str]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield from (f"<!-- {comment} -->\n" for comment in comments)
    yield '<smile version="1.0" id="webbamt" numsamples="10000">\n<nodes>\n'
    placed = list(zip(nodes, positions(nodes), strict=True))
    for node, _ in sorted(placed, key=lambda pair: pair[1][1]):
        yield f'  <cpt id="{node.name}">\n'
        yield from (f'    <state id="{state}" />\n' for state in node.states)
        if node.parents:
            yield f"    <parents>{' '.join(node.parents)}</parents>\n"
        yield f"    <probabilities>{' '.join(node.written_rows())}</probabilities>\n"
        if node.originals:
            yield f'    <property id="{PROPERTY}">{node.originals}</property>\n'
        yield "  </cpt>\n"
    yield '</nodes>\n<extensions>\n<genie version="1.0" app="webbamt" name="webbamt">\n'
    for node, (x, y) in placed:
        yield (
            f'  <node id="{node.name}">\n    <name>{escape(printable(original_name(node)))}</name>\n'
            '    <interior color="ffffff" />\n    <outline color="333333" />\n'
            '    <font color="000000" name="Arial" size="9" />\n'
            f"    <position>{x} {y} {x + 120} {y + 40}</position>\n  </node>\n"
        )
    yield "</genie>\n</extensions>\n</smile>\n"
