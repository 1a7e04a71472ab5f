import signal
import threading
import time

import numpy as np
import pytest
from scipy import stats

from webbamt.core.base.compute import computation, parallel_map
from webbamt.core.base.randomness import uniforms


def test_nested_maps_keep_their_order(monkeypatch):
    monkeypatch.setenv("WEBBAMT_THREADS", "3")
    nested = parallel_map(lambda a: parallel_map(lambda b: 10 * a + b, range(10)), range(10))
    assert np.ravel(nested).tolist() == list(range(100))


def test_an_error_in_any_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("WEBBAMT_THREADS", "3")
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda a: 1 / (a - 40), range(50))


def test_an_error_waits_for_the_other_threads(monkeypatch):
    monkeypatch.setenv("WEBBAMT_THREADS", "2")
    both, ended = threading.Barrier(2, timeout=30), []

    def work(_):
        both.wait()
        if threading.current_thread() is threading.main_thread():
            raise ZeroDivisionError
        time.sleep(0.2)
        ended.append(True)

    with pytest.raises(ZeroDivisionError):
        parallel_map(work, range(2))
    assert ended


@pytest.mark.parametrize("caller", ["works", "waits"])
def test_ctrl_c_stops_every_thread_in_the_middle_of_its_work(monkeypatch, caller):
    monkeypatch.setenv("WEBBAMT_THREADS", "4")
    everyone, stopped = threading.Barrier(4, timeout=30), []

    def endless(_):
        try:
            last = everyone.wait() == 0
            if caller == "waits" and threading.current_thread() is threading.main_thread():
                threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
                return
            if caller == "works" and last:
                signal.raise_signal(signal.SIGINT)
            for _ in range(3000):
                parallel_map(time.sleep, [0.01])
        except KeyboardInterrupt:
            stopped.append(True)
            raise

    with pytest.raises(KeyboardInterrupt):
        parallel_map(lambda _: parallel_map(endless, range(2)), range(2))
    assert len(stopped) == (4 if caller == "works" else 3)
    assert parallel_map(abs, range(-20, 0)) == list(range(20, 0, -1))


def test_an_interrupt_that_numba_has_wrapped_is_one_again_and_other_faults_stay():
    @computation()
    def kernel(cause):
        inner = SystemError()
        inner.__cause__ = cause
        raise SystemError from inner

    with pytest.raises(KeyboardInterrupt):
        kernel(KeyboardInterrupt())
    with pytest.raises(SystemError):
        kernel(MemoryError())


def test_streams_are_uniform_unrelated_and_addressed_by_position():
    streams = np.array([uniforms(seed, stream, 0, 20_000) for seed in (0, 1) for stream in (-1, 0, 1)])
    assert stats.kstest(streams.ravel(), "uniform").pvalue > 0.001
    assert np.abs(np.corrcoef(streams) - np.eye(6)).max() < 0.03
    assert uniforms(0, 0, 500, 3).tolist() == streams[1, 500:503].tolist()
