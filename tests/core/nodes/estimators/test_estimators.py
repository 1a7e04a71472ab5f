import signal
import threading
import time

import numpy as np
import pytest
from sklearn import ensemble, tree

from tests.support.tables import label, number, table
from webbamt.core.base.compute import parallel_map
from webbamt.core.base.options import LearnOptions
from webbamt.core.nodes.estimators.elastic_net import ElasticNet
from webbamt.core.nodes.estimators.ensembles import Boosted, Forest, Tree
from webbamt.core.nodes.estimators.folds import design, out_of_fold
from webbamt.core.nodes.estimators.growing import grow

PARENTS = (label("group", 3), number("x"))
ORACLES = {
    "tree": ({"min_samples_leaf": 5}, tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
    "forest": ({"n_estimators": 4}, ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
    "boosted": (
        {"max_iter": 5},
        ensemble.HistGradientBoostingRegressor,
        ensemble.HistGradientBoostingClassifier,
    ),
}


def rows(count, seed=0):
    random = np.random.default_rng(seed)
    group, x = random.integers(3, size=count), random.integers(20, size=count)
    return np.array([np.sin(x / 3) + group + random.normal(0, 0.3, count), group, x])


@pytest.mark.parametrize("model", [Tree, Forest, Boosted])
@pytest.mark.parametrize("seen", [(), (1, 3), (0, 1, 3)], ids=["number", "two states", "three states"])
def test_the_arrays_predict_what_scikit_learn_does(model, seen):
    cells, (setting, regressor, classifier) = rows(300), ORACLES[model.name]
    cells[0] = np.take(seen, np.digitize(cells[0], [0.5, 1.5][: len(seen) - 1])) if seen else cells[0]
    ours = model._outputs(grow(model.name, setting, PARENTS, cells, 4 if seen else 0, 0), cells[1:])
    x, centre, unit = design(PARENTS, cells[1:]), cells[0].mean(), cells[0].std()
    if seen:
        theirs = classifier(random_state=0, **setting).fit(x, cells[0]).predict_proba(x)
        np.testing.assert_allclose(ours[:, seen], theirs, atol=1e-9)
    else:
        theirs = regressor(random_state=0, **setting).fit(x, (cells[0] - centre) / unit).predict(x)
        np.testing.assert_allclose(ours[:, 0], centre + unit * theirs, atol=1e-9)


def test_noise_is_measured_on_rows_that_the_trees_have_not_seen():
    random = np.random.default_rng(0)
    family = table(*((number(name), random.normal(size=300)) for name in "yabc"))
    assert Forest.fit(family, LearnOptions()).error.sds.mean() == pytest.approx(1, abs=0.12)


def test_a_tree_tells_apart_times_that_single_precision_cannot():
    seconds = 1.7e9 + np.arange(200)
    model = Tree.fit(table((number("y"), np.arange(200) >= 120), (number("time"), seconds)), LearnOptions())
    np.testing.assert_allclose(model.predict(seconds[None, 119:121]).mean(), [0, 1], atol=1e-9)


def test_the_elastic_net_finds_the_equation_in_any_units():
    random = np.random.default_rng(0)
    group, x, idle = random.integers(2, size=500), random.normal(size=500), random.normal(size=500)
    y = 1e-9 * (5 + 3 * x + 2 * group + random.normal(0, 0.5, 500))
    family = table((number("y"), y), (label("group"), group), (number("x"), 1e6 * x), (number("idle"), idle))
    model = ElasticNet.fit(family, LearnOptions())
    (equation,) = model.describe(family.schema[0], family.schema[1:])["equations"]
    assert equation["coefficients"]["x"] == pytest.approx(3e-15, rel=0.03, abs=0)
    assert equation["sd"] == pytest.approx(0.5e-9, rel=0.1, abs=0)
    means = model.predict(np.array([[0.0, 1], [0, 0], [0, 0]])).mean()
    np.testing.assert_allclose(means, [5e-9, 7e-9], rtol=0.03)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("branches", 0),
        ("branches", 10**6),
        ("branches", -(10**6)),
        ("roots", 10**6),
        ("tested", 2),
        ("offsets", 1),
    ],
)
def test_trees_that_would_loop_or_read_out_of_range_are_refused(field, value):
    trees = grow("tree", {"max_depth": 3}, PARENTS, rows(100), 0, 0)
    trees.check(PARENTS, 1)
    getattr(trees, field).flat[0] = value
    with pytest.raises(ValueError, match=r"\w"):
        trees.check(PARENTS, 1)


def test_ctrl_c_stops_another_threads_cross_validation(monkeypatch):
    monkeypatch.setenv("WEBBAMT_THREADS", "2")
    both, finished = threading.Barrier(2, timeout=30), []

    def slow_fit(fold):
        time.sleep(0.01)
        return np.zeros(fold.sum())

    def node(_):
        both.wait()
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        for _ in range(100):
            out_of_fold(8, slow_fit)
        finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        parallel_map(node, range(2))
    assert not finished
