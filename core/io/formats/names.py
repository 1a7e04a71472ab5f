"""Names that every program accepts, and a record in the file from which the true ones come back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from anyascii import anyascii

from webbamt.core.io.formats.discrete import Node

PROPERTY = "webbamt"
"""The node property that holds the record: `legal:original` for the node, then for its changed states."""

IDENTIFIER = "[A-Za-z][A-Za-z0-9_]*"

_SPARE = "never"
_SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "+": " plus ", "%": " pct ", "-": " minus "}
_SIGN = re.compile(r"<=|>=|[<>+%]|(?<!\w)-(?=\.?\d)")


class Alphabet(NamedTuple):
    """Patterns for the names that a format, and the programs that read it, accept.

    Both must accept any identifier that ends in an underscore or a digit.
    """

    nodes: str
    states: str


def _identifier(name: str, prefix: str) -> str:
    spelt = _SIGN.sub(lambda sign: _SIGNS[sign[0]], anyascii(name))
    joined = "_".join(re.findall("[A-Za-z0-9]+", spelt))[:60]
    return joined if joined[:1].isalpha() else prefix + joined


def _legal(names: Sequence[str], pattern: str, prefix: str) -> list[str]:
    """Distinct even without case, which pgmpy ignores. Names that need no change have the first claim."""
    allowed = re.compile(pattern)
    chosen: dict[str, str] = {}
    taken: dict[str, int] = {}
    for name in sorted(names, key=lambda name: not allowed.fullmatch(name)):
        stem = name if allowed.fullmatch(name) else _identifier(name, prefix)
        legal = stem if allowed.fullmatch(stem) else stem + "_"
        key = legal.lower()
        while legal.lower() in taken:
            taken[key] += 1
            legal = f"{stem}_{taken[key]}"
        chosen[name], taken[legal.lower()] = legal, 1
    return [chosen[name] for name in names]


def legalise(nodes: Sequence[Node], alphabet: Alphabet) -> list[Node]:
    """The nodes under legal names. One with a single state, which other programs refuse, gets a spare."""
    originals = [node.name for node in nodes]
    names = dict(zip(originals, _legal(originals, alphabet.nodes, "n"), strict=True))
    single = {node.name for node in nodes if len(node.states) == 1}
    legal = []
    for node in nodes:
        states = _legal(node.states, alphabet.states, "s")
        record = [_pair(new, old) for new, old in zip(states, node.states, strict=True) if new != old]
        table = node.table
        for axis, parent in enumerate(node.parents):
            if parent in single:
                table = table.repeat(2, axis)
        if node.name in single:
            states.append(_SPARE + "_" * (states[0].lower() == _SPARE))
            record.append(states[1])
            table = np.concatenate([table, np.zeros_like(table)], axis=-1)
        if record or names[node.name] != node.name:
            record.insert(0, _pair(names[node.name], node.name))
        parents = tuple(names[parent] for parent in node.parents)
        legal.append(Node(names[node.name], tuple(states), parents, table, ",".join(record)))
    return legal


def _pair(legal: str, original: str) -> str:
    return f"{quote(legal, safe='')}:{quote(original, safe='')}"


def recorded(properties: Iterable[str]) -> str:
    """The record among a node's properties, each written as `key = value`."""
    for text in properties:
        key, _, value = text.partition("=")
        if key.strip() == PROPERTY:
            return value.strip(' \t\r\n";')
    return ""


def original_name(node: Node) -> str:
    legal, _, original = node.originals.partition(",")[0].partition(":")
    return unquote(original) if unquote(legal) == node.name and original else node.name


def restore(nodes: Sequence[Node]) -> list[Node]:
    """Undo `legalise`, except where the file has since been edited so that the record no longer fits."""
    if not any(node.originals for node in nodes):
        return list(nodes)
    names = {node.name: original_name(node) for node in nodes}
    if len(set(names.values())) < len(names):
        names = {name: name for name in names}
    states = {node.name: _original_states(node) for node in nodes}
    restored = []
    for node in nodes:
        kept = tuple(slice(len(states[member])) for member in (*node.parents, node.name))
        parents = tuple(names[parent] for parent in node.parents)
        restored.append(
            replace(
                node, name=names[node.name], states=states[node.name], parents=parents, table=node.table[kept]
            )
        )
    return restored


def _original_states(node: Node) -> tuple[str, ...]:
    entries = node.originals.split(",")[1:]
    record = {
        unquote(legal): unquote(old)
        for legal, colon, old in (entry.partition(":") for entry in entries)
        if colon
    }
    spare = len(node.states) == 2 and node.states[1] in entries and not node.table[..., 1].any()
    states = tuple(record.get(state, state) for state in node.states[: 1 if spare else None])
    return states if len(set(states)) == len(states) else node.states


def printable(name: str) -> str:
    """A caption for a node, without the control characters that XML cannot hold."""
    return "".join(letter if letter.isprintable() else " " for letter in name)
