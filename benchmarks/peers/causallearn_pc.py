"""Seconds for causal-learn's PC-stable, and the marks of its graph: an undirected edge is both arcs."""

import json
import sys
import time

import numpy as np
from causallearn.search.ConstraintBased.PC import pc

given = json.loads(sys.argv[1])
rows = np.load(given["table"])
start = time.perf_counter()
ends = pc(rows, given["alpha"], given["test"], stable=True, show_progress=False).G.graph
seconds = time.perf_counter() - start
# ends[a, b] is the mark at a of the edge between a and b, and -1 is a tail.
print(json.dumps({"seconds": seconds, "arcs": np.argwhere(ends == -1).tolist()}))
