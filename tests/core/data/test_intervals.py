import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import posteriors as known
from tests.support.reading import as_text
from tests.support.tables import label
from webbamt.core.base.errors import InputError
from webbamt.core.data.intervals import intervals
from webbamt.core.data.schema import Column
from webbamt.core.data.values import from_cell, to_cell
from webbamt.core.inference import Evidence, Scenario
from webbamt.core.io.formats.discretisation import Bins
from webbamt.core.io.formats.names import _identifier
from webbamt.core.io.reading.matching import read_against


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ("<= 14|15 to 20|> 20", {-3: 0, 14: 0, 14.4: 0, 14.6: 1, 20: 1, 20.1: 2}),
        ("(1, 20]|(20, 300]|(not applicable)", {1: None, 20: 0, 20.5: 1, 301: None}),
        ("(1,200]|(200,Inf]", {200: 0, 1e9: 1}),
        ("<5|5-12|12+", {4.99: 0, 5: 1, 12: 2}),
        (">=7.5|<7.5", {7.5: 0, 7.4: 1}),
        ("≤ −2|-2–-1|> -1", {-2: 0, -1: 1, 0: 2}),
        ("0|1|2|3+", {2: 2, 7: 3, -1: None}),
        ("0 to 5|5 to 10|10 to inf", {0: 0, 5: 1, 10: 2}),
        ("1-5|10-20|unknown", {5: 0, 7: None, 10: 1}),
        ("Under $10,000|$10,000 to $24,999|$25,000 or more", {9999: 0, 10_000: 1, 25_000: 2}),
        ("0-3_days|4-10_days|over 10 days", {3: 0, 10: 1, 11: 2}),
        ("0%-10%|10%-50%", {3: 0, 50: 1}),
        ("'(-inf-5.5]'|'(5.5-6.1]'|'(6.1-inf)'", {5.5: 0, 6.1: 1, 7: 2}),
        ("[-2.5;0[|[0;1.5[|[1.5;1e+07]", {-3: None, 0: 1, 1e7: 2}),
        ("(-2.5;0[|[0;1.5[|[1.5;20)", {-3: 0, 1.5: 2, 99: 2}),
        ("s1_below_5|s2_5_10|s3_10_up", {4: 0, 5: 1, 10: 2}),
        ("s1_below_1_5|s2_1_5_7|s3_7_8_25|s4_8_25_up", {1.4: 0, 6: 1, 8.2: 2, 8.25: 3}),
        ("_0_1_5_|_1_5_20_", {1.2: 0, 6: 1}),
        ("a99_35|a34_10|a9_0", {35: 0, 34: 1, 0: 2, 100: None}),
        ("under18|age18_64|over64", {17: 0, 64: 1, 65: 2}),
        ("<= 2020-01-31|2020-02-01 to 2020-06-30", {"2020-01-31T23:00": 0, "2020-02-01": 1, 5: None}),
    ],
)
def test_a_number_is_its_interval_in_queries_and_in_files(states, expected):
    column = label("v", states.split("|"))
    for number, code in expected.items():
        if code is None:
            with pytest.raises(InputError, match="Its states are"):
                to_cell(column, number)
        else:
            assert to_cell(column, number) == to_cell(column, str(number)) == code
    matched = read_against(as_text([["v"], *zip(expected), column.states[:1]]).encode(), (column,))
    np.testing.assert_array_equal(matched.cells[0], np.array([*expected.values(), 0], float))
    assert sum(len(flag.rows) for flag in matched.flags) == list(expected.values()).count(None)


@pytest.mark.parametrize(
    "states",
    [
        "1|2|3",
        "yes|no",
        "<=50K|>50K",
        "<1 year|2-5 months",
        "1-0|2-1",
        "1-10|5-20",
        "1_1|1_2|2_2",
        "state0|state1",
        "2020-21|2021-22",
        "<5|A1",
        "<= 2023-02-30|> 2023-02-30",
    ],
)
def test_other_states_are_not_intervals(states):
    assert intervals(tuple(states.split("|"))) is None


def test_a_file_spells_its_numbers_in_its_own_way():
    schema = (label("fee", ["< 1000", "1000 to 1500.5", "> 1500.5"]),)
    matched = read_against("k;fee\na;1.500,75 €\nb;999,00 €\nc;n/a\nd;much\n".encode(), schema)
    np.testing.assert_array_equal(matched.cells[0], [2, 0, np.nan, np.nan])
    assert [(flag.reason, flag.rows.tolist()) for flag in matched.flags] == [("unknown state", [3])]


@given(
    st.sampled_from([(None, 0), (None, 1), (None, 0.25), (None, 25), ("date", 86_400), ("datetime", 60)]),
    st.integers(0, 10**6),
    st.integers(2, 8),
    st.sampled_from([0, 0.4]),
)
def test_our_own_bins_hold_the_values_that_they_were_cut_from(scale, seed, count, heaped):
    (clock, step), random = scale, np.random.default_rng(seed)
    column = Column(name="v", kind="datetime" if clock else "numeric", clock=clock, step=step)
    drawn = np.where(random.random(400) < heaped, 0, random.normal(5, 30, 400))
    bins = Bins(column, np.rint(drawn) * step + 0.0 if step else drawn, count)
    spellings = [bins.states] + [tuple(_identifier(state, "s") for state in bins.states)] * (not clock)
    for states in spellings:
        binned = label("v", states)
        assert [to_cell(binned, from_cell(column, cell)) for cell in bins.drawn] == bins.codes(
            bins.drawn
        ).tolist()


def test_a_range_takes_the_intervals_within_it_and_splits_none():
    network = known.network((label("age", ["<5", "5-12", "12-20", "21+"]), [], [0.25] * 4))

    def chosen(**ends):
        return Evidence.of(network, Scenario(evidence={"age": ends})).restrictions[0].tolist()

    assert chosen(min=5) == [0, 1, 1, 1]
    assert chosen(min=5, max=12) == [0, 1, 0, 0]
    assert chosen(max=20) == [1, 1, 1, 0]
    for ends, state in [({"min": 7}, "5-12"), ({"max": 21}, r"21\+")]:
        with pytest.raises(InputError, match=f"only a part of its state '{state}'"):
            chosen(**ends)
