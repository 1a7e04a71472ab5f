"""The reader's question about whose rows they are, in each interface."""

import warnings

import pytest
from click.testing import CliRunner

import webbamt
from tests.support.people import cabins
from tests.support.rest import refusal
from webbamt.app.cli import main

QUESTION = "Is each one person"
ANSWERS = pytest.mark.parametrize(("entity", "asked"), [(None, 1), ([], 0), (["width"], 0)])


@pytest.fixture(scope="module")
def dataset(api):
    return api.upload(cabins().to_csv(index=False).encode())


def test_a_data_set_tells_what_was_found(api, dataset):
    assert dataset["entity"].items() >= {"people": 60, "assumed": True, "sure": False}.items()
    assert f"set it to {dataset['entity']['columns']}" in " ".join(dataset["notes"])
    assert "'width'" in refusal(api.post("/networks", json={"dataset": dataset["id"], "entity": "widht"}))


@ANSWERS
def test_a_network_keeps_the_question_unless_it_was_answered(api, dataset, entity, asked):
    network = api.learn(dataset, preset="classic", entity=entity)
    assert network["options"]["entity"] == entity
    assert " ".join(network["notes"]).count(QUESTION) == asked
    people = 60 if entity is None else cabins()["width"].nunique()
    assert (f"count as those of {people} people" in " ".join(network["notes"])) == (entity != [])


@ANSWERS
def test_the_command_line_asks_once(tmp_path, entity, asked):
    cabins().to_csv(table := tmp_path / "table.csv", index=False)
    flags = [] if entity is None else ["--entity", "".join(entity)]
    command = ["learn", str(table), "-o", str(tmp_path / "model.json"), "--preset", "classic", *flags]
    done = CliRunner().invoke(main, command)
    assert (done.exit_code, done.output.count(QUESTION)) == (0, asked)


@ANSWERS
def test_the_library_warns_once(entity, asked):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        network = webbamt.learn(cabins(), preset="classic", entity=entity)
    assert " ".join(str(warning.message) for warning in caught).count(QUESTION) == asked
    assert " ".join(network.notes).count(QUESTION) == asked
