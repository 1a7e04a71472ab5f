from datetime import UTC, datetime

import numpy as np
import pytest
from babel.dates import format_date

from tests.support.reading import as_text
from tests.support.tables import label, number
from webbamt.core.data.schema import OTHER, Column, Spelling
from webbamt.core.data.values import DAY
from webbamt.core.io.reading.matching import read_against
from webbamt.core.io.reading.styles import writer


def matched(column, texts):
    return read_against(as_text([["k", "v"], *(["x", text] for text in texts)], ";").encode(), (column,))


def written(column, texts, cells):
    return list(map(writer(column, matched(column, texts).examples[0]), cells))


@pytest.mark.parametrize(
    "spell",
    [
        "{:.0f}%".format,
        "{:.2f}".format,
        "{:+.1f} kg".format,
        "{:,.2f}".format,
        "{:.3E}".format,
        lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
        lambda x: f"{x:,.1f}".translate(str.maketrans(",.", "\u00a0,")),
        lambda x: f"CHF {x:,.2f}".replace(",", "'"),
        lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}",
        lambda x: f"-£{-x:.2f}" if x < 0 else f"£{x:.2f}",
        lambda x: f"{abs(x):.2f}" + "-" * (x < 0),
        lambda x: str(round(x, 2)),
    ],
)
def test_a_new_number_is_written_as_the_program_that_wrote_the_others_would(spell):
    random = np.random.default_rng(0)
    values = (random.choice([-1, 1], 80) * 10 ** random.uniform(0, 7, 80)).tolist()
    assert written(number("v"), map(spell, values[:40]), values[40:]) == list(map(spell, values[40:]))


@pytest.mark.parametrize(
    ("texts", "cell", "expected"),
    [
        (["33", "28"], 27.9, "27.9"),
        (["$5.50"], -3, "-$3.00"),
        (["(5.5)"], 3, "3.0"),
        (["1,23,456.5"], 12_345_678, "1,23,45,678.0"),
        ([".25", "1.50"], 0.5, ".50"),
        (["007", "120"], 42, "042"),
        ([""], 1234.5, "1234.5"),
    ],
)
def test_a_few_numbers_show_what_they_can(texts, cell, expected):
    assert written(number("v"), texts, [cell]) == [expected]


@pytest.mark.parametrize(
    "pattern",
    [
        *("%d/%m/%Y", "%m/%d/%y", "%Y-%m-%d", "%Y%m%d", "%d.%m.%Y %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m"),
        *("%d-%b-%y", "%A, %B %d, %Y", "%b %d, %Y %I:%M %p", "%Y-%m-%d %H:%M:%S-05:30", "%H:%M"),
        lambda moment: f"{moment.month}/{moment.day}/{moment.year} {moment.hour}:{moment:%M}",
        lambda moment: f"{moment:%d %b %Y}".upper(),
        lambda moment: str(int(moment.timestamp())),
        lambda moment: f"{int(moment.timestamp()):,}",
        lambda moment: str(round(moment.timestamp() / DAY) + 25_569),
        lambda moment: format_date(moment, "long", "de"),
        lambda moment: format_date(moment, "medium", "fr"),
        lambda moment: format_date(moment, "full", "es"),
        lambda moment: format_date(moment, "long", "ru"),
    ],
)
def test_so_is_a_new_date(pattern):
    spell = pattern if callable(pattern) else lambda moment: moment.strftime(pattern)
    column = Column(name="v", kind="datetime", clock="time" if pattern == "%H:%M" else "datetime")
    random = np.random.default_rng(1)
    # The examples are from the first months alone, so the names of the others must be looked up.
    seconds = [
        *(1.672e9 + 9 * DAY + random.integers(85 * DAY, size=30)),
        *random.integers(10**9, 2 * 10**9, 40),
    ]
    texts = [spell(datetime.fromtimestamp(second, UTC)) for second in seconds]
    cells = matched(column, texts).cells[0]
    assert written(column, texts[:30], cells[30:].tolist()) == texts[30:]


def test_a_date_that_shows_no_order_has_that_of_learning():
    column = Column(name="v", kind="datetime", clock="date", spelling=Spelling(date_order="mdy"))
    assert written(column, ["05/05/2020"], [30 * DAY]) == ["01/31/1970"]
    assert written(column, ["2nd May 2020"], [30 * DAY]) == ["31st January 1970"]
    assert written(column, [""], [30 * DAY]) == ["1970-01-31"]


def test_a_state_has_the_files_commonest_spelling():
    column = label("v", ["Yes", "No", "2", OTHER])
    assert written(column, ["YES", "yes", "yes", "2.0", "Perhaps"], range(4)) == ["yes", "No", "2.0", OTHER]
