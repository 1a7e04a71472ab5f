import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.stats import norm

from tests.support import posteriors as known
from tests.support.tables import label, number
from webbamt.core.base.errors import InputError
from webbamt.core.data.schema import Column
from webbamt.core.inference import Question, answer
from webbamt.core.inference.exact import discrete
from webbamt.core.inference.sampled import monte_carlo
from webbamt.core.nodes import Recoding, Tabular

seeds = st.integers(0, 10**6)


def ask(network, **question):
    return answer(network, Question.model_validate(question))


def knowledge():
    return known.network(
        (label("K", ["no", "yes"]), [], [0.7, 0.3]),
        (label("A", ["wrong", "right"]), ["K"], [[0.8, 0.2], [0, 1]]),
    )


def test_observing_follows_bayes_rule_and_intervening_keeps_the_prior():
    seen, done = ask(knowledge(), evidence={"A": "right"}), ask(knowledge(), do={"A": "right"})
    assert seen.marginals["K"].probabilities["yes"] == pytest.approx(0.3 / 0.44)
    assert (seen.method, seen.log_evidence_kind) == ("exact", "probability")
    assert seen.log_evidence == pytest.approx(math.log(0.44))
    assert done.marginals["K"].probabilities["yes"] == pytest.approx(0.3)
    assert done.marginals["A"].probabilities == {"wrong": 0, "right": 1}


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"evidence": {"K": "yes", "A": "wrong"}}, "probability zero"),
        ({"evidence": {"A": "wrong"}, "do": {"K": "yes"}}, "probability zero"),
        ({"evidence": {"A": "maybe"}}, "'wrong', 'right'"),
        ({"evidence": {"A": {"min": 1}}}, "not a range"),
        ({"targets": ["k"]}, "Did you mean 'K'"),
        ({"evidence": {"A": "right"}, "do": {"A": "right"}}, "both"),
    ],
)
def test_bad_questions_name_their_fault(question, message):
    with pytest.raises(InputError, match=message):
        ask(knowledge(), **question)


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"fee": -5}, "probability zero"),
        ({"fee": {"max": -5}}, "probability zero"),
        ({"pool": "no", "area": {"min": 1}}, "probability zero"),
        ({"fee": {"min": 2, "max": 1}}, "above its upper end"),
        ({"fee": [1, 2]}, "has no states"),
        ({"fee": "cheap"}, "takes a number"),
        ({"fee": 1e200}, "takes numbers between"),
    ],
)
def test_bad_evidence_on_numbers_names_its_fault(evidence, message):
    with pytest.raises(InputError, match=message):
        ask(known.pools(), evidence=evidence)


@pytest.mark.parametrize("finding", [{"mni": 3}, {}, None, [], math.nan])
def test_a_malformed_finding_gets_one_plain_message(finding):
    with pytest.raises(ValidationError, match=r"(?s)^1 validation error.*must be a state, a list"):
        Question.model_validate({"evidence": {"x": finding}})


@pytest.mark.parametrize("cached", [True, False])
@given(seed=seeds)
def test_exact_answers_match_brute_force(cached, seed):
    network, rng = known.random_discrete(seed, zeros=0.2), np.random.default_rng(seed)
    forced, observed, other, limited = rng.permutation(7)[:4].tolist()
    state = {node: int(rng.integers(column.size)) for node, column in enumerate(network.schema)}
    cut = replace(
        network,
        graph=tuple(() if node == forced else parents for node, parents in enumerate(network.graph)),
        conditionals=tuple(
            Tabular.dense(np.eye(network.schema[node].size)[state[node]]) if node == forced else model
            for node, model in enumerate(network.conditionals)
        ),
    )
    cells, masses = known.joint(cut)
    masses *= (cells[observed] == state[observed]) & (cells[other] == state[other])
    masses *= np.isin(cells[limited], [0, state[limited]])
    question = {
        "targets": [f"n{node}" for node in rng.permutation(7)[:4]],
        "evidence": {f"n{n}": f"s{state[n]}" for n in (observed, other)}
        | {f"n{limited}": ["s0", f"s{state[limited]}"]},
        "do": {f"n{forced}": f"s{state[forced]}"},
    }
    with pytest.MonkeyPatch.context() as patch:
        if not cached:
            patch.setattr(discrete, "compiled_tree", lambda network: None)
        if not masses.any():
            with pytest.raises(InputError, match="probability zero"):
                ask(network, **question)
            return
        result = ask(network, **question)
    assert result.method == "exact"
    assert result.log_evidence == pytest.approx(math.log(masses.sum()), abs=1e-9)
    assert list(result.marginals) == question["targets"]
    for name, marginal in result.marginals.items():
        expected = np.bincount(cells[int(name[1:])], masses) / masses.sum()
        assert list(marginal.probabilities.values()) == pytest.approx(expected, abs=1e-9)


