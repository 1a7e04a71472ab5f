from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from webbamt.core.base.blas import single_threaded_blas
from webbamt.core.base.compute import parallel_map


def counts(_=None):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_the_limit_holds_in_every_thread_and_ends_with_the_work(monkeypatch):
    monkeypatch.setenv("WEBBAMT_THREADS", "3")
    with threadpool_limits(2, "blas"):
        with single_threaded_blas():
            with pytest.raises(ZeroDivisionError), single_threaded_blas():
                raise ZeroDivisionError
            assert parallel_map(counts, range(6)) == [{1}] * 6
        assert counts() == {2}


def test_of_two_threads_that_overlap_the_second_keeps_its_limit_and_then_lifts_it():
    before, first, second = counts(), single_threaded_blas(), single_threaded_blas()
    with ThreadPoolExecutor(1) as other:
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert other.submit(counts).result() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert other.submit(counts).result() == before
