"""Learning and sampling from end to end, on the inputs that trouble other tools."""

import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.support.tables import arc_names, drawn, label, number, table
from webbamt.core.analysis import describe
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.table import Table
from webbamt.core.io.model_file import dumps, loads
from webbamt.core.learning import learn, validate

SETTINGS = {
    "best": {},
    "classic": {"preset": "classic"},
    "mixture": {"preset": "classic", "score": "bic", "continuous": "mixture"},
}
each_setting = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)


def shop(rows=600, blanks=0.0):
    random = np.random.default_rng(0)
    size = random.integers(3, size=rows)
    items = random.poisson(1 + 3 * size)
    spend = np.round(random.lognormal(0.3 * items, 0.6), 2)
    member = random.random(rows) < items / (items + 3)
    spend[random.random(rows) < blanks] = np.nan
    return table(
        (label("size", 3), size),
        (number("items", step=1, lower=0), items),
        (number("spend", step=0.01, lower=0), spend),
        (label("member"), member),
        (number("tax", step=0.1), np.full(rows, 0.7)),
        (number("noise"), random.normal(size=rows)),
    )


@each_setting
def test_samples_keep_count_bounds_precision_and_constants(settings):
    network = loads(dumps(learn(shop(), LearnOptions(**settings))))
    _, items, spend, _, tax, noise = cells = drawn(network, 40_001)
    assert cells.shape == (6, 40_001)
    assert np.isfinite(cells).all()
    assert (items == np.round(items)).all()
    assert (spend == np.round(spend, 2)).all()
    assert min(items.min(), spend.min()) >= 0
    assert (spend == 0).mean() < 0.01, "clipping would pile rows on the limit"
    assert (tax == 0.7).all()
    assert noise.std() == pytest.approx(1, abs=0.1)
    assert not any("tax" in arc for arc in arc_names(network))


def test_a_row_depends_on_the_seed_and_its_number_alone():
    network = learn(shop(blanks=0.1), LearnOptions(preset="classic"))
    np.testing.assert_array_equal(drawn(network, 70_000, 5)[:, :100], drawn(network, 100, 5))
    assert not np.array_equal(drawn(network, 100, 5)[5], drawn(network, 100, 6)[5])


def fingerprint():
    digest = hashlib.sha256()
    for settings in SETTINGS.values():
        network = learn(shop(blanks=0.1), LearnOptions(**settings))
        digest.update(dumps(network) + drawn(network, 1000).tobytes())
    return digest.hexdigest()


@pytest.mark.slow
def test_the_network_and_the_sample_ignore_threads_and_hash_seed():
    expected = fingerprint()
    command = [
        sys.executable,
        "-c",
        "from tests.core.learning.test_pipeline import fingerprint; print(fingerprint())",
    ]
    settings = os.environ | {"WEBBAMT_THREADS": "1" if os.cpu_count() > 1 else "3", "PYTHONHASHSEED": "123"}
    assert subprocess.check_output(command, env=settings, text=True).strip() == expected


@each_setting
def test_sparse_configurations_do_not_replay_training_rows(settings):
    random = np.random.default_rng(1)
    parents = [(label(f"p{j}", 20), random.integers(20, size=400)) for j in range(5)]
    values = np.round(random.normal(size=400), 4)
    required = [[f"p{j}", child] for j in range(5) for child in ("y", "c")]
    rows = table(*parents, (number("y", step=1e-4), values), (label("c"), random.integers(2, size=400)))
    network = learn(rows, LearnOptions(**settings, constraints={"required": required}))
    assert len(dumps(network)) < 200_000, "memory must follow the rows, not 20⁵"
    assert np.isfinite(drawn(network, 3000)).all()
    again = network.predict(5, rows.cells).draw(random.random(400))
    assert np.abs(again - values).mean() > 0.5


@each_setting
def test_units_and_outliers_leave_results_finite_and_the_graph_alone(settings):
    random = np.random.default_rng(2)
    x = random.normal(size=400)
    y, w = x + random.normal(size=400), random.normal(size=400)
    w[7] = 1e9

    def graph(unit, offset):
        pairs = zip("xzyw", (x * unit + offset, 2 * x * unit, y / unit, w), strict=True)
        network = learn(table(*((number(name), cells) for name, cells in pairs)), LearnOptions(**settings))
        assert np.isfinite(drawn(network, 500)).all()
        assert np.isfinite(network.learning_report.score.value)
        return network.graph

    assert graph(1, 0) == graph(1e12, 1e12) == graph(1e-12, 0)


def test_without_logit_only_a_required_arc_leads_from_a_number_to_a_label():
    options = LearnOptions(preset="classic", logit=False, constraints={"required": [["items", "member"]]})
    network = learn(shop(), options)
    into_labels = {arc for arc in arc_names(network) if arc[1] in ("size", "member")}
    assert {arc for arc in into_labels if arc[0] not in ("size", "member")} == {("items", "member")}
    assert describe(network, [3])[0]["logit"][1]["coefficients"]["items"] > 0


@each_setting
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_tiny_tables_learn_and_sample(settings, rows):
    assert np.isfinite(drawn(learn(shop(rows), LearnOptions(**settings, min_count=min(rows, 3))), 50)).all()


def test_a_subset_of_columns_keeps_the_tables_order():
    network = learn(shop(), LearnOptions(columns=["spend", "size"]))
    assert [column.name for column in network.schema] == ["size", "spend"]


def test_response_curves_follow_the_dependence():
    network = learn(shop(), LearnOptions(search="none", constraints={"required": [["items", "spend"]]}))
    (curve,) = describe(network, [2])[0]["curves"]
    assert curve["parent"] == "items"
    assert curve["mean"][-1] > 5 * curve["mean"][0]
    assert all(low <= high for low, high in zip(curve["low"], curve["high"], strict=True))


HALVES = {"s0": 0.5, "s1": 0.5}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": ["spnd"]}, "Did you mean 'spend'"),
        ({"hidden": {"size": 2}}, "cannot be named 'size'"),
        ({"hidden": {"H": ["a", "a"]}}, "lists a state twice"),
        ({"hidden": {"H": 2}, "constraints": {"leaves": ["H"]}}, "no child"),
        ({"fixed": {"items": [{"probabilities": HALVES}]}}, "categorical columns only"),
        ({"fixed": {"member": [{"probabilities": {"s0": 0.4, "s1": 0.4}}]}}, "sums to 0.8"),
        ({"fixed": {"member": [{"probabilities": {"yes": 1}}]}}, "Its states are 's0', 's1'"),
        ({"fixed": {"member": [{"given": {"size": "s0"}, "probabilities": HALVES}]}}, "3 combinations"),
        (
            {
                "fixed": {"member": [{"probabilities": HALVES}]},
                "constraints": {"required": [["size", "member"]]},
            },
            "does not depend on its parent 'size'",
        ),
    ],
)
def test_contradictions_are_refused_from_the_columns_alone(options, cause):
    with pytest.raises(InputError, match=cause):
        validate(shop(5).schema, LearnOptions(**options))


def test_no_arc_that_a_threshold_kept_out_comes_back():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    pair = Table.of((number("x"), number("y")), np.array([x, x + noise / 4]))
    assert learn(pair, LearnOptions(threshold=1e6)).graph == ((), ())


def test_tiny_numbers_keep_their_spread():
    values = np.random.default_rng(0).normal(5, 2, 500) * 1e-200
    network = learn(table((number("x"), values)), LearnOptions(preset="classic"))
    assert (drawn(network, 4000)[0] * 1e200).std() == pytest.approx(2, rel=0.1)
