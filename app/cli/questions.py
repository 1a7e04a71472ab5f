"""Commands that question a model."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from webbamt.app.cli import flags
from webbamt.app.cli.terminal import (
    JsonObject,
    json_text,
    model_argument,
    output_option,
    print_notes,
    quiet_option,
    read_model,
    table_format,
    writing_to,
)
from webbamt.core.api.requests import IdentifierUse, SampleOptions, TableFormat, merged
from webbamt.core.base.errors import InputError, unknown_name
from webbamt.core.inference import Question, Scenario

if TYPE_CHECKING:
    from webbamt.core.network import Network

scenario_flags = flags.group(
    click.option(
        "-e",
        "--evidence",
        multiple=True,
        metavar="NODE=VALUE",
        help="What was observed. Repeat a node for a set of states; 'NODE>=X' and 'NODE<=X' give a range.",
    ),
    click.option("--do", multiple=True, metavar="NODE=VALUE", help="What is set by intervention."),
    click.option("--question", type=JsonObject(), help="The same as JSON, as over REST. Flags add to it."),
)


def _split(text: str, names: list[str]) -> tuple[str, str, str]:
    """Names and states may hold `=`, `<` and `>` themselves, so the longest name that fits is taken."""
    for name in sorted(names, key=len, reverse=True):
        if text.startswith(name) and (rest := re.fullmatch(r"\s*(=|>=|<=)(.*)", text[len(name) :], re.S)):
            return name, rest[1], rest[2].strip()
    if (name := re.split("[<>=]", text)[0].strip()) not in names:
        raise unknown_name("node", name, names)
    raise InputError(f"Write {text!r} as {name}=VALUE, '{name}>=VALUE' or '{name}<=VALUE'.")


def _finding(name: str, parts: list[tuple[str, str]]) -> Any:
    values = [value for operator, value in parts if operator == "="]
    if len(values) == len(parts):
        return values if len(values) > 1 else values[0]
    ends = {"min" if operator == ">=" else "max": value for operator, value in parts}
    if values or len(ends) < len(parts):
        raise InputError(f"Give {name!r} either values, or one lower and one upper end.")
    return ends


def findings(network: "Network", texts: tuple[str, ...]) -> dict[str, Any]:
    """By node, from the values of a flag such as --evidence."""
    names = [column.name for column in network.schema]
    parts: dict[str, list[tuple[str, str]]] = {}
    for name, operator, value in (_split(text, names) for text in texts):
        parts.setdefault(name, []).append((operator, value))
    return {name: _finding(name, parts[name]) for name in parts}


def _scenario(network: "Network", given: dict[str, Any]) -> dict[str, Any]:
    scenario = {role: findings(network, given[role]) for role in ("evidence", "do")}
    if vague := [name for name, value in scenario["do"].items() if not isinstance(value, str)]:
        raise InputError(f"--do sets {vague[0]!r} to one value, as {vague[0]}=VALUE.")
    request: dict[str, Any] = merged(given["question"] or {}, scenario)
    return request


@click.command()
@model_argument
@click.option("-t", "--target", "targets", multiple=True, metavar="NODE", help="Repeatable.  [default: all]")
@scenario_flags
@output_option
@quiet_option
def query(model: Path, targets: tuple[str, ...], output: Path | None, **given: Any) -> None:
    """Print the distribution of nodes given evidence, as JSON."""
    from webbamt.core.api import questions
    from webbamt.core.api.progress_bar import progress_bar

    with writing_to(output, model) as file:
        network = read_model(model)
        question = _scenario(network, given) | ({"targets": targets} if targets else {})
        with progress_bar("Answering", not given["quiet"]):
            answer = questions.query(network, Question.model_validate(question))
        file.write(json_text(answer))


@click.command()
@model_argument
@click.option("-n", "--rows", type=click.IntRange(min=1), default=1000, show_default=True)
@click.option("--seed", type=int, help="The same seed gives the same rows.  [default: random]")
@click.option("--blanks/--no-blanks", default=True, help="Leave cells blank where the source would.")
@click.option(
    "--identifiers",
    type=click.Choice(get_args(IdentifierUse)),
    default="omit",
    show_default=True,
    help=SampleOptions.model_fields["identifiers"].description,
)
@scenario_flags
@output_option
@flags.table_output
@quiet_option
def sample(model: Path, output: Path | None, format: TableFormat | None, **given: Any) -> None:
    """Draw synthetic rows from a model."""
    chosen = {key: given[key] for key in SampleOptions.model_fields if given[key] is not None}
    options = SampleOptions.model_validate(chosen)
    format = format or table_format(output)
    from webbamt.core.api import samples
    from webbamt.core.api.progress_bar import progress_bar

    with writing_to(output, model) as file:
        network = read_model(model)
        fields = {key: value for key, value in _scenario(network, given).items() if key != "targets"}
        scenario = Scenario.model_validate(fields)
        with progress_bar("Drawing rows", not (given["quiet"] or file.isatty())) as progress:
            file.writelines(
                samples.sample_file(network, scenario, options, format, given["escape"], progress)
            )
    print_notes(samples.notes(network, scenario, options), given["quiet"])
