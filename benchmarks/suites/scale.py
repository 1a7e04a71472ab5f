"""How learning with the defaults grows with rows, columns and cores."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import HERE, Figure, Inputs
from webbamt.core.base.compute import computation
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.learning import learn


def mixed_table(rows: int, columns: int, seed: int = 0) -> Table:
    """Labels, counts, money and measurements, each bending with up to two earlier columns."""
    random = np.random.default_rng(seed)
    cells, schema = np.empty((columns, rows)), []
    for j in range(columns):
        signal = 0.7 * random.normal(size=rows)
        for parent in random.choice(j, min(j, 2), replace=False):
            signal += random.choice([-1, 1]) * np.tanh(
                (cells[parent] - cells[parent].mean()) / cells[parent].std()
            )
        kinds = [
            (np.digitize(signal, [-1, 0, 0.8]), {"kind": "categorical", "states": ("a", "b", "c", "d")}),
            (np.round(20 + 5 * signal, 1), {"kind": "numeric", "step": 0.1}),
            (signal > 0.3, {"kind": "categorical", "states": ("no", "yes")}),
            (np.round(30 * np.exp(0.7 * signal), 2), {"kind": "numeric", "step": 0.01, "lower": 0}),
            (np.round(np.maximum(6 * signal, 0)), {"kind": "numeric", "step": 1, "lower": 0}),
        ]
        cells[j], details = kinds[j % len(kinds)]
        schema.append(Column(name=f"column {j}", **details))
    return Table.of(tuple(schema), cells)


@computation()
def _measure(rows: int, columns: int, options: LearnOptions) -> dict[str, float]:
    learn(mixed_table(2000, 10), options)
    table = mixed_table(rows, columns)
    moments = [time.perf_counter()]
    learn(table, options, lambda *_, **__: moments.append(time.perf_counter()))
    moments.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {"seconds": moments[-1] - moments[0], "silence": float(np.diff(moments).max()), "bytes": peak}


def _apart(rows: int, columns: int, threads: int = 0, **options: str) -> dict[str, float]:
    """In a process of its own, so that the peak memory is that of this job."""
    command = [sys.executable, "-m", "benchmarks.suites.scale", json.dumps([rows, columns, options])]
    settings = os.environ | {"WEBBAMT_THREADS": str(threads)}
    return json.loads(subprocess.check_output(command, env=settings, cwd=HERE.parent))


def run(inputs: Inputs) -> Iterator[Figure]:
    rows, columns = (20_000, 100) if inputs.quick else (10**6, 1000)
    tenth, whole = _apart(rows // 10, 20), _apart(rows, 20)
    growth = whole["seconds"] / tenth["seconds"]
    yield Figure(
        work="Learning with defaults, ten times the rows",
        target="at most 11× the time",
        measured=f"{growth:.1f}×",
        met=growth <= 11,
        detail=f"{tenth['seconds']:.1f} s for {rows // 10:,} rows by 20 mixed columns, "
        f"{whole['seconds']:.1f} s for {rows:,}",
    )
    yield Figure(
        work=f"Learning with defaults, {rows:,} rows by 20 mixed columns",
        target="under 2 GB",
        measured=f"{whole['bytes'] / 1e9:.2f} GB",
        met=whole["bytes"] < 2e9,
        detail="peak resident memory of the process",
    )
    wide = _apart(2000, columns)
    yield Figure(
        work=f"Learning with defaults, 2,000 rows by {columns:,} mixed columns",
        target="finishes, with steady progress",
        measured=f"{wide['seconds']:.1f} s",
        met=wide["silence"] <= max(2, wide["seconds"] / 10),
        detail=f"the longest gap between progress reports was {wide['silence']:.1f} s",
    )
    mixtures = {"preset": "classic", "score": "bic", "continuous": "mixture"}
    for title, options, both in (("defaults", {}, tenth), ("BIC and mixtures", mixtures, None)):
        one, two = _apart(rows // 10, 20, 1, **options), both or _apart(rows // 10, 20, 2, **options)
        gain = one["seconds"] / two["seconds"]
        yield Figure(
            work=f"Learning with {title}, two cores against one",
            target="1.7×",
            measured=f"{gain:.2f}×",
            met=gain >= 1.7,
            detail=f"{two['seconds']:.2f} s against {one['seconds']:.2f} s for {rows // 10:,} rows",
        )


if __name__ == "__main__":
    rows, columns, options = json.loads(sys.argv[1])
    print(json.dumps(_measure(rows, columns, LearnOptions(**options))))
