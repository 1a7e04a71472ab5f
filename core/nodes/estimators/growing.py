"""Grow trees with scikit-learn, and copy them into `Trees`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.data.schema import Schema
from webbamt.core.nodes.estimators.folds import design, features
from webbamt.core.nodes.estimators.trees import Trees

MIN_LEAF = 5
"""Rows in a leaf, so that none gives away one row's value."""
_UNSEEN = -30.0
"""The log-odds of a state that no row has."""
_TREE_LEAVES = (6, 20, 60, 200, 600)
"""About how many leaves a single tree may have, in steps that cross-validation can tell apart."""
_FOREST, _FOREST_ROWS = {"n_estimators": 40, "max_features": 0.6, "max_leaf_nodes": 400}, 5000
"""A forest and the rows of each of its trees, limited so that the model file and predictions stay small."""
_BOOSTED_SIZES = ((4, 40), (16, 80))
"""The leaves and rounds of boosting, for a weak and for a strong signal."""
_BOOSTED_LEAF = 20
"""scikit-learn's default for the rows in a leaf. It is lowered to allow this many leaves in a small table."""


class _Tree(NamedTuple):
    """By node: the feature tested (negative at a leaf), its threshold, both children, and the values."""

    features: Ints
    thresholds: Floats
    children: Ints
    values: Floats
    offset: int = 0


def settings(kind: str, rows: int, least: int) -> list[dict[str, Any]]:
    """The sizes among which cross-validation chooses. A leaf has at least so many rows."""
    least = max(least, MIN_LEAF)
    if kind == "tree":
        leaves = sorted({max(rows // count, least) for count in _TREE_LEAVES})
        return [{"min_samples_leaf": leaf} for leaf in leaves]
    if kind == "forest":
        size = _FOREST | {"max_samples": min(rows, _FOREST_ROWS) / rows}
        return [size | {"min_samples_leaf": leaf} for leaf in (least, 4 * least)]
    size = {
        "early_stopping": False,
        "min_samples_leaf": max(min(rows // _BOOSTED_LEAF, _BOOSTED_LEAF), least),
        "l2_regularization": 1,
    }
    return [size | {"max_leaf_nodes": leaves, "max_iter": rounds} for leaves, rounds in _BOOSTED_SIZES]


def grow(kind: str, setting: dict[str, Any], parents: Schema, cells: Floats, states: int, seed: int) -> Trees:
    """Fit `cells[column, row]`, the child first. Boosted classifiers give log-odds, others shares."""
    from sklearn import ensemble, tree

    y, levels = cells[0], [np.unique(column) for column in cells[1:]]
    # scikit-learn rounds to single precision, which ranks survive and dates do not.
    ranks = [
        c if parent.size else np.searchsorted(u, c)
        for parent, u, c in zip(parents, levels, cells[1:], strict=True)
    ]
    x = design(parents, np.array(ranks, np.float64).reshape(len(parents), len(y)))
    base, seen = np.zeros(states or 1), np.unique(y).astype(np.int64) if states else np.zeros(1, np.int64)
    if not parents or y.min() == y.max():
        shares = (
            np.bincount(y.astype(np.int64), minlength=states) / len(y) if states else y.mean(keepdims=True)
        )
        leaf = np.log(shares + np.exp(_UNSEEN)) if states and kind == "boosted" else shares
        return _joined(
            [_Tree(np.array([-1]), np.zeros(1), np.zeros((1, 2), np.int64), leaf[None])],
            base,
            parents,
            levels,
        )
    regressor, classifier = {
        "tree": (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
        "forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
        "boosted": (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
    }[kind]
    centre, unit = (0.0, 1.0) if states else (y.mean(), y.std())
    fitted = (classifier if states else regressor)(random_state=seed % 2**32, **setting)
    with threadpool_limits(1, user_api="openmp"):  # the nodes are already spread over the cores
        fitted.fit(x, (y - centre) / unit)
    if kind == "boosted":
        base[:], base[seen] = _UNSEEN, 0
        columns = seen[-fitted.n_trees_per_iteration_ :]  # of two states, only the second has trees
        base[columns] = unit * fitted._baseline_prediction.ravel()
        trees = [
            _boosted_tree(predictor.nodes, unit, column)
            for stage in fitted._predictors
            for predictor, column in zip(stage, columns, strict=True)
        ]
    else:
        members = [member.tree_ for member in getattr(fitted, "estimators_", [fitted])]
        placing = np.eye(len(base))[seen] * unit / len(members)
        trees = [
            _Tree(
                t.feature,
                t.threshold,
                np.column_stack([t.children_left, t.children_right]),
                t.value[:, 0] @ placing,
            )
            for t in members
        ]
    return _joined(trees, base + centre, parents, levels)


def _boosted_tree(nodes: Any, unit: float, offset: int) -> _Tree:
    tested = np.where(nodes["is_leaf"], -1, nodes["feature_idx"])
    children = np.column_stack([nodes["left"], nodes["right"]]).astype(np.int64)
    return _Tree(tested, nodes["num_threshold"], children, nodes["value"][:, None] * unit, offset)


def _joined(trees: Sequence[_Tree], base: Floats, parents: Schema, levels: list[Floats]) -> Trees:
    """Number splits and leaves apart, and turn thresholds on ranks into states or midpoints."""
    starts = np.cumsum([0, *(len(tree.features) for tree in trees)])[:-1]
    used = np.concatenate([tree.features for tree in trees])
    split = used >= 0
    links = np.where(split, np.cumsum(split) - 1, np.cumsum(split - 1))
    children = np.vstack([tree.children + start for tree, start in zip(trees, starts, strict=True)])
    sources, states = (part[used[split]] for part in features(parents))
    ranks = np.concatenate([tree.thresholds for tree in trees])[split].astype(np.int64)
    thresholds = states.astype(np.float64)
    for j in np.unique(sources[states < 0]):
        below = ranks[sources == j]
        thresholds[sources == j] = (levels[j][below] + levels[j].take(below + 1, mode="clip")) / 2
    return Trees(
        sizes=tuple(parent.size for parent in parents),
        base=base,
        roots=links[starts],
        offsets=np.array([tree.offset for tree in trees]),
        tested=sources,
        thresholds=thresholds,
        branches=links[children[split]],
        leaves=np.vstack([tree.values for tree in trees])[~split],
    )
