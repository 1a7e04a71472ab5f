"""Reading a clean CSV into a stored, profiled table, beside parsing it and nothing more."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from benchmarks.harness import Figure, Inputs, timed
from webbamt.core.data.schema import Column
from webbamt.core.data.values import DAY
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.io.reading.stored import save_table
from webbamt.core.io.writing import stream, to_arrow

ROW_BYTES = 88


def write_csv(path: Path, rows: int, repeats: int = 1) -> Path:
    """Twelve columns, `repeats` times over: labels, codes, counts, money, measurements, dates and blanks."""
    random = np.random.default_rng(0)
    towns = tuple(f"Town number {number}" for number in range(40))
    schema, cells = [], []
    for repeat in range(repeats):
        columns: list[tuple[Any, dict[str, Any]]] = [
            (random.integers(40, size=rows), {"kind": "categorical", "states": towns}),
            (random.integers(2, size=rows), {"kind": "categorical", "states": ("no", "yes")}),
            (random.integers(3, size=rows), {"kind": "categorical", "states": ("low", "medium", "high")}),
            (random.integers(4, size=rows), {"kind": "numeric", "step": 1}),
            (random.integers(18, 91, rows), {"kind": "numeric", "step": 1}),
            (random.poisson(3000, rows), {"kind": "numeric", "step": 1}),
            (random.lognormal(6, 1, rows).round(2), {"kind": "numeric"}),
            (random.normal(20, 5, rows).round(1), {"kind": "numeric"}),
            (random.random(rows).round(4), {"kind": "numeric"}),
            (random.normal(size=rows), {"kind": "numeric"}),
            (
                np.where(random.random(rows) < 0.1, np.nan, random.normal(170, 9, rows).round(1)),
                {"kind": "numeric"},
            ),
            (random.integers(18_000, 20_000, rows) * DAY, {"kind": "datetime", "clock": "date"}),
        ]
        for number, (values, details) in enumerate(columns):
            schema.append(Column.model_validate({"name": f"v{repeat}_{number}"} | details))
            cells.append(values)
    with path.open("wb") as file:
        file.writelines(stream([to_arrow(tuple(schema), np.array(cells, np.float64))], "csv"))
    return path


def ready(path: Path) -> None:
    profile, table = read_table(path)
    profile.check_ready([column.name for column in profile.columns])
    with pa.OSFile(str(path.with_suffix(".parquet")), "wb") as sink:
        save_table(table, sink)


def run(inputs: Inputs) -> Iterator[Figure]:
    rows = (10 if inputs.quick else 100) * 10**6 // ROW_BYTES
    large = write_csv(inputs.scratch / "large.csv", rows)
    tenth = write_csv(inputs.scratch / "tenth.csv", rows // 10)
    ready(tenth)
    bare, _ = timed(lambda: arrow_csv.read_csv(large).num_rows, repeats=5)
    ours, _ = timed(lambda: ready(large), repeats=5, patience=8)
    less, _ = timed(lambda: ready(tenth), repeats=5)
    yield Figure(
        work=f"Reading, profiling and storing a clean CSV of {large.stat().st_size / 1e6:.0f} MB",
        target="at most 4 times a bare pyarrow.csv.read_csv",
        measured=f"{ours / bare:.1f} times",
        met=ours <= 4 * bare,
        detail=f"{ours:.2f} s against {bare:.2f} s",
    )
    yield Figure(
        work="Reading ten times the rows",
        target="at most 11 times the time",
        measured=f"{ours / less:.1f} times",
        met=ours <= 11 * less,
        detail=f"{ours:.2f} s for {rows:,} rows, {less:.3f} s for {rows // 10:,}",
    )
    for repeats in (1, 166):
        small = write_csv(inputs.scratch / "small.csv", 200, repeats)
        seconds, _ = timed(lambda: ready(small))  # noqa: B023
        yield Figure(
            work=f"Reading 200 rows of {12 * repeats:,} columns",
            target="none",
            measured=f"{seconds:.3f} s",
            met=None,
        )
