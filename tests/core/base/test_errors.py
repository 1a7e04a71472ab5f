import pytest

from webbamt.core.base.errors import unknown_name


@pytest.mark.parametrize(
    ("name", "known", "hint"),
    [
        ("incme", ["age", "Income"], "Did you mean 'Income'?"),
        ("zip", ["age", "pizza"], "The columns in use are 'pizza', 'age'."),
        ("zip", [*"abcdefgh", "pizza"], "The nearest are 'pizza', "),
    ],
)
def test_only_a_near_name_is_taken_for_the_one_meant(name, known, hint):
    assert hint in str(unknown_name("column", name, known))


def test_long_names_are_compared_and_shown_by_their_start():
    message = str(unknown_name("column", "ab" * 10**6, ["x", "ab" * 50_000 + "c"]))
    assert "Did you mean 'abab" in message
    assert len(message) < 500
