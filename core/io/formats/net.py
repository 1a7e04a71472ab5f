"""Hugin's NET language, after "The Net Language" in the HUGIN manual."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from lark import Token, Transformer

from webbamt.core.base.arrays import Floats
from webbamt.core.io.formats.catalog import MAX_DEPTH
from webbamt.core.io.formats.discrete import NetworkBuilder, Node, fault, listed, numbers, shown, unsupported
from webbamt.core.io.formats.grammar import Grammar, line_of
from webbamt.core.io.formats.layout import positions
from webbamt.core.io.formats.names import IDENTIFIER, PROPERTY, Alphabet

# pgmpy finds some keywords even at the end of a longer name, and splits a state at a space or a bracket.
_KEYWORDS = "net|class|instance|discrete|continuous|decision|utility|function|data|states|.*node|.*potential"
ALPHABET = Alphabet(nodes=rf"(?!(?:{_KEYWORDS})$){IDENTIFIER}", states=r"[A-Za-z0-9_.<>+-]+")

_OPEN_STRING = r'"(?:[^"\\]++|\\[\s\S])*+'
_WORD = re.compile(rf'({_OPEN_STRING})"|([^\s(),"]+)')
_KIND = r"(?:(?:discrete|continuous)\s++)?(?:node|decision|utility|function)"


class _Blocks(Transformer[Token, Any]):
    """A block is the list of its tokens."""

    def node(self, tokens: list[Token]) -> list[Token]:
        return tokens

    potential = node

    def start(self, items: list[Any]) -> list[list[Token]]:
        return [item for item in items if isinstance(item, list)]

    def instance(self, tokens: list[Token]) -> None:
        raise unsupported(line_of(tokens[0]), tokens[0].split()[1], "instance")


_GRAMMAR = Grammar(
    rules="""
        start: _SPACE? (_NET ATTRIBUTE* _CLOSE)? (node | potential)*
             | _SPACE? (_CLASS (ATTRIBUTE | node | potential | instance)* _CLOSE)+
        node: NODE ATTRIBUTE* _CLOSE
        potential: POTENTIAL ATTRIBUTE* _CLOSE
        instance: INSTANCE
    """,
    terminals={
        "_SPACE": (r"\A\s", "a space"),
        "_NET": (r"net\s*+\{", "'net {'"),
        "_CLASS": (r"class\s++\w++\s*+\{", "'class name {'"),
        "NODE": (rf'{_KIND}\s++[^\s{{}};="]++\s*+\{{', "'node name {'"),
        "POTENTIAL": (r"potential\s*+\([^(){};]*+\)\s*+\{", "'potential ( child | parents ) {'"),
        "INSTANCE": (r"instance\s++\w++(?=\s*+:)[^}]*+\}", "an instance"),
        "ATTRIBUTE": (rf'\w++\s*+=(?:[^;{{}}"]++|{_OPEN_STRING}")*+;', "'name = value;'"),
        "_CLOSE": (r"\}", "'}'"),
    },
    comments=re.compile(rf'{_OPEN_STRING}"?|(%[^\n]*)'),
    markers=("%",),
    builder=_Blocks(),
)


def read(text: str) -> NetworkBuilder:
    builder, blocks = NetworkBuilder(len(text)), _GRAMMAR.parse(text)
    for head, *body in blocks:
        if head.type == "NODE":
            *kind, name = head.rstrip()[:-1].split()
            if kind not in (["node"], ["discrete", "node"]):
                raise unsupported(line_of(head), name, " ".join(word for word in kind if word != "node"))
            attributes = _attributes(body)
            builder.declare(
                line_of(head), name, _states(attributes), "".join(_words(attributes.get(PROPERTY)))
            )
    uniform = []
    for head, *body in blocks:
        if head.type == "POTENTIAL":
            line, attributes = line_of(head), _attributes(body)
            name, parents = _family(head)
            shape = builder.shape(line, name, parents)
            if "data" in attributes:
                entries = _entries(attributes["data"])
            elif "model_data" in attributes:
                raise unsupported(line, name, "expression")
            else:
                entries = np.full(shape, 1 / shape[-1])
                uniform.append(name)
            builder.define(line, name, parents, entries)
    if uniform:
        builder.notes.append(f"The file has no data for {listed(uniform)}, so all states are equally likely.")
    return builder


def _attributes(body: list[Token]) -> dict[str, Token]:
    attributes = {token[: token.index("=")].strip(): token for token in body}
    for name, token in attributes.items():
        # Only an expression may hold a "=". Elsewhere it belongs to an attribute that would be lost.
        if name != "model_data" and "=" in re.sub(f'{_OPEN_STRING}"', "", _value(token)):
            raise fault(line_of(token), f"a ';' is missing after the value of {shown(name)}")
    return attributes


def _value(attribute: Token) -> str:
    return attribute[attribute.index("=") + 1 : attribute.rindex(";")]


def _words(attribute: Token | None) -> list[str]:
    found = _WORD.findall(_value(attribute)) if attribute else []
    return [bare or re.sub(r'\\(["\\])', r"\1", quoted[1:]) for quoted, bare in found]


def _states(attributes: dict[str, Token]) -> list[str]:
    """Hugin leaves the labels of numbered, interval and Boolean nodes empty."""
    labels, values = _words(attributes.get("states")), _words(attributes.get("state_values"))
    if any(labels):
        return labels
    if len(values) == len(labels) + 1 and labels:
        return [f"{low} to {high}" for low, high in itertools.pairwise(values)]
    if _words(attributes.get("subtype")) == ["boolean"]:
        return ["false", "true"]
    return values or [str(number) for number in range(len(labels))]


def _family(head: Token) -> tuple[str, list[str]]:
    children, _, parents = head[head.index("(") + 1 : head.rindex(")")].partition("|")
    if len(children.split()) != 1:
        raise fault(line_of(head), f"a potential must be for one node, not for {shown(children.strip())}")
    return children.strip(), parents.replace(",", " ").split()


def _entries(attribute: Token) -> Floats:
    value, line = _value(attribute), line_of(attribute)
    letters = np.frombuffer(value.encode(), np.uint8)
    depths = np.where(letters[(letters == ord("(")) | (letters == ord(")"))] == ord("("), 1, -1).cumsum()
    if depths.max(initial=0) > MAX_DEPTH:
        raise fault(line, f"brackets nest deeper than {MAX_DEPTH}, which is the limit")
    if depths.min(initial=0) < 0 or depths[-1:].any():
        raise fault(line, "the brackets of the data do not match")
    return numbers(value.replace("(", " ").replace(")", " ").replace(",", " ").split(), line)


def write(nodes: Sequence[Node], comments: Sequence[str]) -> Iterator[str]:
    """Laid out line by line as bnlearn and pgmpy expect."""
    yield "net\n{\n  node_size = (120 40);\n}\n"
    yield from (f"% {comment}\n" for comment in comments)
    places = positions(nodes)
    top = max(y for _, y in places)
    for node, (x, y) in zip(nodes, places, strict=True):
        states = " ".join(f'"{state}"' for state in node.states)
        yield f'node {node.name}\n{{\n  label = "{node.name}";\n  position = ({x} {top - y});\n'
        if node.originals:
            yield f'  {PROPERTY} = "{node.originals}";\n'
        yield f"  states = ({states});\n}}\n"
    for node in nodes:
        given = f" | {' '.join(node.parents)}" if node.parents else ""
        yield f"potential ( {node.name}{given} )\n{{\n  data = {_nested(node)};\n}}\n"


def _nested(node: Node) -> str:
    groups = [f"({row})" for row in node.written_rows()]
    for size in reversed(node.table.shape[:-1]):
        groups = ["(" + "\n    ".join(groups[at : at + size]) + ")" for at in range(0, len(groups), size)]
    return groups[0]
