import io

import pandas as pd
import pytest

import webbamt
from tests.support.rest import orchard


@pytest.fixture
def fruit():
    return pd.read_csv(io.BytesIO(orchard(blanks=0.05)))


@pytest.fixture(scope="session")
def network():
    return webbamt.learn(pd.read_csv(io.BytesIO(orchard(blanks=0.05))), constraints={"roots": ["fruit"]})
