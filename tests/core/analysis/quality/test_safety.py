"""Verdicts on networks that were learned with and without care for the people in the table."""

import numpy as np
import pandas as pd
import pytest

import webbamt
from webbamt.core.analysis import Report, report_document
from webbamt.core.analysis.quality import verdicts
from webbamt.core.analysis.quality.exposures import Held, chance_of_matches
from webbamt.core.analysis.quality.risks import Excess, Outcome
from webbamt.core.analysis.quality.rows import Auc
from webbamt.core.data.recoding import recoded
from webbamt.core.data.schema import OTHER, Column
from webbamt.core.data.table import Table

CARELESS = {"entity": [], "min_count": 1, "outliers": "keep"}
ODD = "<script>x</script>"


def staff(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "site": random.choice(["north", "south", "east"], rows),
            "height": random.normal(170, 9, rows).round(2),
            "pay": random.normal(40_000, 6000, rows).round(2),
        }
    )


def exposed(report):
    return {exposure.kind: exposure.columns for exposure in report.safety.exposures}


@pytest.fixture(scope="module")
def leaky():
    """A person's email keeps their pay, and the reader is told to keep the email."""
    people = staff(120).assign(email=[f"p{number}@example.org" for number in range(120)])
    table = people.loc[people.index.repeat(6)].rename(columns={"site": ODD})
    reading = {"columns": {"email": {"kind": "categorical", "pool": False}}}
    constraints = {"required": [["email", name] for name in (ODD, "height", "pay")]}
    return table, webbamt.learn(
        table, read_options=reading, search="none", constraints=constraints, **CARELESS
    )


@pytest.fixture(scope="module")
def leaky_report(leaky, tmp_path_factory):
    table, network = leaky
    network.save(path := tmp_path_factory.mktemp("leaky") / "model.json")
    return webbamt.load(path).report(table, entity="email")


def test_a_model_file_that_holds_people_is_not_safe(leaky_report):
    safety = leaky_report.safety
    assert (safety.level, safety.rows, safety.people) == ("unsafe", 720, 120)
    assert exposed(leaky_report)["identifier"] == exposed(leaky_report)["label"] == ["email"]
    assert {"combinations", "inference"} <= {risk.attack for risk in safety.risks if risk.level == "unsafe"}


