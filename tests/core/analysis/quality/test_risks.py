"""The attacks, on generators whose leaks are known."""

import numpy as np
import pytest

from webbamt.core.analysis.quality import risks
from webbamt.core.analysis.quality.attacks import Attacker, Tally
from webbamt.core.analysis.quality.halves import split
from webbamt.core.analysis.quality.matching import NOBODY, Predicates, few_matching
from webbamt.core.analysis.quality.risks import Excess, Outcome, Z, attack_outcomes
from webbamt.core.base.errors import InputError
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table

NUMBERS = tuple(Column(name=name, kind="numeric") for name in "abcdef")
LABELS = tuple(Column(name=name, kind="categorical", states=tuple("wxyz")) for name in "abcd")


def numbers(random, rows):
    return random.normal(size=(6, rows)) + random.normal(size=rows)


def labels(random, rows):
    return random.choice(4, (4, rows), p=[0.6, 0.25, 0.1, 0.05]).astype(float)


def outcomes(schema, population, copied, seed=0, rows=1000):
    """Of a generator that knows the population, and copies this share of the rows that it saw."""
    random = np.random.default_rng(seed)
    table = Table.of(schema, population(random, rows))

    def generator(seen):
        def release():
            copies = seen[:, random.permutation(seen.shape[1])[: round(copied * seen.shape[1])]]
            return np.hstack([copies, population(random, rows - copies.shape[1])])

        return lambda count, _: np.hstack([release() for _ in range(count // rows)])

    attacker = Attacker(table, np.arange(rows // 2, rows), 3, list(range(len(schema))))
    found = attack_outcomes(
        attacker, generator(table.cells), generator(table.cells[:, : rows // 2]), rows, seed
    )
    return {outcome.attack: outcome for outcome in found}


def test_every_attack_catches_a_generator_that_copies():
    for outcome in outcomes(NUMBERS, numbers, 1).values():
        assert (outcome.level, outcome.half.risk() > 0.85) == ("unsafe", True), outcome


def test_the_risk_is_the_share_that_is_copied():
    found = outcomes(NUMBERS, numbers, 0.3)
    for attack in ("copies", "combinations", "linking", "inference"):
        assert found[attack].half.risk() == pytest.approx(0.3, abs=0.06)


def test_a_few_copies_are_too_many_where_chance_gives_none():
    assert outcomes(NUMBERS, numbers, 0.008, rows=4000)["copies"].level == "unsafe"


@pytest.mark.parametrize(("schema", "population"), [(NUMBERS, numbers), (LABELS, labels)])
@pytest.mark.parametrize("seed", range(2))
def test_a_generator_that_knows_only_the_population_raises_no_alarm(schema, population, seed):
    for outcome in outcomes(schema, population, 0, seed).values():
        assert outcome.level == "safe", outcome


def test_an_attack_is_repeated_if_only_its_attempts_leave_it_unclear(monkeypatch):
    monkeypatch.setattr(risks, "ATTEMPTS", 500)
    repeated = outcomes(LABELS, labels, 0)
    monkeypatch.setattr(risks, "MORE_ROUNDS", 0)
    once = outcomes(LABELS, labels, 0)
    assert (once["inference"].level, repeated["inference"].level) == ("unclear", "safe")
    assert once["copies"] == repeated["copies"]
    assert not Outcome("inference", Excess(0.7, 0.5, 0.05), Excess(0.7, 0.7, 0.05)).needs_attempts(500)


def test_the_interval_covers_the_truth_when_people_differ_and_are_attacked_often():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        attempts = np.full(200, 20.0)
        main, control = (Tally(random.binomial(20, random.beta(1, b, 200)) * 1.0, attempts) for b in (1, 3))
        excess = Excess.of(main, control)
        covered += excess.gain(-Z) < 0.5 - 0.25 < excess.gain(Z)
    assert 0.93 < covered / 400 < 0.99


@pytest.mark.parametrize(
    ("rate", "half", "real", "error", "level"),
    [
        (0.52, 0.50, 0.55, 0.01, "safe"),
        (0.52, 0.50, 0.55, 0.05, "unclear"),
        (0.70, 0.50, 0.72, 0.01, "unclear"),
        (0.70, 0.50, 0.55, 0.01, "unsafe"),
        (0.04, 0.00, 0.00, 0.02, "unclear"),
        (0.04, 0.00, 0.00, 0.005, "unsafe"),
    ],
)
def test_a_level_needs_proof_either_way(rate, half, real, error, level):
    assert Outcome("linking", Excess(rate, half, error), Excess(rate, real, error)).level == level


def test_matching_agrees_with_brute_force():
    random = np.random.default_rng(0)
    cells, people = random.integers(12, size=(4, 700)).astype(float), random.integers(200, size=700)
    columns, lows = random.integers(4, size=(300, 3)), random.integers(12, size=(300, 3)).astype(float)
    highs, ignored = lows + random.integers(2, size=lows.shape), random.integers(200, size=300)
    found = few_matching(Predicates(columns, lows, highs), cells, people, 2, ignored)
    for own, low, high, passed, given in zip(columns, lows, highs, ignored, found, strict=True):
        expected = {*people[((low <= cells[own].T) & (high >= cells[own].T)).all(axis=1)]} - {passed}
        assert {*given} - {NOBODY} == (expected if len(expected) <= 2 else set())
    assert 50 < (found[:, 0] != NOBODY).sum() < 250


@pytest.mark.parametrize("seed", range(5))
def test_nobody_is_in_both_halves(seed):
    people = np.random.default_rng(seed).geometric(0.05, 500)
    training, held_out = split(people, 200, seed)
    assert 0 < len(training) == len(held_out) <= 200
    assert not {*people[training]} & {*people[held_out]}


def test_one_persons_rows_cannot_be_halved():
    with pytest.raises(InputError, match="one person's"):
        split(np.zeros(50, np.int64), 100, 0)
