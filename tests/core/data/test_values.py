import math

import pytest

from webbamt.core.base.errors import InputError
from webbamt.core.data.schema import NOT_APPLICABLE, Column
from webbamt.core.data.values import from_cell, to_cell

LABEL = Column(name="v", kind="categorical", states=("1", "True", NOT_APPLICABLE), absent=2)
WHOLE = Column(name="v", kind="numeric", step=1, absent=-9)
DATE, MOMENT, TIME = (
    Column(name="v", kind="datetime", clock=c, step=1) for c in ("date", "datetime", "time")
)


@pytest.mark.parametrize(
    ("column", "given", "cell", "back"),
    [
        (LABEL, 1.0, 0, "1"),
        (LABEL, True, 1, "True"),
        (LABEL, NOT_APPLICABLE, 2, None),
        (WHOLE, "12", 12, 12),
        (WHOLE, 2.5, 2.5, 2.5),
        (WHOLE, NOT_APPLICABLE, -9, None),
        (DATE, "1969-12-31", -86_400, "1969-12-31"),
        (MOMENT, "1970-01-01T02:00+01:00", 3600, "1970-01-01T01:00:00"),
        (TIME, "14:30", 52_200, "14:30:00"),
    ],
)
def test_there_and_back(column, given, cell, back):
    assert to_cell(column, given) == cell
    assert repr(from_cell(column, cell)) == repr(back)


def test_unknown_and_extreme_cells():
    assert math.isnan(to_cell(WHOLE, None))
    assert from_cell(DATE, math.nan) is None
    assert from_cell(DATE, 1e300) == "9999-12-31"


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (LABEL, "2", "Its states are '1', 'True'"),
        (WHOLE, "inf", "takes a number"),
        (WHOLE, True, "takes a number"),
        (DATE, "03/04/2024", "takes a date such as"),
        (DATE, 5, "takes a date such as"),
        (TIME, "25:00", "takes a time such as"),
    ],
)
def test_refusals(column, value, message):
    with pytest.raises(InputError, match=message):
        to_cell(column, value)
