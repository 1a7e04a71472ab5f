"""The library leaves its host's process as it found it."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import webbamt
from webbamt.core.nodes import Tabular


def run(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_importing_the_package_loads_nothing_and_using_it_changes_nothing():
    run("""
import sys, webbamt
assert not {"numpy", "pandas", "pydantic"} & set(sys.modules)
assert "learn" in dir(webbamt) and webbamt.__version__

import logging, os, signal, numpy, pandas, pyarrow, scipy.linalg, threadpoolctl
def state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    handlers = signal.getsignal(signal.SIGINT), list(logging.root.handlers)
    return pools, handlers, dict(os.environ), numpy.geterr(), numpy.random.get_state()[2], pyarrow.cpu_count()
before = state()
webbamt.learn(webbamt.example("penguins"), preset="classic").sample(5)
assert state() == before
assert not {"sklearn", "polars", "fastapi", "sqlalchemy"} & set(sys.modules)
""")


@pytest.mark.slow
@pytest.mark.parametrize("model", ["elastic_net", "forest"])
def test_scikit_learns_models_leave_the_warning_filters_and_the_global_generator(monkeypatch, model):
    monkeypatch.setenv("WEBBAMT_THREADS", "3")
    penguins = webbamt.example("penguins")  # This loads SciPy, which adds a filter for its own warnings.
    filters, position = list(warnings.filters), np.random.get_state()[2]
    webbamt.learn(penguins, preset="classic", continuous=model)
    assert (warnings.filters, np.random.get_state()[2]) == (filters, position)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize(
    "call",
    [
        lambda network, table: webbamt.learn(table, preset="classic"),
        lambda network, table: network.query(evidence={"weight": {"min": 200}}),
        lambda network, table: network.sample(5),
        lambda network, table: network.predict(table[:9], "fruit"),
        lambda network, table: network.describe(),
        lambda network, table: network.export("bif"),
    ],
)
@pytest.mark.filterwarnings("ignore::webbamt.NoteWarning")
def test_blas_has_one_thread_just_while_a_model_is_at_work(fruit, monkeypatch, call):
    network, seen, predict = webbamt.learn(fruit, preset="classic"), [], Tabular.predict

    def watched(*arguments):
        if not seen:
            seen.append(blas_threads())
        return predict(*arguments)

    monkeypatch.setattr(Tabular, "predict", watched)
    with threadpool_limits(2, "blas"):
        call(network, fruit)
        assert (seen[0], blas_threads()) == ({1}, {2})


def test_no_thread_count_changes_a_result(monkeypatch):
    table, files = webbamt.example("bakery")[["visitors", "loaves", "takings", "queue", "rating"]], set()
    for threads in (1, 3):
        monkeypatch.setenv("WEBBAMT_THREADS", str(threads))
        with threadpool_limits(threads, "blas"):
            network = webbamt.learn(table)
            files.add(network.export() + network.sample(50, seed=1, evidence={"takings": 900}).to_csv())
    assert len(files) == 1
