"""Every feature, through REST, the command line and the pages, on a small, a long and a wide table."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from playwright.sync_api import Page

from benchmarks.harness import Figure, Inputs, timed
from benchmarks.suites.scale import mixed_table
from tests.support.browser import LAPTOP, chromium
from tests.support.service import Server, running_service, until
from webbamt.core.io.writing import stream, to_arrow

BLANK_SHARE = 0.05
LABEL, NUMBER, EVIDENCE = "column 0", "column 1", {"column 2": "yes", "column 3": 40}
SPARSE = {"preset": "classic", "score": "auto", "max_parents": 2}
"""For files of tables, which grow with every parent."""


class Shape(NamedTuple):
    rows: int
    columns: int

    def __str__(self) -> str:
        return f"{self.rows:,} × {self.columns:,}"


SMALL, LONG, WIDE = Shape(200, 5), Shape(1_000_000, 5), Shape(200, 1000)


class Step(NamedTuple):
    """One use of a feature, with its inputs ready: a call through REST, and the same as a command."""

    rest: Callable[[], object]
    command: Sequence[object]


class Desk:
    """A server, and the tables and networks that the features share, each made when first needed."""

    def __init__(self, server: Server, folder: Path) -> None:
        self.server, self.folder = server, folder
        self.ids: dict[str, str] = {}

    def get(self, path: str, **params: Any) -> bytes:
        return self.server.client.get(f"/api/v1/{path}", params=params).raise_for_status().content

    def post(self, path: str, **request: Any) -> Any:
        reply = self.server.client.post(f"/api/v1/{path}", params={"wait": 280}, **request)
        work = reply.raise_for_status().json()
        assert work.get("status", "ready") == "ready", work
        return work

    def send(self, path: str, file: Path, **data: str) -> str:
        return self.post(path, files={"file": (file.name, file.read_bytes())}, data=data)["id"]

    def table(self, shape: Shape, blanks: bool = False) -> Path:
        path = self.folder / f"{shape.rows}x{shape.columns}{'-blanks' * blanks}.csv"
        if not path.exists():
            table = mixed_table(*shape, seed=1)
            blank = np.random.default_rng(1).random(table.cells.shape) < BLANK_SHARE * blanks
            rows = to_arrow(table.schema, np.where(blank, np.nan, table.cells))
            path.write_bytes(b"".join(stream([rows], "csv")))
        return path

    def dataset(self, shape: Shape, blanks: bool = False) -> str:
        file = self.table(shape, blanks)
        if file.name not in self.ids:
            self.ids[file.name] = self.send("datasets", file)
        return self.ids[file.name]

    def network(self, shape: Shape, **options: Any) -> str:
        if (key := f"{shape} {options}") not in self.ids:
            self.learn(shape, **options).rest()
        return f"networks/{self.ids[key]}"

    def model(self, shape: Shape, format: str = "json", **options: Any) -> Path:
        network = self.network(shape, **options)
        path = self.folder / f"{Path(network).name}.{format}"
        if not path.exists():
            path.write_bytes(self.get(f"{network}/export", format=format))
        return path

    def upload(self, shape: Shape) -> Step:
        file = self.table(shape)
        return Step(lambda: self.send("datasets", file), ["inspect", file])

    def learn(self, shape: Shape, blanks: bool = False, **options: Any) -> Step:
        request = {"dataset": self.dataset(shape, blanks), "report": False} | options

        def rest() -> None:
            self.ids[f"{shape} {options}{' with blanks' * blanks}"] = self.post("networks", json=request)[
                "id"
            ]

        table = self.table(shape, blanks)
        return Step(rest, ["learn", table, "--options", json.dumps(options), *self._out("json")])

    def report(self, shape: Shape) -> Step:
        path = f"{self.network(shape)}/report"
        return Step(lambda: self.post(path), ["report", self.table(shape)])

    def query(self, shape: Shape) -> Step:
        path, question = f"{self.network(shape)}/query", {"evidence": EVIDENCE}
        command = ["query", self.model(shape), "--question", json.dumps(question)]
        return Step(lambda: self.post(path, json=question), command)

    def cpds(self, shape: Shape) -> Step:
        return Step(partial(self.get, f"{self.network(shape)}/cpds"), ["describe", self.model(shape)])

    def apply(self, shape: Shape, verb: str, kind: str, **data: str) -> Step:
        path, file = f"{self.network(shape)}/{kind}", self.table(shape, blanks=verb == "impute")
        flags = [f"--{name}={value}" for name, value in data.items()]
        command = [verb, self.model(shape), file, *flags, *self._out("csv")]
        return Step(lambda: self.get(f"outputs/{self.send(path, file, **data)}/file"), command)

    def sample(self, shape: Shape, format: str) -> Step:
        rest = partial(self.get, f"{self.network(shape)}/samples", rows=shape.rows, format=format)
        return Step(rest, ["sample", self.model(shape), "--rows", shape.rows, *self._out(format)])

    def export(self, shape: Shape, format: str) -> Step:
        rest = partial(self.get, f"{self.network(shape, **SPARSE)}/export", format=format)
        return Step(rest, ["export", self.model(shape, **SPARSE), "--format", format])

    def import_(self, shape: Shape, format: str) -> Step:
        file = self.model(shape, format, **SPARSE)
        return Step(lambda: self.send("networks/import", file), ["import", file, *self._out("json")])

    def _out(self, extension: str) -> list[object]:
        return ["--output", self.folder / f"out.{extension}"]


class Feature(NamedTuple):
    """Where a full shape would take the suite too long, `long` or `wide` is a smaller one."""

    work: str
    step: Callable[[Desk, Shape], Step]
    long: Shape = LONG
    wide: Shape = WIDE
    commands: tuple[Shape, ...] = (SMALL,)
    """The shapes that go through the command line too."""


def _learning(
    what: str, long: int = LONG.rows, wide: int = WIDE.columns, command: bool = True, **options: Any
) -> Feature:
    shapes = LONG._replace(rows=long), WIDE._replace(columns=wide)
    return Feature(f"Learn with {what}", partial(Desk.learn, **options), *shapes, (SMALL,) * command)


def _classic(what: str, **changes: Any) -> Feature:
    """One option at a time, with the quickest choices for the others. Commands are left to the preset."""
    return _learning(what, **{"preset": "classic", "score": "auto", "command": False} | changes)


ALL, TENTH, NARROWER = (SMALL, LONG, WIDE), Shape(100_000, 5), Shape(200, 100)
FEATURES = [
    Feature("Upload", Desk.upload, commands=ALL),
    _learning("defaults"),
    _learning("the classic preset (the score k2)", preset="classic")._replace(commands=ALL),
    *(_classic(f"the score {score}", score=score) for score in ("bdeu", "qnml")),
    *(_classic(f"the score {score}", score=score, wide=200) for score in ("bic", "aic", "mi")),
    *(_classic(f"the search {search}", search=search) for search in ("hill_climbing", "tabu")),
    _classic("the search order", search="order", wide=200),
    _classic("the model mixture", continuous="mixture", long=100_000),
    *(_classic(f"the model {model}", continuous=model, wide=100) for model in ("experts", "elastic_net")),
    *(
        _classic(f"the model {model}", continuous=model, classifier=model, long=100_000, wide=10)
        for model in ("tree", "forest", "boosted")
    ),
    _learning(f"{BLANK_SHARE:.0%} of cells blank", blanks=True, wide=100),
    _learning("a hidden variable", hidden={"kind": 3}, long=100_000, wide=50),
    _classic("10 bootstrap resamples", bootstrap=10, long=100_000, wide=200, command=True),
    Feature("Report (the first one also starts a process)", Desk.report, wide=NARROWER),
    Feature("Query", Desk.query, commands=ALL),
    Feature("Describe every node", Desk.cpds),
    Feature("Predict a label", partial(Desk.apply, verb="predict", kind="predictions", target=LABEL)),
    Feature(
        "Predict a number", partial(Desk.apply, verb="predict", kind="predictions", target=NUMBER), TENTH
    ),
    Feature("Fill blanks", partial(Desk.apply, verb="impute", kind="imputations"), TENTH, NARROWER),
    Feature("Find anomalies", partial(Desk.apply, verb="anomalies", kind="anomalies")),
    Feature("Sample as csv", partial(Desk.sample, format="csv"), commands=ALL),
    *(
        Feature(f"Sample as {name}", partial(Desk.sample, format=name), commands=())
        for name in ("json", "parquet")
    ),
    Feature("Sample as xlsx", partial(Desk.sample, format="xlsx"), TENTH),
    *(Feature(f"Export as {name}", partial(Desk.export, format=name)) for name in ("json", "bif")),
    *(Feature(f"Import {name}", partial(Desk.import_, format=name)) for name in ("json", "bif")),
]

# Each page's address, and what shows that it is ready.
PAGES = {
    "home": ("", "#networks li"),
    "data set": ("datasets/{dataset}", ".columns"),
    "explore": ("{network}", ".node"),
    "knowledge": ("{network}/knowledge", ".node"),
    "use": ("{network}/use", "#use"),
    "quality": ("{network}/quality", ".figure"),
    "compare": ("{network}/compare", ".node"),
}


def _figure(work: str, times: dict[str, dict[Shape, float]], wanted: Sequence[Shape]) -> Figure:
    """The first interface has one time for each `wanted` shape, or for what stood in for it."""
    lines = [
        f"{interface}: " + ", ".join(f"{shape} in {seconds:.2f} s" for shape, seconds in laps.items())
        for interface, laps in times.items()
        if laps
    ]
    used = next(iter(times.values()))
    lines += [
        f"{shape} stands in for {full}." for full, shape in zip(wanted, used, strict=True) if shape != full
    ]
    every = [seconds for laps in times.values() for seconds in laps.values()]
    measured = f"{min(every):.2f} to {max(every):.2f} s"
    return Figure(work=work, target="", measured=measured, met=None, detail="<br>".join(lines))


def _measure(desk: Desk, feature: Feature, wanted: Sequence[Shape]) -> Figure:
    rest, commands = {}, {}
    for full in wanted:
        shape = {LONG: feature.long, WIDE: feature.wide}.get(full, full)
        step = feature.step(desk, shape)
        rest[shape] = timed(step.rest, repeats=1)[0]
        if shape in feature.commands:
            commands[shape] = timed(partial(desk.server.command, *map(str, step.command)), repeats=1)[0]
    return _figure(feature.work, {"REST": rest, "Command line": commands}, wanted)


def _open(page: Page, path: str, sign: str) -> float:
    page.goto("about:blank")
    start = time.perf_counter()
    page.goto(f"/{path}")
    page.locator(sign).first.wait_for()
    return time.perf_counter() - start


def _pages(desk: Desk, shapes: Sequence[Shape]) -> Iterator[Figure]:
    with chromium() as browser:
        page = browser.new_context(base_url=desk.server.url, **LAPTOP).new_page()
        page.set_default_timeout(120_000)
        page.goto(desk.server.link)
        page.wait_for_url(f"{desk.server.url}/")
        for name, (path, sign) in PAGES.items():
            reported = {WIDE: NARROWER} if name == "quality" else {}
            laps = {
                shape: _open(
                    page, path.format(dataset=desk.dataset(shape), network=desk.network(shape)), sign
                )
                for shape in (reported.get(full, full) for full in shapes)
            }
            yield _figure(f"Open the {name} page", {"Chromium": laps}, shapes)


def run(inputs: Inputs) -> Iterator[Figure]:
    start = time.perf_counter()
    with running_service(inputs.scratch / "wide", warm_up=True) as server:
        until(lambda: "The worker is ready" in server.log.read_text(), 600)
        ready = time.perf_counter() - start
        detail = "Until the link is printed and the worker is ready, with the kernels already compiled."
        yield Figure(work="Start the service", target="", measured=f"{ready:.1f} s", met=None, detail=detail)
        desk, shapes = Desk(server, inputs.scratch), [SMALL] if inputs.quick else ALL
        for feature in FEATURES:
            yield _measure(desk, feature, shapes)
        yield from _pages(desk, shapes)