def test_a_thousand_findings_do_not_underflow():
    children = [(label(f"c{i}"), ["class"], [[0.01, 0.99], [0.99, 0.01]]) for i in range(1001)]
    network = known.network((label("class"), [], [0.5, 0.5]), *children)
    result = ask(network, targets=["class"], evidence={f"c{i}": f"s{i % 2}" for i in range(1001)})
    assert result.marginals["class"].probabilities["s1"] == pytest.approx(0.99)
    assert result.log_evidence == pytest.approx(500 * math.log(0.0099) + math.log(0.5))


def test_a_network_past_the_budget_is_sampled():
    """Every pair of 26 coins has a child that says whether they agree, so one clique would hold them all."""
    same = [[[0.4, 0.6], [0.6, 0.4]], [[0.6, 0.4], [0.4, 0.6]]]
    pairs = [(f"c{i}", f"c{j}") for i in range(26) for j in range(i)]
    coins = [(label(f"c{i}"), [], [0.5, 0.5]) for i in range(26)]
    network = known.network(*coins, *((label(a + b), [a, b], same) for a, b in pairs))
    result = ask(network, evidence={"c0": "s1", "c1c0": "s1"})
    assert result.method == "sampled"
    assert result.marginals["c1"].probabilities["s1"] == pytest.approx(0.6)
    assert result.marginals["c5c4"].probabilities["s1"] == pytest.approx(0.5, abs=4 * result.error)


@given(seed=seeds)
def test_linear_gaussian_answers_match_the_joint_normal(seed):
    network, mean, covariance = known.random_linear(seed)
    row = known.blanked(np.random.default_rng(seed).normal(mean, 3), 0.6, seed)
    row[0], row[1] = 1.5, np.nan
    result = ask(network, evidence={f"n{node}": cell for node, cell in enumerate(row) if cell == cell})
    means, spread, log_density = known.condition(mean, covariance, row)
    assert (result.method, result.log_evidence_kind) == ("exact", "density")
    assert result.log_evidence == pytest.approx(log_density, abs=1e-9)
    for node, centre, sd in zip(np.flatnonzero(np.isnan(row)), means, np.sqrt(np.diag(spread)), strict=True):
        marginal = result.marginals[f"n{node}"]
        assert (marginal.mean, marginal.sd) == pytest.approx((centre, sd), abs=1e-9)
        assert marginal.quantiles["0.95"] == pytest.approx(norm.ppf(0.95, centre, sd), abs=1e-7)
        below = norm.cdf(marginal.histogram.edges[1:-1], centre, sd)
        assert np.cumsum(marginal.histogram.probabilities) == pytest.approx([*below, 1], abs=1e-9)


def test_states_with_linear_numbers_are_exact():
    network = known.network(
        (label("kind"), [], [0.7, 0.3]),
        (number("x"), ["kind"], known.lines((2,), [[0], [3]], [1, 2])),
        (number("y"), ["kind", "x"], known.lines((2, 0), [[0, 2], [0, 1]], [1, 1])),
    )
    result = ask(network, evidence={"y": 2})
    masses = np.array([0.7, 0.3]) * norm.pdf(2, [0, 3], math.sqrt(5))
    shares = masses / masses.sum()
    assert result.method == "exact"
    assert result.log_evidence == pytest.approx(math.log(masses.sum()), abs=1e-9)
    assert result.marginals["kind"].probabilities["s1"] == pytest.approx(shares[1], abs=1e-9)
    assert result.marginals["x"].mean == pytest.approx(shares @ [0.8, 2.2], abs=1e-9)


