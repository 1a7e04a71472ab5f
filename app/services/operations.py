"""Steps that the service and the command line share. Each imports only the part of the core it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webbamt.app.services.requests import GraphUse, OutputKind, SampleRequest
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import Arcs, LearnOptions
from webbamt.core.base.progress import Progress
from webbamt.core.data.schema import Schema
from webbamt.core.io.reading.options import Limits, ReadOptions

if TYPE_CHECKING:
    import pyarrow as pa

    from webbamt.core.network import Network


def named_arcs(network: "Network") -> Arcs:
    names = [column.name for column in network.schema]
    return tuple(
        (names[parent], name)
        for name, parents in zip(names, network.graph, strict=True)
        for parent in parents
    )


def with_graph(
    schema: Schema, options: LearnOptions, arcs: Arcs, use: GraphUse
) -> tuple[LearnOptions, list[str]]:
    """The options with another network's arcs among their constraints, and notes on the arcs left out."""
    from webbamt.core.learning.knowledge import Knowledge

    knowledge = Knowledge.of(schema, options)
    nodes = {column.name: node for node, column in enumerate(knowledge.schema)}
    kept = [arc for arc in arcs if set(arc) <= nodes.keys()]
    notes = []
    if strangers := sorted({name for arc in arcs for name in arc} - nodes.keys()):
        listed = ", ".join(map(repr, strangers[:10])) + (" and more" if len(strangers) > 10 else "")
        if not kept:
            raise InputError(
                f"No arc of the other network joins two of these columns: {listed} are not among them."
            )
        notes.append(
            f"The other network's arcs at {listed} were left out, because no such column is learned."
        )
    if use == "start":
        # A start is only a hint, so it gives way to the other constraints.
        hints = {(nodes[parent], nodes[child]): (parent, child) for parent, child in kept}
        kept = [hints[arc] for arc in knowledge.rules.addable(hints)]
    key = "required" if use == "exact" else use
    joined = tuple(dict.fromkeys([*(getattr(options.constraints, key) or ()), *kept]))
    changes: dict[str, Any] = {"constraints": options.constraints.model_copy(update={key: joined})}
    if use == "exact":
        changes["search"] = "none"
    return options.model_copy(update=changes), notes


def with_notes(network: "Network", notes: Sequence[str]) -> "Network":
    findings = network.findings.model_copy(update={"notes": (*notes, *network.findings.notes)})
    return replace(network, findings=findings)


def distributions(
    network: "Network", name: str | None, offset: int = 0, limit: int | None = None
) -> list[dict[str, Any]]:
    """The fitted distribution of one node, or of each, with one page of any probability table."""
    from webbamt.core.analysis.description import describe
    from webbamt.core.inference.evidence import node_named

    nodes = range(len(network.schema)) if name is None else [node_named(network, name)]
    return describe(network, nodes, offset, limit)


def sample_file(network: "Network", request: SampleRequest) -> Iterator[bytes]:
    """Synthetic rows as a file, piece by piece. A faulty request is refused here, before the first piece."""
    from webbamt.core.inference.given import sample_given
    from webbamt.core.io import writing

    writing.check_size(request.format, request.rows, len(network.schema))
    batches = sample_given(network, request, request.rows, request.seed, request.blanks)
    rows = (writing.to_arrow(network.schema, cells) for cells in batches)
    return writing.stream(rows, request.format, request.escape)


def apply_network(
    network: "Network",
    kind: OutputKind,
    target: str | None,
    file: bytes | Path,
    options: ReadOptions,
    limits: Limits,
    progress: Progress,
) -> tuple["pa.Table", tuple[str, ...]]:
    """The file's rows with predictions, filled blanks or anomaly scores, and notes on how it was read."""
    from webbamt.core.api import tables
    from webbamt.core.io.reading.matching import read_against

    progress("Reading the file", 0)
    upload = read_against(file, network.schema, options, limits)
    if kind == "predictions":
        assert target is not None
        table = tables.predict(network, upload, target, progress)
    else:
        table = (tables.impute if kind == "imputations" else tables.anomalies)(network, upload, progress)
    return table, (*upload.notes, *tables.impossible_notes(table, scored=kind == "anomalies"))
