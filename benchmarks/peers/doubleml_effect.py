"""Average effects by DoubleML's interactive model, with scikit-learn's default forests and five folds."""

import json
import sys
import time

import numpy as np
import pandas as pd
from doubleml import DoubleMLData, DoubleMLIRM
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

arguments = json.loads(sys.argv[1])
results = []
for path in arguments["tables"]:
    data = DoubleMLData(pd.read_csv(path), arguments["outcome"], arguments["treatment"])
    np.random.seed(0)
    start = time.process_time()
    model = DoubleMLIRM(data, RandomForestRegressor(), RandomForestClassifier()).fit()
    seconds, (low, high) = time.process_time() - start, model.confint().iloc[0]
    results.append({"estimate": model.coef[0], "low": low, "high": high, "seconds": seconds})
print(json.dumps(results))
