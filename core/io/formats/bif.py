"""BIF 0.15, after Cozman's "The Interchange Format for Bayesian Networks"."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from lark import Token, Transformer

from webbamt.core.base.arrays import Floats
from webbamt.core.io.formats.discrete import NetworkBuilder, Node, fault, numbers, shown, unsupported
from webbamt.core.io.formats.grammar import Grammar, line_of
from webbamt.core.io.formats.names import IDENTIFIER, PROPERTY, Alphabet, recorded

# bnlearn finds some keywords even at the end of a longer name.
_NAME = rf"(?!(?:network|type|discrete|property|table|default|.*variable|.*probability)$){IDENTIFIER}"
ALPHABET = Alphabet(nodes=_NAME, states=rf"{_NAME}|0|[1-9][0-9]{{0,8}}")

_STRING = r'"[^"\n]*+"'
_STATEMENT = rf'(?:[^;{{}}"]++|{_STRING})*+;'
_ROW = re.compile(rf"\({_STATEMENT}")
_WORD = re.compile(r'"([^"]*)"|([^\s,|"]+)')


class _Blocks(Transformer[Token, Any]):
    """A block is the list of its tokens."""

    def start(self, items: list[Any]) -> list[Any]:
        return items

    network = variable = probability = start


_GRAMMAR = Grammar(
    rules="""
        start: (network | variable | probability | _REMARK)*
        network: NETWORK PROPERTY* _CLOSE
        variable: VARIABLE (TYPE | PROPERTY)* _CLOSE
        probability: PROBABILITY (ROWS | TABLE | DEFAULT | PROPERTY)* _CLOSE
    """,
    terminals={
        "NETWORK": (rf'network\b(?:[^{{}};"]++|{_STRING})*+\{{', "'network name {'"),
        "VARIABLE": (rf'variable\b(?:[^{{}};"]++|{_STRING})*+\{{', "'variable name {'"),
        "PROBABILITY": (
            rf'probability\s*+\((?:[^(){{}};"]++|{_STRING})*+\)\s*+\{{',
            "'probability ( child | parents ) {'",
        ),
        "TYPE": (
            rf'type\s++\w++[^{{}};]*+(?:\{{(?:[^;{{}}"]++|{_STRING})*+\}}\s*+)?;',
            "'type discrete [ n ] { states };'",
        ),
        "ROWS": (rf"(?:\({_STATEMENT}\s*+){{1,1000}}", "'(states) numbers;'"),
        "TABLE": (rf"table\b{_STATEMENT}", "'table numbers;'"),
        "DEFAULT": (rf"default\b{_STATEMENT}", "'default numbers;'"),
        "PROPERTY": (rf'property\b(?:[^;"]++|{_STRING}|")*+;', "'property text;'"),
        "_CLOSE": (r"\}", "'}'"),
        # The specification allows any text between blocks.
        "_REMARK": (r"(?:(?!(?:network|variable|probability)\b)\S++|\s++)++", "a remark"),
    },
    comments=re.compile(rf"{_STRING}|\bproperty\s[^;\n]*|(//[^\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL),
    markers=("//", "/*"),
    builder=_Blocks(),
)


def read(text: str) -> NetworkBuilder:
    builder, blocks = NetworkBuilder(len(text)), _GRAMMAR.parse(text)
    for head, *body in blocks:
        if head.type == "VARIABLE":
            _declare(builder, head, body)
    for head, *body in blocks:
        if head.type == "PROBABILITY":
            _define(builder, head, body)
    return builder


def _words(text: str) -> list[str]:
    if '"' in text:
        return [quoted or bare for quoted, bare in _WORD.findall(text)]
    return text.replace(",", " ").replace("|", " ").split()


def _states(text: str, count: int) -> list[str]:
    """bnlearn leaves states with spaces unquoted, which only the commas and their number then reveal."""
    words = _words(text)
    if len(words) != count and text.count(",") == count - 1:
        return [part.strip().strip('"') for part in text.split(",")]
    return words


def _declare(builder: NetworkBuilder, head: Token, body: list[Token]) -> None:
    name = head.rstrip()[len("variable") : -1].strip().strip('"')
    types = [token for token in body if token.type == "TYPE"]
    if len(types) != 1:
        raise fault(line_of(head), f"{shown(name)} needs one 'type discrete [ n ] {{ states }};'")
    line, (kind, _, rest) = line_of(types[0]), types[0][len("type") :].partition("[")
    if kind.strip() != "discrete":
        raise unsupported(line, name, re.split(r"\W", kind.strip())[0])
    size = rest.partition("]")[0].strip()
    count = int(size) if size.isdecimal() and len(size) < 10 else -1
    states = _states(rest.partition("{")[2].rpartition("}")[0], count)
    if len(states) != count:
        raise fault(line, f"{shown(name)} lists {len(states)} states where it announces {shown(size)}")
    properties = (token[len("property") :] for token in body if token.type == "PROPERTY")
    builder.declare(line_of(head), name, states, recorded(properties))


def _define(builder: NetworkBuilder, head: Token, body: list[Token]) -> None:
    line = line_of(head)
    name, *parents = _words(head[head.index("(") + 1 : head.rindex(")")]) or [""]
    *sizes, size = builder.shape(line, name, parents)
    table = np.empty((math.prod(sizes), size))
    filled, default = bytearray(len(table)), None
    for token in body:
        if token.type == "ROWS":
            rows, entries = _rows(builder, name, parents, token, filled)
            table[rows] = entries.reshape(-1, size)
        elif token.type == "DEFAULT":
            default = _entries(name, token, size)
        elif token.type == "TABLE":
            if any(filled):
                raise fault(line_of(token), f"the probabilities of {shown(name)} are given twice")
            # Here alone among the formats, the node's own state varies slowest.
            table[:] = _entries(name, token, table.size).reshape(size, -1).T
            filled = bytearray(b"\1") * len(table)
    if 0 in filled:
        if default is None:
            raise fault(line, f"{shown(name)} has no probabilities{builder.given(parents, filled.index(0))}")
        table[np.frombuffer(filled, np.uint8) == 0] = default
    builder.define(line, name, parents, table)


def _entries(name: str, token: Token, count: int) -> Floats:
    keyword, *words = _words(token.rstrip()[:-1])
    if len(words) != count:
        cause = f"the {keyword[:7]} of {shown(name)} has {len(words):,} entries and needs {count:,}"
        raise fault(line_of(token), cause)
    return numbers(words, line_of(token))


def _rows(
    builder: NetworkBuilder, name: str, parents: list[str], token: Token, filled: bytearray
) -> tuple[list[int], Floats]:
    """The place in the table of each row of a run, marked in `filled`, and all their entries."""
    codes, size = [builder.codes(parent) for parent in parents], len(builder.states[name])
    rows: list[int] = []
    entries: list[float] = []
    for match in _ROW.finditer(token):
        given, _, tail = match[0][1:-1].rpartition(")")
        states, words, row = _states(given, len(codes)), tail.replace(",", " ").split(), 0
        try:
            for code, state in zip(codes, states, strict=True):
                row = row * len(code) + code[state]
            entries += map(float, words)
        except (KeyError, ValueError):
            row = -1
        if row < 0 or len(words) != size or filled[row]:
            line = line_of(token) + token.count("\n", 0, match.start())
            raise fault(line, _row_fault(builder, name, parents, states, numbers(words, line)))
        filled[row] = 1
        rows.append(row)
    return rows, np.array(entries)


def _row_fault(
    builder: NetworkBuilder, name: str, parents: list[str], states: list[str], entries: Floats
) -> str:
    if len(states) != len(parents):
        return f"a row of {shown(name)} needs a state for each of its {len(parents)} parents, and a ';'"
    for parent, state in zip(parents, states, strict=True):
        if state not in builder.states[parent]:
            return f"{shown(parent)} has no state {shown(state)}"
    if len(entries) != len(builder.states[name]):
        return f"a row of {shown(name)} has {len(entries)} entries and needs {len(builder.states[name])}"
    return f"the row of {shown(name)} for {shown(', '.join(states))} is given twice"


def write(nodes: Sequence[Node], comments: Sequence[str]) -> Iterator[str]:
    """Laid out line by line as bnlearn and pgmpy expect."""
    yield "network webbamt {\n}\n"
    yield from (f"// {comment}\n" for comment in comments)
    for node in nodes:
        yield f"variable {node.name} {{\n"
        yield f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};\n"
        if node.originals:
            yield f'  property {PROPERTY} = "{node.originals}";\n'
        yield "}\n"
    states = {node.name: node.states for node in nodes}
    for node in nodes:
        given = f" | {', '.join(node.parents)}" if node.parents else ""
        yield f"probability ( {node.name}{given} ) {{\n"
        configurations = itertools.product(*(states[parent] for parent in node.parents))
        for configuration, row in zip(configurations, node.written_rows(", "), strict=True):
            yield f"  ({', '.join(configuration)}) {row};\n" if given else f"  table {row};\n"
        yield "}\n"
