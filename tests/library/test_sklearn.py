import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks

from webbamt.sklearn import NetworkClassifier, NetworkImputer, NetworkRegressor

ESTIMATORS = [NetworkClassifier(), NetworkRegressor(), NetworkImputer()]


@estimator_checks.parametrize_with_checks(ESTIMATORS)
@pytest.mark.filterwarnings("ignore::webbamt.NoteWarning")
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_its_check_of_column_names(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    "check",
    [
        "transformer_get_feature_names_out_pandas",
        "set_output_transform_pandas",
        "set_output_transform_polars",
    ],
)
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_its_checks_of_named_output(check):
    getattr(estimator_checks, f"check_{check}")("NetworkImputer", NetworkImputer())


@pytest.fixture
def labelled(fruit):
    table = fruit.dropna(subset="fruit").astype({"crate": "category"})
    return table.drop(columns="fruit"), table["fruit"]


@pytest.mark.slow
def test_cross_validation_takes_a_mixed_frame_with_blanks_in_several_processes(labelled):
    scores = cross_val_score(NetworkClassifier(), *labelled, cv=2, scoring="roc_auc", n_jobs=2)
    assert scores.min() > 0.97


def test_the_target_is_learned_whichever_columns_are_chosen(labelled):
    classifier = NetworkClassifier(preset="classic", columns=["colour"]).fit(*labelled)
    assert {node.name for node in classifier.network_.nodes} == {"colour", "fruit"}
    assert classifier.score(*labelled) > labelled[1].value_counts(normalize=True).max()


def test_learning_options_can_be_searched(labelled):
    grid = {"max_parents": [0, 2], "score": ["bic"]}
    search = GridSearchCV(NetworkClassifier(preset="classic", random_state=5), grid, cv=2).fit(*labelled)
    options = search.best_estimator_.network_.options
    assert (options.preset, options.max_parents, options.score, options.seed) == ("classic", 2, "bic", 5)
    assert "fruit" in [node.name for node in search.best_estimator_.network_.nodes]


@pytest.mark.parametrize(
    "classes", [[2, 10], [True, False], ["a", "A"], ["a", "a "], ["", "?"], ["NA", "1.0"]]
)
def test_any_classes_come_back_as_they_were(labelled, classes):
    X, y = labelled
    y = np.where(y == "apple", *classes)
    classifier = NetworkClassifier(preset="classic").fit(X, y)
    assert classifier.predict(X).dtype == y.dtype
    assert (classifier.predict(X) == y).mean() > 0.95


def test_a_linear_gaussian_network_predicts_as_least_squares_does():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 2))
    y = X @ [2, -1] + random.normal(size=200)
    regressor = NetworkRegressor(
        preset="classic", search="none", constraints={"required": [("x0", "y"), ("x1", "y")]}
    )
    np.testing.assert_allclose(
        regressor.fit(X, y).predict(X), LinearRegression().fit(X, y).predict(X), atol=1e-6
    )


def test_the_imputer_hands_a_frame_with_no_blanks_to_the_next_step(labelled):
    X, y = labelled
    X = X.assign(bruise=np.where(X["colour"] == "red", np.nan, X["weight"] / 7))  # not applicable, by default
    filled = NetworkImputer().fit_transform(X)
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.mask(X.isna()), X)
    encoder = make_column_transformer((OneHotEncoder(), ["colour", "crate"]), remainder="passthrough")
    pipeline = make_pipeline(NetworkImputer(preset="classic"), encoder, LogisticRegression(max_iter=1000))
    assert cross_val_score(pipeline, X, y, cv=2).min() > 0.9


def test_polars_frames_serve_as_well(labelled):
    X, y = labelled
    theirs, classifier = pl.from_pandas(X), NetworkClassifier(preset="classic")
    expected = clone(classifier).fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(classifier.fit(theirs, pl.from_pandas(y)).predict_proba(theirs), expected)
    assert NetworkImputer(preset="classic").fit_transform(theirs).schema == theirs.schema
