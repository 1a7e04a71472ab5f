from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from webbamt.workers.progress import MOST_SCORES, Tracker


@given(st.integers(1, 3000))
def test_the_history_is_short_even_and_ends_on_the_latest_score(count):
    tracker = Tracker()
    for score in range(count):
        tracker("Searching", 0.5, score)
    tracker("Fitting", 1.5, float("nan"))
    news = tracker.news()
    scores = news["scores"]
    assert (news["stage"], news["fraction"], scores[0], scores[-1]) == ("Fitting", 1, 0, count - 1)
    assert min(count, MOST_SCORES // 2) <= len(scores) <= MOST_SCORES + 1
    assert len({later - earlier for earlier, later in pairwise(scores[:-1])}) <= 1
    assert tracker.news() is None
