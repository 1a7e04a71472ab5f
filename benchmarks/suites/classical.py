"""The classical methods beside their peers: mixtures, learn-and-sample, sampling, and EM."""

import gzip
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from benchmarks.harness import Inputs, Lap, Race, timed
from webbamt.core.analysis.quality.rows import detection
from webbamt.core.base.arrays import Floats
from webbamt.core.base.options import LearnOptions, MixtureOptions
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import arcs
from webbamt.core.inference import ExpectedCounts, sample
from webbamt.core.io.formats.importing import read_network
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.io.reading.matching import read_against
from webbamt.core.io.writing import to_arrow
from webbamt.core.learning import learn
from webbamt.core.network import Network
from webbamt.core.nodes.mixture_em import select_mixture

BAMT_TABLES = ("penguins", "geology", "titanic", "german_credit", "abalone", "telco_churn", "adult")
MIXTURE_FAMILIES = {
    "old_faithful": ["eruptions", "waiting"],
    "geology": ["Gross", "Netpay", "Depth"],
    "insurance_charges": ["age", "bmi", "charges"],
    "abalone": ["length", "whole_weight", "shell_weight"],
    "california_housing": ["longitude", "latitude"],
    "magic_gamma": ["fLength", "fWidth", "fSize", "fConc"],
}


def run(inputs: Inputs) -> Iterator[Race]:
    some = slice(1 if inputs.quick else None)
    laps = [_against_bamt(inputs, name) for name in BAMT_TABLES[some]]
    yield Race(
        work="Learn and sample, classic preset with mixtures and logit",
        peer="BAMT 1.2.71",
        target=60,
        laps=laps,
    )
    laps = [_mixture(inputs, name) for name in list(MIXTURE_FAMILIES)[some]]
    yield Race(work="Choosing and fitting a mixture", peer="scikit-learn", target=10, laps=laps)
    laps = [_sampling(inputs, name) for name in ("alarm", "insurance", "hepar2", "andes")[some]]
    yield Race(work="Sampling a discrete network, 1 million rows", peer="bnlearn `rbn`", target=2, laps=laps)
    yield Race(
        work="EM with 10% blanks",
        peer="pyAgrum",
        target=50,
        laps=[_em(inputs, "asia" if inputs.quick else "alarm")],
    )


def _drawn(network: Network, rows: int) -> Floats:
    return np.hstack(list(sample(network, rows, 0)))


