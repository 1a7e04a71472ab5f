"""Commands that start from a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from webbamt.app.cli import flags
from webbamt.app.cli.terminal import (
    INPUT,
    OUTPUT,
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
from webbamt.app.settings import Settings
from webbamt.core.api.requests import GraphUse
from webbamt.core.base.errors import InputError

if TYPE_CHECKING:
    from webbamt.core.api.learning import Plan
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


def _read(table: Path, given: dict[str, Any], quiet: bool) -> "Reading":
    options, source = flags.read_options(given), table_file(table)
    from webbamt.core.api import datasets
    from webbamt.core.api.progress_bar import progress_bar

    with progress_bar("Reading the table", not quiet):
        return datasets.read(source, options, Settings().table_limits)


def _planned(table: Path, given: dict[str, Any], quiet: bool) -> tuple["Table", "Plan"]:
    options = flags.learn_options(given)
    profile, rows = _read(table, given, quiet)
    profile.check_ready(options.columns)  # or a doubt would be printed twice, as a note and as the error
    print_notes(profile.notes_under(options), quiet)
    from webbamt.core.api import learning, models

    other = given["graph_from"]
    graph_from = other and learning.GraphFrom(models.named_arcs(read_model(other)), given["graph_use"])
    return rows, learning.plan(profile, rows.schema, options, graph_from)


@click.command()
@table_argument
@flags.reading
@click.option("--json", "as_json", is_flag=True, help="Print everything that the reader found, as JSON.")
@quiet_option
def inspect(table: Path, as_json: bool, quiet: bool, **given: Any) -> None:
    """Show how a table is read: each column's kind, and the notes."""
    profile = _read(table, given, quiet).profile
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
        rows, plan = _planned(table, given, quiet)
        from webbamt.core.api import learning, models
        from webbamt.core.api.progress_bar import progress_bar

        with progress_bar("Learning", not quiet) as progress:
            network = learning.learn(rows, plan, progress)
            content, remarks = models.export(network, format)
        file.write(content)
    print_notes([*network.learning_report.notes, *remarks], quiet)
    if not quiet:
        arcs, count = len(models.named_arcs(network)), network.learning_report.rows
        click.echo(f"Learned {len(network.schema):,} nodes and {arcs:,} arcs from {count:,} rows.", err=True)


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
        learned = read_model(model).learning_report.options
        if learned is None or given["options"] is not None:
            raise InputError("--model takes a model that webbamt learned, and stands in place of --options.")
        given["options"] = learned.model_dump(mode="json")
    with writing_to(output, table, *filter(None, [model])) as file:
        rows, plan = _planned(table, given, quiet)
        from webbamt.core.api import learning
        from webbamt.core.api.progress_bar import progress_bar

        with progress_bar("Learning", not quiet) as progress:
            result = learning.report(rows, plan.options, progress)
        file.write(json_text(result))
    print_notes(plan.notes, quiet)
