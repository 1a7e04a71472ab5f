import numpy as np
import pytest
from scipy import stats

from webbamt.core.base.compute import parallel_map
from webbamt.core.base.randomness import uniforms


def test_nested_maps_keep_their_order(monkeypatch):
    monkeypatch.setenv("WEBBAMT_THREADS", "3")
    nested = parallel_map(lambda a: parallel_map(lambda b: 10 * a + b, range(10)), range(10))
    assert np.ravel(nested).tolist() == list(range(100))


def test_an_error_in_any_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("WEBBAMT_THREADS", "3")
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda a: 1 / (a - 40), range(50))


def test_streams_are_uniform_unrelated_and_addressed_by_position():
    streams = np.array([uniforms(seed, stream, 0, 20_000) for seed in (0, 1) for stream in (-1, 0, 1)])
    assert stats.kstest(streams.ravel(), "uniform").pvalue > 0.001
    assert np.abs(np.corrcoef(streams) - np.eye(6)).max() < 0.03
    assert uniforms(0, 0, 500, 3).tolist() == streams[1, 500:503].tolist()
