import warnings

from webbamt.core.base.warning_filters import guarded_warnings


def test_only_scikit_learns_advice_is_hidden_even_when_the_filters_are_lost():
    with warnings.catch_warnings(record=True) as shown, guarded_warnings():
        warnings.resetwarnings()
        warnings.warn_explicit("advice", UserWarning, "site-packages/sklearn/utils/parallel.py", 1)
        warnings.warn_explicit("deprecated", FutureWarning, "site-packages/sklearn/tree.py", 1)
        warnings.warn_explicit("ours", UserWarning, "site-packages/webbamt/sklearn.py", 1)
    assert [str(warning.message) for warning in shown] == ["deprecated", "ours"]


def test_the_last_of_overlapping_guards_restores_the_filters():
    before = list(warnings.filters), warnings.showwarning
    first, second = guarded_warnings(), guarded_warnings()
    first.__enter__()
    warnings.simplefilter("error", BytesWarning)
    second.__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert (warnings.filters, warnings.showwarning) == before
