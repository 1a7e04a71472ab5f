"""Seconds and arcs of a search on a mixed table: pyAgrum's MIIC, causal-learn's BOSS or PC, or DirectLiNGAM.

An edge that is left undirected follows the order of the columns.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import pyagrum
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.PermutationBased.BOSS import boss
from lingam import DirectLiNGAM
from scipy import stats

given = json.loads(sys.argv[1])
rows = pd.read_csv(given["table"])
numbers, names = rows.select_dtypes("number"), list(rows)
codes = rows.apply(lambda column: column.astype("category").cat.codes).astype(float)
scores = codes.assign(**{name: stats.norm.ppf(numbers[name].rank() / (len(rows) + 1)) for name in numbers})


def miic():
    quartiles = {name: pd.qcut(numbers[name], 4, labels=False, duplicates="drop") for name in numbers}
    learner = pyagrum.BNLearner("s" + rows.assign(**quartiles).astype(str))
    learner.useMIIC()
    return learner.learnDAG().arcs()


def directed(marks):
    """causal-learn marks a tail with -1."""
    return [(a, b) for a, b in np.argwhere(marks) if (marks[a, b], a) < (marks[b, a], b)]


METHODS = {
    "MIIC": miic,
    "BOSS": lambda: directed(boss(scores.to_numpy(), verbose=False).graph),
    "PC": lambda: directed(pc(scores.to_numpy(), 0.01, show_progress=False).G.graph),
    "DirectLiNGAM": lambda: np.argwhere(DirectLiNGAM().fit(codes.assign(**numbers)).adjacency_matrix_.T),
}
results = {}
for method, search in METHODS.items():
    start = time.perf_counter()
    arcs = [(names[a], names[b]) for a, b in search()]
    results[method] = {"seconds": time.perf_counter() - start, "arcs": arcs}
print(json.dumps(results))