def test_a_bound_that_bites_is_sampled_and_not_ignored():
    result = ask(known.network((number("x", lower=0), [], known.line([0], 1, lower=0))))
    assert result.method == "sampled"
    assert result.marginals["x"].mean == pytest.approx(
        math.sqrt(2 / math.pi), abs=4 * result.marginals["x"].error
    )


def test_states_given_observed_numbers_are_exact_under_any_model():
    result = ask(known.bent(), targets=["kind", "flag"], evidence={"x": 0.5, "y": 1})
    masses = known.bent_grid(y=1)[0][:, 425, 0] / 0.02
    assert result.method == "exact"
    assert result.marginals["kind"].probabilities["s1"] == pytest.approx(masses[1] / masses.sum(), abs=1e-9)
    assert result.log_evidence == pytest.approx(math.log(masses.sum()), abs=1e-9)


@pytest.mark.parametrize(
    ("evidence", "grid"),
    [
        ({}, {}),
        ({"flag": "s1"}, {"flag": 1}),
        ({"z": 5, "flag": "s0"}, {"z": 5, "flag": 0}),
        ({"z": {"min": 6}}, {"z_above": 6}),
        ({"y": 2, "z": 5, "flag": "s0"}, {"y": 2, "z": 5, "flag": 0}),
        ({"z": 50}, {"z": 50}),
        ({"z": 23, "flag": "s0"}, {"z": 23, "flag": 0}),
    ],
)
@pytest.mark.slow
def test_sampled_answers_match_integration_within_their_error(evidence, grid):
    result = ask(known.bent(), evidence=evidence)
    masses, xs, _ = known.bent_grid(**grid)
    total, x, kind = masses.sum(), result.marginals["x"], result.marginals["kind"]
    shares = masses.sum(axis=(0, 2)) / total
    assert result.method == "sampled"
    assert 0 < result.error < 0.025
    assert not result.notes
    assert x.mean == pytest.approx(shares @ xs, abs=4 * x.error + 1e-4)
    assert x.sd == pytest.approx(math.sqrt(shares @ (xs - shares @ xs) ** 2), rel=0.05)
    assert shares[xs <= x.quantiles["0.25"]].sum() == pytest.approx(0.25, abs=0.04)
    assert kind.probabilities["s1"] == pytest.approx(masses[1].sum() / total, abs=4 * kind.error + 1e-4)
    assert result.log_evidence == pytest.approx(math.log(total), abs=4 * result.log_evidence_error + 1e-3)


def test_an_answer_from_too_little_work_says_that_it_is_rough_and_its_error_still_holds(monkeypatch):
    monkeypatch.setattr(monte_carlo, "_RUN_SIZES", (16, 16))
    monkeypatch.setattr(monte_carlo, "_RETRY_SIZE", 1)
    result = ask(known.bent(), evidence={"z": 5, "flag": "s0"})
    masses, xs, _ = known.bent_grid(z=5, flag=0)
    x = result.marginals["x"]
    assert "rough" in result.notes[0]
    assert 0.05 < result.error < 0.3
    assert x.mean == pytest.approx(masses.sum(axis=(0, 2)) @ xs / masses.sum(), abs=4 * x.error)


@pytest.mark.parametrize("step", [0, 0.01, 1])
def test_the_inputs_of_an_observed_sum_are_solved_for(step):
    assert ask(known.ledger(step), evidence={"total": 900, "a": 250}).marginals["b"].quantiles[
        "0.05"
    ] == pytest.approx(650)
    result = ask(known.ledger(step), evidence={"gross": 1050, "tip": 50})
    a = result.marginals["a"]
    assert a.mean == pytest.approx(340, abs=4 * a.error)
    assert a.sd == pytest.approx(math.sqrt(8000), rel=0.04)
    expected = norm.logpdf(1000, 800, math.sqrt(50_000)) + norm.logpdf(50, 50, 10)
    assert result.log_evidence == pytest.approx(expected, abs=4 * result.log_evidence_error + 1e-3)


def test_a_number_that_may_not_apply():
    area = ask(known.pools()).marginals["area"]
    assert area.not_applicable == pytest.approx(0.75, abs=0.01)
    assert area.mean == pytest.approx(40, abs=4 * area.error)
    assert sum(area.histogram.probabilities) == pytest.approx(1 - area.not_applicable)
    result = ask(known.pools(), evidence={"area": "(not applicable)"})
    assert result.marginals["pool"].probabilities["no"] == 1
    assert (result.marginals["area"].mean, result.marginals["area"].not_applicable) == (None, 1)
    assert (result.log_evidence, result.log_evidence_kind) == (pytest.approx(math.log(0.75)), "probability")


