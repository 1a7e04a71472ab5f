"""Python and the command line give the same effect."""

import json
import shlex

import pytest
from click.testing import CliRunner

import webbamt
from tests.support.studies import CHURN_EFFECT, subscribers
from webbamt.app.cli import main

ROWS = subscribers()
ASKED = "contract", "churn", "monthly", "two years"


@pytest.fixture(scope="module")
def churn():
    return webbamt.learn(ROWS, preset="classic", constraints={"roots": ["age", "region"]})


def test_an_effect_takes_the_names_that_it_has_over_rest(churn):
    effect = churn.effects(ROWS, *ASKED)
    assert effect.low < CHURN_EFFECT < effect.high < 0
    assert (
        churn.effects(ROWS, **dict(zip(("treatment", "outcome", "from", "to"), ASKED, strict=True))) == effect
    )
    with pytest.raises(webbamt.InputError, match="from: Field required"):
        churn.effects(ROWS, "contract", "churn")
    with pytest.raises(webbamt.InputError, match="no column named 'age'"):
        churn.effects(ROWS.drop(columns="age"), *ASKED)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--state no --seed 3", {"state": "no", "seed": 3}),
        ("--among treated --adjust age", {"among": "treated", "adjust": ["age"]}),
        ("--among 'age>=40' --no-adjust", {"among": {"age": {"min": 40}}, "adjust": []}),
    ],
)
def test_the_command_agrees(churn, tmp_path, monkeypatch, flags, options):
    monkeypatch.chdir(tmp_path)
    churn.save("model.json")
    ROWS.to_csv("rows.csv", index=False)
    line = "effects model.json rows.csv --treatment contract --outcome churn --from monthly --to 'two years'"
    result = CliRunner().invoke(main, shlex.split(f"{line} {flags}"), catch_exceptions=False)
    assert json.loads(result.stdout) == churn.effects(ROWS, *ASKED, **options)