def _against_bamt(inputs: Inputs, name: str) -> Lap:
    """Half of the complete rows, at most 10,000, to learn from; the rest judge the samples."""
    whole = read_table(inputs.tables / f"{name}.csv").table
    absent = np.array([[column.absent] for column in whole.schema], np.float64)
    filled = ~(whole.missing | (whole.cells == absent)).any(axis=0)
    order = np.random.default_rng(0).permutation(np.flatnonzero(filled))
    half = min(len(order) // 2, 10_000)
    table, held = whole.take(order[:half]), whole.take(order[half : 2 * half])
    source, out = inputs.scratch / "train.csv", inputs.scratch / "bamt.csv"
    to_arrow(table.schema, table.cells).to_pandas().to_csv(source, index=False)
    labels = [column.name for column in table.schema if column.categorical]
    theirs = inputs.peer("bamt", "bamt_learn.py", table=source, labels=labels, out=out)
    options = LearnOptions(preset="classic", continuous="mixture", mixture={"criterion": "mean"})  # as BAMT
    seconds, cells = timed(lambda: _drawn(learn(table, options), half))
    their_cells = read_against(out, table.schema).cells
    for column, row in zip(table.schema, their_cells, strict=True):
        if column.step:
            row[:] = np.round(row / column.step) * column.step
    kept = held.cells[:, : their_cells.shape[1]]  # BAMT drops some of the rows that it draws
    ours, peer = (detection(kept, rows) for rows in (cells, their_cells))
    quality = f"detection {ours:.2f} against {peer:.2f}"
    return Lap(
        input=name, ours=seconds, theirs=theirs["seconds"], as_good=ours <= peer + 0.03, quality=quality
    )


def _mixture(inputs: Inputs, name: str) -> Lap:
    """The best of 1 to 10 components by BIC. The peer also stops once its BIC has worsened twice.

    Its result depends on its random start, so its time and BIC are the medians over three seeds.
    """
    points = pd.read_csv(inputs.tables / f"{name}.csv")[MIXTURE_FAMILIES[name]].dropna().to_numpy(float)
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    rows, size = points.shape

    def theirs(seed: int) -> float:
        criteria: list[float] = []
        while len(criteria) < 10 and (not criteria or len(criteria) <= np.argmin(criteria) + 2):
            with warnings.catch_warnings(action="ignore"):
                criteria.append(GaussianMixture(len(criteria) + 1, random_state=seed).fit(points).bic(points))
        return min(criteria)

    their_seconds, their_bic = np.median([timed(partial(theirs, seed), 1) for seed in range(3)], axis=0)
    columns = np.ascontiguousarray(points.T)
    seconds, fit = timed(
        lambda: select_mixture(columns, np.ones(rows), np.full(size, 1e-6), MixtureOptions())
    )
    densities = [np.log(w) + multivariate_normal(m, c).logpdf(points) for w, m, c in zip(*fit, strict=True)]
    parameters = len(fit.weights) * (1 + size + size * (size + 1) // 2) - 1
    bic = parameters * np.log(rows) - 2 * logsumexp(densities, axis=0).sum()
    quality = f"BIC {bic:,.0f} against {their_bic:,.0f}"
    return Lap(
        input=name,
        ours=seconds,
        theirs=their_seconds,
        as_good=bic <= their_bic + 0.02 * rows,
        quality=quality,
    )


def _unpacked(inputs: Inputs, name: str) -> tuple[Path, Network]:
    path = inputs.scratch / f"{name}.bif"
    path.write_bytes(gzip.decompress((inputs.networks / f"{name}.bif.gz").read_bytes()))
    return path, read_network(path.read_bytes())


def _sampling(inputs: Inputs, name: str) -> Lap:
    """Both end with every row in memory, as small whole numbers."""
    path, network = _unpacked(inputs, name)
    theirs = inputs.peer("r", "bnlearn_sample.R", network=path, rows=10**6)
    seconds, batches = timed(lambda: [batch.astype(np.int8) for batch in sample(network, 10**6, 0)])
    gap = max(
        np.abs(np.bincount(codes, minlength=column.size) / 10**6 - theirs["shares"][column.name]).max()
        for column, codes in zip(network.schema, np.hstack(batches), strict=True)
    )
    return Lap(
        input=name,
        ours=seconds,
        theirs=theirs["seconds"],
        as_good=gap < 0.004,
        quality=f"shares within {gap:.4f}",
    )


def _em(inputs: Inputs, name: str) -> Lap:
    path, truth = _unpacked(inputs, name)
    cells = _drawn(truth, 5000)
    cells[np.random.default_rng(0).random(cells.shape) < 0.1] = np.nan
    table = Table.of(truth.schema, cells)
    source, out = inputs.scratch / "blanks.csv", inputs.scratch / "fitted.bifxml"
    to_arrow(table.schema, cells).to_pandas().to_csv(source, index=False, na_rep="?")
    theirs = inputs.peer("py", "pyagrum_em.py", network=path, table=source, out=out)
    required = [(truth.schema[parent].name, truth.schema[child].name) for parent, child in arcs(truth.graph)]
    options = LearnOptions(search="none", smoothing=0.01, min_count=1, constraints={"required": required})
    seconds, ours = timed(lambda: learn(table, options))

    def likelihood(network: Network) -> float:
        plan = ExpectedCounts.of(
            network, Table.of(network.schema, read_against(source, network.schema).cells)
        )
        return plan.expected_counts(network)[1]

    mine, peer = likelihood(ours), likelihood(read_network(out.read_bytes()))
    quality = f"log-likelihood {mine:,.1f} against {peer:,.1f}"
    return Lap(input=name, ours=seconds, theirs=theirs["seconds"], as_good=mine >= peer - 1, quality=quality)
