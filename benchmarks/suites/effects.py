"""Effects: two studies with known answers, and coverage, error and time in simulations beside DoubleML."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.confounding import DESIGNS, EFFECT, study
from benchmarks.harness import Figure, Inputs, Lap, Race
from webbamt.core.analysis import Effect, EffectQuestion, estimate_effect
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.table import Table
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.learning import learn
from webbamt.core.network import Network

STUDIES = {"nhefs": ("qsmk", "wt82_71", 3.0, 3.9), "nsw": ("treat", "re78", 1400, 2100)}
SEEDS, SIMULATIONS, ROWS = 20, 200, 1000
PEER_SIMULATIONS = 30
"""Of each design, since each takes the peer seconds."""


def run(inputs: Inputs) -> Iterator[Race | Figure]:
    laps = []
    for name, (treatment, outcome, low, high) in STUDIES.items():
        path = inputs.tables / f"{name}.csv"
        table = read_table(path).table
        network, seeds = learn(table, LearnOptions()), range(2 if inputs.quick else SEEDS)
        seconds, found = zip(
            *(_timed(network, table, treatment, outcome, seed=s) for s in seeds), strict=True
        )
        estimates = [effect.estimate for effect in found]
        yield Figure(
            work=f"The effect of {treatment} on {outcome} in {name}, on {len(seeds)} seeds",
            target=f"{low:,} to {high:,}",
            measured=f"{min(estimates):,.4g} to {max(estimates):,.4g}",
            met=low <= min(estimates) and max(estimates) <= high,
            detail=f"The first interval is {found[0].low:,.4g} to {found[0].high:,.4g}.",
        )
        (theirs,) = inputs.peer(
            "doubleml", "doubleml_effect.py", tables=[path], treatment=treatment, outcome=outcome
        )
        quality = "theirs is {estimate:,.4g}, from {low:,.4g} to {high:,.4g}".format(**theirs)
        laps.append(Lap(input=name, ours=np.median(seconds), theirs=theirs["seconds"], quality=quality))

    count = 3 if inputs.quick else SIMULATIONS
    simulated = {design: [_simulated(inputs, design, seed) for seed in range(count)] for design in DESIGNS}
    yield _coverage("a label", simulated)
    for design, runs in simulated.items():
        paths, seconds, found = zip(*runs[:PEER_SIMULATIONS], strict=True)
        peer = inputs.peer("doubleml", "doubleml_effect.py", tables=paths, treatment="t", outcome="y")
        ours, theirs = _error([each.estimate for each in found]), _error([each["estimate"] for each in peer])
        covered = np.mean([each["low"] <= EFFECT <= each["high"] for each in peer])
        laps.append(
            Lap(
                input=design,
                ours=np.mean(seconds),
                theirs=np.mean([each["seconds"] for each in peer]),
                as_good=ours <= theirs,
                quality=f"error {ours:.3f} against {theirs:.3f}, and theirs cover {covered:.0%}",
            )
        )
    yield Race(work="An effect, in CPU time", peer="DoubleML with forests", target=10, laps=laps)
    doses = {design: [_simulated(inputs, design, seed, True) for seed in range(count)] for design in DESIGNS}
    yield _coverage("a number", doses)


def _timed(network: Network, table: Table, treatment: str, outcome: str, **more: Any) -> tuple[float, Effect]:
    question, start = (
        EffectQuestion(treatment=treatment, outcome=outcome, from_=0, to=1, **more),
        time.process_time(),
    )
    effect = estimate_effect(network, table, question)
    return time.process_time() - start, effect


def _simulated(inputs: Inputs, design: str, seed: int, dose: bool = False) -> tuple[Path, float, Effect]:
    """Like the peer, we are told that all other columns come first: a network without arcs says so."""
    path = inputs.scratch / f"{design}-{seed}-{dose}.csv"
    study(design, ROWS, seed, dose).to_csv(path, index=False)
    table = read_table(path).table
    return path, *_timed(Network(table.schema, ((),) * len(table.schema), ()), table, "t", "y")


def _error(estimates: list[float]) -> float:
    return float(np.sqrt(np.mean((np.array(estimates) - EFFECT) ** 2)))


def _coverage(kind: str, simulated: dict[str, list[tuple[Path, float, Effect]]]) -> Figure:
    found = {design: [effect for *_, effect in runs] for design, runs in simulated.items()}
    shares = {
        design: np.mean([e.low <= EFFECT <= e.high for e in effects]) for design, effects in found.items()
    }
    errors = (f"{design} {_error([e.estimate for e in effects]):.3f}" for design, effects in found.items())
    return Figure(
        work=f"95% intervals that cover the effect of {kind}, in {len(found['weak'])} simulations each",
        target="92% to 98%",
        measured=", ".join(f"{design} {share:.1%}" for design, share in shares.items()),
        met=all(0.92 <= share <= 0.98 for share in shares.values()),
        detail=f"Root mean squared errors: {', '.join(errors)}.",
    )
