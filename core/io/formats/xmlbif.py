"""XMLBIF 0.3, after Cozman's "The Interchange Format for Bayesian Networks"."""

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from webbamt.core.io.formats.discrete import NetworkBuilder, Node, numbers, unsupported
from webbamt.core.io.formats.names import PROPERTY, Alphabet, recorded
from webbamt.core.io.formats.xml_tree import Element

# Any text, but for control characters and the white space that readers strip or join.
_TEXT = r"(?! )(?:[^\s\x00-\x1f\x7f-\x9f\ufffe\uffff]| (?! |$))+"
ALPHABET = Alphabet(nodes=_TEXT, states=_TEXT)


def read(root: Element, file_size: int) -> NetworkBuilder:
    builder, network = NetworkBuilder(file_size), root.one("network")
    for variable in network.all("variable"):
        name, kind = variable.one("name").text, variable.attributes.get("type", "nature").lower()
        if kind not in ("nature", "chance", "discrete"):
            raise unsupported(variable.line, name, kind)
        builder.declare(variable.line, name, variable.texts("outcome"), recorded(variable.texts("property")))
    for definition in network.all("definition"):
        table = definition.one("table")
        entries = numbers(table.text.split(), table.line)
        builder.define(definition.line, definition.one("for").text, definition.texts("given"), entries)
    return builder


def write(nodes: Sequence[Node], comments: Sequence[str]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield from (f"<!-- {comment} -->\n" for comment in comments)
    yield '<BIF VERSION="0.3">\n<NETWORK>\n<NAME>webbamt</NAME>\n'
    for node in nodes:
        yield f'<VARIABLE TYPE="nature">\n  <NAME>{escape(node.name)}</NAME>\n'
        yield from (f"  <OUTCOME>{escape(state)}</OUTCOME>\n" for state in node.states)
        if node.originals:
            yield f"  <PROPERTY>{PROPERTY} = {node.originals}</PROPERTY>\n"
        yield "</VARIABLE>\n"
    for node in nodes:
        yield f"<DEFINITION>\n  <FOR>{escape(node.name)}</FOR>\n"
        yield from (f"  <GIVEN>{escape(parent)}</GIVEN>\n" for parent in node.parents)
        yield f"  <TABLE>{' '.join(node.written_rows())}</TABLE>\n</DEFINITION>\n"
    yield "</NETWORK>\n</BIF>\n"
