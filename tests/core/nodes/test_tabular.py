import numpy as np

from tests.support.tables import label, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.nodes import Tabular

PLAIN = LearnOptions(smoothing=0)


def test_a_table_is_the_observed_shares_and_an_unseen_configuration_gets_the_pooled_ones():
    family = table((label("c"), [0, 0, 1, 1]), (label("a", 3), [0, 0, 0, 1]))
    predicted = Tabular.fit(family, PLAIN).predict(np.array([[0.0, 1, 2]])).probabilities
    np.testing.assert_allclose(predicted, [[2 / 3, 1 / 3], [0, 1], [0.5, 0.5]])
