"""Importing network files: speed beside pyAgrum and pgmpy, agreement with them, and memory."""

import gzip
import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Figure, Inputs, Lap, Race, timed
from webbamt.core.inference import Question, StateMarginal, answer
from webbamt.core.io.formats.catalog import FormatName
from webbamt.core.io.formats.discrete import Node, to_network
from webbamt.core.io.formats.exporting import export
from webbamt.core.io.formats.importing import read_network
from webbamt.core.network import Network

NETWORKS = ("alarm", "hepar2", "hailfinder", "andes", "water", "pigs", "link")
TOO_DENSE = "link"
"""Too dense for exact marginals in a benchmark."""
FORMATS: tuple[FormatName, ...] = ("bif", "xmlbif", "net", "xdsl")


def run(inputs: Inputs) -> Iterator[Race | Figure]:
    names = NETWORKS[:2] if inputs.quick else NETWORKS
    paths = [inputs.scratch / f"{name}.bif" for name in names]
    for path in paths:
        path.write_bytes(gzip.decompress((inputs.networks / f"{path.name}.gz").read_bytes()))
    ours = [timed(partial(read_network, path.read_bytes()), repeats=5) for path in paths]
    for peer in ("pgmpy", "pyAgrum"):
        files = [(path, peer == "pyAgrum" and path.stem != TOO_DENSE) for path in paths]
        theirs = inputs.peer("py", "formats.py", library=peer.lower(), files=files)
        laps = []
        for name, (seconds, network), result in zip(names, ours, theirs, strict=True):
            gap = _largest_gap(network, result["marginals"]) if result["marginals"] else None
            quality = "" if gap is None else f"marginals within {gap:.0e}"
            laps.append(
                Lap(
                    input=name,
                    ours=seconds,
                    theirs=result["seconds"],
                    as_good=(gap or 0) < 1e-6,
                    quality=quality,
                )
            )
        yield Race(work="Import a BIF file", peer=peer, target=2, laps=laps)
    yield _memory((6, 8) if inputs.quick else (6, 8, 12))


def _largest_gap(network: Network, theirs: dict[str, list[float]]) -> float:
    gaps = []
    for name, marginal in answer(network, Question()).marginals.items():
        assert isinstance(marginal, StateMarginal)
        gaps.append(abs(np.array(list(marginal.probabilities.values())) - theirs[name]).max())
    return float(max(gaps))


def _memory(sizes: tuple[int, ...]) -> Figure:
    """On one family of five nodes, whose table grows with the fifth power of their number of states."""
    random, measured = np.random.default_rng(0), []
    for size in sizes:
        states = tuple(f"s{number}" for number in range(size))
        nodes = [Node(name, states, (), np.full(size, 1 / size)) for name in "abcd"]
        nodes.append(Node("e", states, tuple("abcd"), random.dirichlet(np.ones(size), (size,) * 4)))
        files = [export(to_network(nodes), format)[0] for format in FORMATS]
        measured.append((len(files[0]) / 1e6, max(_peak(file) / len(file) for file in files)))
    ratios = [ratio for _, ratio in measured]
    return Figure(
        work="Peak memory of an import, in the worst of the four formats",
        target="proportional to the file",
        measured=f"{min(ratios):.1f} to {max(ratios):.1f} times the file",
        met=ratios[-1] < 1.25 * ratios[0],
        detail="; ".join(f"{megabytes:.1f} MB: {ratio:.1f} times" for megabytes, ratio in measured),
    )


def _peak(file: bytes) -> int:
    read_network(file)  # the first import of a format builds its parser
    tracemalloc.start()
    read_network(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