def test_the_saved_report_stands_alone_and_names_nobody(leaky, leaky_report, tmp_path):
    leaky_report.save(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Not safe to share" in text
    assert "For the privacy officer: </strong>Do not release" in text
    assert f"<dd>model.json</dd><dt>Date</dt><dd>{leaky_report.subject.day}</dd>" in text
    assert "<code>entity</code>" in text
    assert "&lt;script&gt;x" in text
    assert not any(part in text for part in ("<script", "href", "src=", "url("))
    assert not any(str(cell) in text for cell in leaky[0].to_numpy().ravel())
    with pytest.raises(webbamt.InputError, match="html"):
        leaky_report.save(tmp_path / "report.pdf")


def test_a_report_of_the_first_release_opens_but_is_no_document(leaky_report):
    stored = {key: value for key, value in leaky_report.items() if key not in ("safety", "realism")}
    with pytest.raises(webbamt.InputError, match="Make a new one"):
        report_document(Report.model_validate(stored | {"version": 1}))


def test_a_table_without_the_networks_columns_is_refused(leaky):
    table, network = leaky
    with pytest.raises(webbamt.InputError, match="lacks the network's 'pay'"):
        network.report(table.drop(columns="pay"))


def test_one_unusual_person_is_found_though_averages_miss_them():
    table = staff(400)
    table.loc[7, ["site", "pay"]] = "island", 3e6
    required = {"required": [["site", "pay"]]}
    report = webbamt.learn(table, preset="classic", constraints=required, **CARELESS).report(table)
    assert report.safety.level == "unsafe"
    assert (exposed(report)["label"], exposed(report)["extreme"]) == (["site"], ["pay"])
    assert "unsafe" not in {risk.level for risk in report.safety.risks}


def test_an_honest_network_is_safe_but_only_for_its_own_table():
    network = webbamt.learn(table := staff(1000))
    report = network.report(table)
    assert (report.safety.level, report.realism.level) == ("safe", "realistic")
    assert network.report(staff(300, seed=1)).safety.level == "unclear"


@pytest.mark.parametrize("owners", [2, 4])
def test_what_the_learner_pools_caps_or_withholds_raises_no_alarm(owners):
    """Four people's bonus is a number in the network, and may be withheld by its control."""
    table = staff(400).assign(bonus=np.nan)
    table.loc[7, ["site", "pay"]] = "island", 3e5
    table.loc[: owners - 1, "bonus"] = [1210.5, 1733.25, 2480.75, 1999.5][:owners]
    reading = {"columns": {"bonus": {"kind": "numeric"}}}
    report = webbamt.learn(table, read_options=reading).report(table)
    assert report.safety.level != "unsafe", report.safety.text
    assert report.realism.level == "realistic"


@pytest.mark.filterwarnings("ignore:customer_id")
def test_repeated_people_who_are_judged_as_strangers_are_never_safe():
    people = staff(300).assign(customer_id=[f"C{number:04}" for number in range(300)])
    table = people.loc[people.index.repeat(3)]
    network = webbamt.learn(table, continuous="gaussian", entity=[])
    assert "whose rows they are" in network.report(table).safety.headline
    assert network.report(table, entity="customer_id").safety.people == 300


def test_labels_that_repeat_by_chance_are_no_copies():
    table = pd.DataFrame(np.random.default_rng(0).choice(list("xyz"), (1500, 4)), columns=list("abcd"))
    report = webbamt.learn(table).report(table)
    assert (report.safety.level, report.safety.people) == ("safe", 1500)
    assert report.network.copied_rows > 700


def test_stored_values_are_told_from_chance_matches():
    random = np.random.default_rng(0)

    def chance(decimals, stored):
        values, people = np.unique(random.normal(500, 100, 400).round(decimals), return_counts=True)
        numbers = random.choice(values, stored) if stored else random.normal(500, 100, 60).round(decimals)
        return chance_of_matches(numbers, Held(values, people * 1.0), 10.0**-decimals, 3)

    assert min(chance(decimals, 0) for decimals in range(4) for _ in range(50)) > 0.001
    assert max(chance(2, 20), chance(4, 3)) < 1e-6


@pytest.mark.parametrize("unit", [0.01, 0.0254, 1 / 60])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_mean_that_lands_on_a_value_of_a_grid_is_chance(unit, dtype):
    random = np.random.default_rng(0)
    for _ in range(10):
        cells = np.sort(random.normal(800, 150, 450).round() * unit).astype(dtype).astype(float)
        values, people = np.unique(cells, return_counts=True)
        means = cells.reshape(-1, 3).mean(axis=1)
        assert chance_of_matches(means, Held(values, people * 1.0), 0, 3) > 0.001


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_two_stored_values_of_an_unrounded_column_are_found(dtype):
    values = np.unique(np.random.default_rng(0).normal(8, 2, 400).astype(dtype)).astype(float)
    assert chance_of_matches(values[[5, 200]], Held(values, np.ones(400)), 0, 3) < 1e-6


def test_labels_are_matched_by_name_and_the_rest_are_other():
    column = Column(name="a", kind="categorical", states=("x", "y", "z"))
    table = Table.of((column,), np.array([[0, 1, 2, np.nan]]))
    for states, expected in ((("z", OTHER, "x"), [2, 1, 0, np.nan]), (("z", "x"), [1, np.nan, 0, np.nan])):
        found = recoded(table, (column.model_copy(update={"states": states}),))
        np.testing.assert_array_equal(found.cells[0], expected)
    np.testing.assert_array_equal(table.cells[0], [0, 1, 2, np.nan])


@pytest.mark.parametrize(
    ("changes", "level", "said"),
    [
        ({}, "safe", "more of 100 attempts"),
        ({"people": 60}, "unclear", "only 60 people"),
        ({"learned_rows": 900}, "unclear", "learned from 900 rows"),
        ({"possible_entity": ["model"]}, "unclear", "'model' may be one person's"),
        ({"repeated": ["price"]}, "unclear", "exact real values of 'price'"),
        ({"repeated": ["price"], "people_given": True}, "safe", "as `entity` says"),
    ],
)
def test_nothing_is_called_safe_on_doubtful_grounds(changes, level, said):
    facts = {"rows": 500, "people": 500, "learned_rows": None, "release_rows": 500, "min_count": 3}
    found = verdicts.safety([Outcome("linking", Excess(0.1, 0.1, 0.01), None)], {}, **facts | changes)
    assert found.level == level
    assert said in found.text


@pytest.mark.parametrize(
    ("excess", "level", "twice"),
    [
        (Excess(0.04, 0.01, 0.025), "unclear", True),
        (Excess(0.52, 0.5, 0.025), "unclear", False),
        (Excess(0.06, 0.01, 0.005), "unsafe", True),
        (Excess(0.8, 0.5, 0.01), "unsafe", False),
    ],
)
def test_a_risk_that_is_not_low_gives_the_rule_that_it_fails(excess, level, twice):
    facts = {"rows": 500, "people": 500, "learned_rows": None, "release_rows": 500, "min_count": 3}
    found = verdicts.safety([Outcome("linking", excess, None)], {}, **facts)
    (risk,) = found.risks
    assert (found.level, "twice as often" in risk.text) == (level, twice)
    assert ("over the limit of 10%" in risk.text) != twice
    if level == "unclear":
        assert ("twice as often" in found.text, "cannot be ruled out" in found.text) == (twice, not twice)


@pytest.mark.parametrize(
    ("auc", "level"),
    [
        (Auc(0.52, 0.02), "realistic"),
        (Auc(0.58, 0.06), "unclear"),
        (Auc(0.7, 0.02), "rough"),
        (Auc(0.9, 0.02), "unrealistic"),
        (None, "unclear"),
    ],
)
def test_realism_allows_for_the_error(auc, level):
    assert verdicts.realism(auc).level == level