def test_histograms_keep_their_edges_under_any_scenario():
    network = known.bent()
    answers = [ask(network), ask(network, evidence={"y": 3}), ask(network, do={"x": 40})]
    assert len({result.marginals["y"].histogram.edges for result in answers}) == 1
    assert answers[2].marginals["x"].histogram.probabilities[-1] == 1


def test_dates_are_asked_and_answered_in_iso_text():
    day = Column(name="day", kind="datetime", clock="date", step=86_400)
    network = known.network((day, [], lambda: [(1, 1.7e9, 3e6)]))
    marginal = ask(network, evidence={"day": {"min": "2023-12-01", "max": "2023-12-03"}}).marginals["day"]
    assert (marginal.quantiles["0.05"], marginal.mean) == ("2023-12-01", "2023-12-02")
    assert marginal.histogram.edges[0] < "2023-11-14" < marginal.histogram.edges[-1]


def test_answers_do_not_depend_on_the_thread_count(monkeypatch):
    answers = []
    for threads in "13":
        monkeypatch.setenv("WEBBAMT_THREADS", threads)
        answers.append(ask(known.bent(), evidence={"z": 9}))
    assert answers[0] == answers[1]


def test_a_range_picks_the_states_that_are_numbers():
    column = label("stars", ["1", "2", "10", "(not applicable)"]).model_copy(update={"absent": 3})
    network = known.network((column, [], [0.1, 0.2, 0.3, 0.4]))
    found = ask(network, evidence={"stars": {"min": 2}}).marginals["stars"].probabilities
    assert list(found.values()) == pytest.approx([0, 0.4, 0.6, 0])
    with pytest.raises(InputError, match="probability zero"):
        ask(network, evidence={"stars": {"min": 3, "max": 9}})


def test_a_range_that_ends_on_a_date_holds_that_whole_day():
    column = Column(name="at", kind="datetime", clock="datetime", step=3600)
    network = known.network((column, [], lambda: [(1, 5 * 86_400, 86_400)]))
    found = ask(network, evidence={"at": {"min": "1970-01-06", "max": "1970-01-06"}})
    assert found.log_evidence == pytest.approx(math.log(norm.cdf(23.5 / 24) - norm.cdf(-0.5 / 24)), abs=0.02)


def test_evidence_that_breaks_a_rule_gets_a_note():
    town, land = label("town", ["Bonn", "Lyon"]), label("land", ["DE", "FR"])
    rule = Recoding.through(land, np.arange(2.0), np.arange(2.0))
    network = known.network((town, [], [0.5, 0.5]), (land, ["town"], rule))
    assert not ask(network, evidence={"town": "Lyon", "land": "FR"}).notes
    (note,) = ask(network, evidence={"town": "Lyon", "land": "DE"}).notes
    assert "'land' cannot have that value given 'town'" in note


@pytest.mark.parametrize("scenario", [{}, {"evidence": {"y": 2}}, {"do": {"kind": "s1"}}])
def test_intervening_on_a_leaf_changes_not_even_the_noise_of_other_nodes(scenario, monkeypatch):
    monkeypatch.setattr(monte_carlo, "_WORK_PER_NODE", 2e4)  # Draws then depend on the nodes' costs.
    before = ask(known.bent(), **scenario)
    after = ask(known.bent(), **scenario | {"do": scenario.get("do", {}) | {"flag": "s1"}})
    assert after.marginals.pop("flag").probabilities == {"s0": 0, "s1": 1}
    assert after.marginals == {name: before.marginals[name] for name in ("kind", "x", "y", "z")}
    assert (after.method, after.log_evidence) == ("sampled", before.log_evidence)


def test_an_intervention_moves_its_descendants_alone():
    before, after = ask(known.bent()), ask(known.bent(), do={"y": 3})
    assert all(after.marginals[name] == before.marginals[name] for name in ("kind", "x", "flag"))
    assert (after.marginals["z"].mean, after.marginals["z"].sd) == pytest.approx((7, 0.5), abs=0.02)
