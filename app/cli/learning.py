"""Commands that start from a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from webbamt.app.cli import flags
from webbamt.app.cli.terminal import (
    INPUT,
    OUTPUT,
    ProgressLine,
    json_text,
    model_format,
    output_option,
    print_notes,
    quiet_option,
    read_model,
    table_argument,
    table_file,
    writing_to,
)
from webbamt.app.services import operations
from webbamt.app.services.requests import GraphUse
from webbamt.app.settings import Settings
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions

if TYPE_CHECKING:
    from webbamt.core.data.table import Table
    from webbamt.core.io.reading.dataset import Reading

graph_from_option = click.option("--graph-from", type=INPUT, help="A model whose arcs join the constraints.")
graph_use_option = click.option(
    "--graph-use",
    type=click.Choice(get_args(GraphUse)),
    default="start",
    show_default=True,
    help="The constraint that they join. `exact` keeps just those arcs.",
)


def _read(table: Path, given: dict[str, Any]) -> "Reading":
    options = flags.read_options(given)
    from webbamt.core.io.reading.dataset import read_table

    return read_table(table_file(table), options, Settings().table_limits)


def _prepared(table: Path, given: dict[str, Any], quiet: bool) -> tuple["Table", LearnOptions, list[str]]:
    options = flags.learn_options(given)
    reading = _read(table, given)
    reading.profile.check_ready(options.columns)
    print_notes(reading.profile.notes, quiet)
    if given["graph_from"] is None:
        return reading.table, options, []
    arcs = operations.named_arcs(read_model(given["graph_from"]))
    return reading.table, *operations.with_graph(reading.table.schema, options, arcs, given["graph_use"])


@click.command()
@table_argument
@flags.reading
@click.option("--json", "as_json", is_flag=True, help="Print everything that the reader found, as JSON.")
@quiet_option
def inspect(table: Path, as_json: bool, quiet: bool, **given: Any) -> None:
    """Show how a table is read: each column's kind, and the notes."""
    profile = _read(table, given).profile
    if as_json:
        click.echo(json_text(profile), nl=False)
        return
    click.echo(f"{profile.rows:,} rows, {len(profile.columns):,} columns")
    width = max(len(column.name) for column in profile.columns)
    for column in profile.columns:
        facts = [f"{len(column.states):,} states"] if column.states else []
        facts += [f"{column.min} to {column.max}"] if column.min is not None else []
        facts += [f"{column.missing:,} blank"] if column.missing else []
        click.echo(f"{column.name:{width}}  {column.kind:11}  {', '.join(facts)}".rstrip())
    for note in () if quiet else profile.notes:
        click.echo(f"Note: {note}")
    if len(profile.encodings) > 1 and not quiet:
        for choice in profile.encodings:
            click.echo(f"  --encoding {choice.encoding:10} {choice.label:20} {choice.example!r}")


@click.command()
@table_argument
@click.option(
    "-o", "--output", type=OUTPUT, required=True, help="The model file to write, such as model.json."
)
@flags.learning
@graph_from_option
@graph_use_option
@flags.reading
@quiet_option
def learn(table: Path, output: Path, quiet: bool, **given: Any) -> None:
    """Learn a network from a table, with no server.

    Flags for arcs, nodes and columns may be repeated.
    """
    format = model_format(output)
    with writing_to(output, table) as file:
        rows, options, notes = _prepared(table, given, quiet)
        from webbamt.core.io.formats.exporting import export
        from webbamt.core.learning import pipeline as learning

        with ProgressLine(quiet) as progress:
            network = operations.with_notes(learning.learn(rows, options, progress), notes)
        content, remarks = export(network, format)
        file.write(content)
    print_notes([*network.findings.notes, *remarks], quiet)
    if not quiet:
        arcs = len(operations.named_arcs(network))
        click.echo(
            f"Learned {len(network.schema):,} nodes and {arcs:,} arcs from {rows.rows:,} rows.", err=True
        )


@click.command()
@table_argument
@output_option
@click.option("--model", type=INPUT, help="Judge the options that this model was learned with.")
@flags.learning
@graph_from_option
@graph_use_option
@flags.reading
@quiet_option
def report(table: Path, output: Path | None, model: Path | None, quiet: bool, **given: Any) -> None:
    """Measure how faithful and how private learning is, as JSON.

    It learns on a part of the table, and judges on the rest.
    """
    if model:
        learned = read_model(model).findings.options
        if learned is None or given["options"] is not None:
            raise InputError("--model takes a model that webbamt learned, and stands in place of --options.")
        given["options"] = learned.model_dump(mode="json")
    with writing_to(output, table, *filter(None, [model])) as file:
        rows, options, notes = _prepared(table, given, quiet)
        from webbamt.core.analysis.quality.report import quality_report

        with ProgressLine(quiet) as progress:
            file.write(json_text(quality_report(rows, options, progress)))
    print_notes(notes, quiet)
