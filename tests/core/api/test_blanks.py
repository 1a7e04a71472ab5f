import json
from functools import cache

import numpy as np
import pytest

from tests.support.reading import as_text, read
from webbamt.core.api.tables import anomalies, impute, predict
from webbamt.core.base.options import LearnOptions
from webbamt.core.io import model_file
from webbamt.core.io.reading.matching import read_against
from webbamt.core.io.reading.options import ReadOptions
from webbamt.core.learning import learn

NEW = b"visits,plan,spent\n0,basic,\n9,basic,\n,basic,\n9,basic,180\n"


@cache
def learned(blanks=None):
    """One member in fifty has never come, and so has no bill."""
    random = np.random.default_rng(0)
    visits = np.where(random.random(1500) < 0.02, 0, random.integers(1, 30, 1500))
    spent = np.where(visits > 0, (20 * visits + random.normal(0, 3, 1500)).round(1), None)
    rows = zip(visits, random.choice(["basic", "gold"], 1500), spent, strict=True)
    table = read(as_text([["visits", "plan", "spent"], *rows]), columns={"spent": {"blanks": blanks}}).table
    return learn(table, LearnOptions())


def saved(network, conditions):
    file = json.loads(model_file.dumps(network))
    for node in [] if conditions else file["nodes"]:
        del node["column"]["absent_if"]
    return model_file.loads(json.dumps(file).encode())


def run(action, network, *arguments, **options):
    return (
        action(network, read_against(NEW, network.schema, ReadOptions(**options)), *arguments)
        .table()
        .to_pydict()
    )


@pytest.mark.parametrize("conditions", [True, False], ids=["recorded", "older file"])
def test_blanks_that_the_condition_does_not_explain_are_unknown(conditions):
    network = saved(learned(), conditions)
    filled = run(impute, network)
    assert filled["filled"] == [None, "spent", "visits; spent", None]
    assert float(filled["spent"][1]) == pytest.approx(180, abs=10)
    flags = [None, "spent: blank", "visits: blank; spent: blank", None]
    assert run(predict, network, "plan")["flags"] == run(anomalies, network)["flags"] == flags
    assert run(anomalies, network)["anomaly_score"][1] < 3


def test_the_target_explains_no_blank():
    assert len(set(run(predict, learned(), "visits")["visits_predicted"][:3])) == 1


def test_a_chosen_meaning_holds_for_every_blank():
    assert run(impute, saved(learned("not_applicable"), True))["spent"] == [None, None, None, "180"]
    chosen = {"spent": {"blanks": "not_applicable"}}
    assert run(impute, learned(), columns=chosen)["spent"] == [None, None, None, "180"]
