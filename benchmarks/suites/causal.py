"""Default graphs of mixed and real tables whose causes are known: arcs, confidence and interventions."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

import webbamt
from benchmarks.harness import Figure, Inputs, Race, load_script

SEEDS = range(10)
MOST_ERRORS = {500: 40, 5000: 30}
DRAWS = 10_000
Arcs = list[tuple[str, str]]


def run(inputs: Inputs) -> Iterator[Race | Figure]:
    if inputs.worlds:
        for rows in list(MOST_ERRORS)[: 1 if inputs.quick else None]:
            yield from _simulated(inputs, load_script(inputs.worlds), rows)
    if inputs.causes:
        yield _real(inputs.causes)


def _arcs(network: webbamt.Network, only_settled: bool = False) -> Arcs:
    return [(arc["from"], arc["to"]) for arc in network.arcs if arc["settled"] or not only_settled]


def _tally(network: webbamt.Network, truth: Collection[tuple[str, str]]) -> Counter[str]:
    settled = _arcs(network, only_settled=True)
    return Counter(settled=len(settled), right=sum(arc in truth for arc in settled), true=len(truth))


def _simulated(inputs: Inputs, worlds: Any, rows: int) -> Iterator[Figure]:
    errors, tally, gaps = Counter[str](), Counter[str](), []
    for seed in SEEDS[: 1 if inputs.quick else None]:
        world = worlds.World(seed)
        table = world.draw(rows, seed=1)
        table.to_csv(path := inputs.scratch / "world.csv", index=False)
        network, peers = webbamt.learn(table), inputs.peer("py", "mixed_search.py", table=path)
        for method, arcs in ({"ours": _arcs(network)} | {m: peers[m]["arcs"] for m in peers}).items():
            errors[method] += sum(worlds.arc_errors(arcs, world.arcs).values())
        tally += _tally(network, world.arcs)
        gaps.append(_intervention_error(worlds, world, table, network))
    precision, recall = tally["right"] / tally["settled"], tally["right"] / tally["true"]
    ours, size = errors.pop("ours"), f"mixed tables of {rows:,} rows"
    yield Figure(
        work=f"Errors in the default graph, {size}",
        target=f"at most {MOST_ERRORS[rows]}",
        measured=f"{ours} in {tally['true']} arcs",
        met=ours <= MOST_ERRORS[rows],
        detail=", ".join(f"{method} {count}" for method, count in errors.items()),
    )
    yield Figure(
        work=f"Settled arcs, {size}",
        target="95% right, and 55% of the true arcs",
        measured=f"{precision:.0%} right, and {recall:.0%} of the true arcs",
        met=precision >= 0.95 and recall >= 0.55,
        detail=f"{tally['right']} of {tally['settled']}",
    )
    yield Figure(
        work=f"Intervention error, {size}",
        target="at most 0.12" if rows == max(MOST_ERRORS) else "none",
        measured=f"{fmean(gaps):.3f}",
        met=fmean(gaps) <= 0.12 if rows == max(MOST_ERRORS) else None,
        detail=", ".join(f"{gap:.2f}" for gap in gaps),
    )


def _intervention_error(worlds: Any, world: Any, table: pd.DataFrame, network: webbamt.Network) -> float:
    ours = worlds.effects(lambda do: network.sample(DRAWS, seed=1, do=do), table)
    return float(np.sqrt(((ours - worlds.effects(lambda do: world.draw(DRAWS, 2, do), table)) ** 2).mean()))


def _real(folder: Path) -> Figure:
    pairs, signs = (pd.read_csv(folder / f"Tuebingen_{part}.csv") for part in ("pairs", "targets"))
    tuebingen = Counter[str]()
    for (_, pair), sign in zip(pairs.iterrows(), signs.iloc[:, 1], strict=True):
        table = pd.DataFrame({name: np.array(pair[name].split(), float) for name in "AB"})
        tuebingen += _tally(webbamt.learn(table), [("A", "B") if sign > 0 else ("B", "A")])
    cells, truth = pd.read_csv(folder / "cyto_full_data.csv"), pd.read_csv(folder / "cyto_full_target.csv")
    tallies = {
        "Tübingen pairs": tuebingen,
        "Sachs": _tally(webbamt.learn(cells), {*map(tuple, truth.to_numpy())}),
    }
    total = sum(tallies.values(), Counter[str]())
    return Figure(
        work="Settled arcs on real data",
        target="80% right",
        measured=f"{total['right']} of {total['settled']} right",
        met=total["right"] >= 0.8 * total["settled"] > 0,
        detail="<br>".join(
            f"{k}: {t['right']} of {t['settled']}, with {t['true']} true" for k, t in tallies.items()
        ),
    )
