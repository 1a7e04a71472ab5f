"""Run the suites and write the table in docs/benchmarks.md."""

import argparse
import importlib
import pkgutil
import tempfile
import time
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.harness import HERE, Figure, Inputs, Race
from webbamt.core.api.warm import warm_up
from webbamt.core.base.compute import computation

PAGE = HERE.parent / "docs" / "benchmarks.md"
HEADING = "## Results\n"
RESULTS = TypeAdapter(list[Race | Figure])
SUITES = [module.name for module in pkgutil.iter_modules([str(HERE / "suites")])]


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def row(result: Race | Figure) -> str:
    if isinstance(result, Race):
        laps = (
            f"{lap.input} {times(lap.ratio)} ({seconds(lap.ours)} against {seconds(lap.theirs)}"
            + (f"; {lap.quality}" if lap.quality else "")
            + (")" if lap.as_good else "; **not as good**)")
            for lap in result.laps
        )
        cells = [f"{times(result.target)} {result.peer}", times(result.ratio), "<br>".join(laps)]
    else:
        cells = [result.target, result.measured, result.detail]
    verdict = {True: "met", False: "**missed**", None: ""}[result.met]
    return "| " + " | ".join([result.work, *cells[:2], verdict, cells[2]]) + " |"


@computation()
def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--tables", type=Path, required=True, help="a folder of CSV tables")
    parser.add_argument("--networks", type=Path, required=True, help="a folder of reference networks")
    parser.add_argument("--yardstick", type=Path, help="the script that scores synthetic rows")
    parser.add_argument("--worlds", type=Path, help="the script that simulates mixed tables")
    parser.add_argument("--causes", type=Path, help="a folder with the Tübingen pairs and Sachs's cells")
    parser.add_argument("--peers", type=Path, default=HERE / ".peers", help="see benchmarks/install-peers")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES, help="keeps the others' results")
    parser.add_argument("--quick", action="store_true", help="the smallest inputs only; writes nothing")
    given = parser.parse_args()
    saved = HERE / ".results"
    saved.mkdir(exist_ok=True)
    warm_up()
    for suite in given.only:
        start, results = time.perf_counter(), []
        with tempfile.TemporaryDirectory() as scratch:
            paths = given.tables, given.networks, given.yardstick, given.worlds, given.causes
            folders = (path and path.resolve() for path in paths)
            inputs = Inputs(*folders, given.peers.resolve(), Path(scratch), given.quick)
            for result in importlib.import_module(f"benchmarks.suites.{suite}").run(inputs):
                print(row(result), flush=True)
                results.append(result)
        print(f"{suite} took {time.perf_counter() - start:.0f} s", flush=True)
        if not given.quick:
            (saved / f"{suite}.json").write_bytes(RESULTS.dump_json(results))
    files = [saved / f"{suite}.json" for suite in SUITES]
    if not given.quick and all(file.exists() for file in files):
        rows = [row(result) for file in files for result in RESULTS.validate_json(file.read_bytes())]
        header = ["| Work | Target | Measured | | By input |", "|---|---|---|---|---|"]
        method = PAGE.read_text("utf-8").partition(HEADING)[0]
        PAGE.write_text("\n".join([method + HEADING, *header, *rows, ""]), "utf-8")


if __name__ == "__main__":
    main()
