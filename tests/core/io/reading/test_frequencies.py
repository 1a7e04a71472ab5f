"""Which column the reader proposes as weights."""

import pytest

from tests.support.reading import read
from tests.support.rest import COUNTS
from webbamt.core.base.options import LearnOptions

TEXT = COUNTS.decode()


@pytest.mark.parametrize("name", ["count", "Freq", "n", "COUNT(*)", "n_rows", "numberOfPeople", "Häufigkeit"])
def test_a_column_of_counts_is_proposed_and_stays_a_column(name):
    profile, table = read(TEXT.replace("count", name))
    assert (profile.weights, table.schema[-1].name, table.total) == (name, name, 4)
    assert any("`weights`" in note for note in profile.columns[-1].notes)
    assert len(profile.questions(LearnOptions())) == 1
    assert profile.questions(LearnOptions(weights=name)) == []


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("count", "weight"),
        TEXT.replace("count", "word_count"),
        TEXT.replace("450", "450.5"),
        TEXT.replace("450", "-450"),
        TEXT + "night,late,17\n",
        "day,count\n" + "".join(f"2024-01-{day:02},{day * day % 97}\n" for day in range(1, 29)),
        "x,y,count\n" + "".join(f"{row / 7},{row * row / 9},{row * row % 97}\n" for row in range(50)),
    ],
    ids=["a mass", "a measure", "fractions", "negative", "repeated rows", "a series", "measurements"],
)
def test_other_numbers_are_not(text):
    assert read(text).profile.weights is None
