import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reading import read, read_column, values
from webbamt.core.base.errors import InputError


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,56", "7,5", "1.000"], [1234.56, 7.5, 1000]),
        (["1,234.56", "7.5", "1,000"], [1234.56, 7.5, 1000]),
        (["1\u00a0234,56", "12 000", "7"], [1234.56, 12000, 7]),
        (["1'234.5", "1,23,456.5"], [1234.5, 123456.5]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["12 %", "7.5%", "0"], [12, 7.5, 0]),
        (["$5.00", "-$1,200.50", "$-3", "($4.25)", "6"], [5, -1200.5, -3, -4.25, 6]),
        (["5,00 €", "1.200,50 €"], [5, 1200.5]),
        (["(1.5)", "2.5-", "−3.5", "+4.5", "１２.５"], [-1.5, -2.5, -3.5, 4.5, 12.5]),
        (["1e3", "2.5E-2", ".5", " 7 "], [1000, 0.025, 0.5, 7]),
        (["1,5E+03", "2,5"], [1500, 2.5]),
        (["1.5", "2,5", "3"], [1.5, 2.5, 3]),
        ([f"{n} kg" for n in range(50, 60)], list(range(50, 60))),
    ],
)
def test_spellings(cells, expected, separator):
    assert read_column(cells, separator=separator)[2] == expected


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=20), st.sampled_from([",.", ".,", " ,"]))
def test_money_survives_any_grouping(cents, marks):
    cents = [*cents, 101]
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert read_column(cells, separator=";")[2] == [amount / 100 for amount in cents]


@pytest.mark.parametrize("marker", ["?", "-", "n/a", "#N/A", "NA", "NaN", "null", "inf", "#DIV/0!", "."])
@pytest.mark.parametrize("rows", [3, 300])
def test_markers_leave_a_column_numeric(marker, rows):
    cells = [n + 0.5 for n in range(rows)]
    profile, _, found = read_column([*cells[:100], marker, *cells[100:]])
    assert (profile.kind, profile.missing, found) == ("numeric", 1, [*cells[:100], None, *cells[100:]])
    assert repr(marker) in profile.notes[0]


def test_markers_can_be_chosen():
    assert (
        read_column([1.5, -999, "-999.0", "none left"], missing=["-999", "none left"])[2]
        == [1.5] + [None] * 3
    )


@pytest.mark.parametrize(("cells", "separator"), [(["1.234", "12.500"], ";"), (["1.230", "987"], ",")])
def test_an_ambiguous_mark_is_asked_about(cells, separator):
    profile, column, _ = read_column(cells, "price", separator)
    assert column is None
    assert all(part in profile.doubt.message for part in ("'price'", cells[0], "`decimal`"))
    point, comma = (choice.options.model_dump() for choice in profile.doubt.choices)
    assert read_column(cells, "price", separator, **point)[2] == [float(cell) for cell in cells]
    assert read_column(cells, "price", separator, **comma)[2] == [
        int(cell.replace(".", "")) for cell in cells
    ]


def test_other_columns_or_the_separator_settle_the_mark():
    assert values(read("a;b\n1.234;0,5\n2.000;1\n"))["a"] == [1234, 2000]
    assert values(read("a;b\n1.234;0.5\n2.000;1\n"))["a"] == [1.234, 2]
    assert values(read("a;b\n1,234;x\n2,000;y\n", decimal=","))["a"] == [1.234, 2]
    assert values(read("a,b\n1.234,x\n2.000,y\n"))["a"] == [1.234, 2]
    assert values(read('a,b\n"1,234",x\n987,y\n'))["a"] == [1234, 987]


@pytest.mark.parametrize("stray", ["about 5", "<0.1", "5k", "1.2.3"])
def test_a_stray_text_among_numbers_is_asked_about(stray):
    cells = [n + 0.5 for n in range(20)] + [stray]
    assert f"row 21 of the data has {stray!r}" in read_column(cells)[0].doubt.message
    profile, _, found = read_column(cells, kind="numeric")
    assert found == [*cells[:20], None]
    assert repr(stray) in profile.notes[0]


def test_learning_waits_for_the_answer():
    profile, _ = read("a;b\n1.234;x\n2.000;y\n")
    with pytest.raises(InputError, match=r"Column 'a'.*`decimal`"):
        profile.check_ready()
    profile.check_ready(["b"])
    assert profile.notes[0] == profile.columns[0].doubt.message


@pytest.mark.parametrize("pattern", ["£{}.50", "{},50 €", "{},50\u00a0€", "€ {},50", "{}.50£"])
def test_western_currency_signs(pattern):
    assert read_column([pattern.format(n) for n in (0, 5) * 9], separator=";")[2] == [0.5, 5.5] * 9


@pytest.mark.parametrize("huge", [3e300, -1.7e308, 2e101])
def test_numbers_too_large_to_square_are_refused_by_cell(huge):
    cells = [1.5, huge, 2.25]
    doubt = read_column(cells, "flux")[0].doubt
    assert f"'flux' has {huge:g} in row 2" in doubt.message
    assert read_column(cells, **doubt.choices[0].options.model_dump())[2] == [1.5, None, 2.25]
    assert len(read_column([huge, huge / 2])[0].doubt.choices) == 1


@pytest.mark.parametrize(
    ("cells", "typed", "expected"),
    [
        (["999", "-1", "2.5"], "999, -1", [None, None, 2.5]),
        (["999,0", "-1", "2,5"], "999;-1", [None, None, 2.5]),
        (["-99,90", "9", "2,5"], "-99,9", [None, 9, 2.5]),
        (["9.999,0", "9999", "2,5"], "9.999", [None, None, 2.5]),
        (["1, 2", "1", "x"], "1, 2", [None, "1", "x"]),
    ],
)
def test_markers_are_read_as_the_column_is_written(cells, typed, expected):
    assert read_column(cells, separator=";", missing=[typed])[2] == expected
